// The charts of players, and of drops and resumes.

import { byID, having } from "./dom.js";

/** @typedef {import("./api.js").Sample} Sample */
/** @typedef {{x: (time: number) => number, y: (value: number) => number}} Scale */
/** @typedef {{start: number, end: number}} Span */

const minute = 60000;
const margin = { left: 34, right: 4, top: 8, bottom: 20 };
/** With this many, each bar of every span covers a whole number of the relay's samples, which are 5 s apart. */
const barsPerSpan = 24;

/** @param {Sample[]} samples oldest first */
export function showCharts(samples) {
  const end = timeOf(samples[samples.length - 1]);
  const minutes = [2, 10].find((m) => end - timeOf(samples[0]) <= m * minute) ?? 30;
  const span = { start: end - minutes * minute, end };
  showPlayers(samples.filter((sample) => timeOf(sample) >= span.start), span);
  showDrops(samples, span);
}

/** @param {Sample} sample */
const timeOf = (sample) => Date.parse(sample.time);

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes, text = "") {
  const node = having(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.textContent = text;
  return node;
}

/** Returns a round top for an axis, whose half is whole too. @param {number} most */
function topFor(most) {
  const unit = 2 * 10 ** Math.max(Math.floor(Math.log10(most / 2)), 0);
  return Math.max(Math.ceil(most / unit), 1) * unit;
}

/**
 * Empties a chart and draws its axes.
 * @param {HTMLElement} chart
 * @param {Span} span
 * @param {number} most
 * @returns {Scale}
 */
function drawAxes(chart, { start, end }, most) {
  const top = topFor(most), right = chart.clientWidth - margin.right, bottom = chart.clientHeight - margin.bottom;
  /** @type {Scale} */
  const scale = {
    x: (time) => margin.left + ((time - start) / (end - start)) * (right - margin.left),
    y: (value) => bottom - (value / top) * (bottom - margin.top),
  };
  chart.replaceChildren(
    ...[0, top / 2, top].flatMap((value) => [
      shape("path", { class: "grid", d: `M${margin.left},${scale.y(value)}H${right}` }),
      shape("text", { x: margin.left - 6, y: scale.y(value) + 4, "text-anchor": "end" }, String(value)),
    ]),
    shape("text", { x: margin.left, y: bottom + 16 }, `${(end - start) / minute} min ago`),
    shape("text", { x: right, y: bottom + 16, "text-anchor": "end" }, "now"),
  );
  return scale;
}

/**
 * @param {Sample[]} samples
 * @param {Span} span
 */
function showPlayers(samples, span) {
  const chart = byID("players-chart"), most = Math.max(...samples.flatMap((s) => [s.present, s.away]));
  const { x, y } = drawAxes(chart, span, most);
  for (const series of /** @type {const} */ (["away", "present"])) {
    const line = "M" + samples.map((s) => `${x(timeOf(s))},${y(s[series])}`).join("L");
    chart.append(
      shape("path", { class: `area ${series}`, d: `${line}V${y(0)}H${x(timeOf(samples[0]))}Z` }),
      shape("path", { class: `line ${series}`, d: line }),
    );
  }
  chart.setAttribute("aria-label", `At most ${most} players lately`);
}

/**
 * Returns what the counts rose by in each step of time, by the step's start.
 * @param {Sample[]} samples
 * @param {number} step
 */
function rises(samples, step) {
  /** @type {Map<number, {drops: number, resumes: number}>} */
  const bars = new Map();
  samples.slice(1).forEach((sample, i) => {
    const before = samples[i], start = Math.floor(timeOf(before) / step) * step;
    const { drops, resumes } = bars.get(start) ?? { drops: 0, resumes: 0 };
    bars.set(start, { drops: drops + sample.drops - before.drops, resumes: resumes + sample.resumes - before.resumes });
  });
  return [...bars];
}

/**
 * @param {Sample[]} samples
 * @param {Span} span
 */
function showDrops(samples, span) {
  const chart = byID("drops-chart"), step = (span.end - span.start) / barsPerSpan;
  const bars = rises(samples, step).filter(([start]) => start >= span.start);
  const most = Math.max(0, ...bars.flatMap(([, bar]) => [bar.drops, bar.resumes]));
  const { x, y } = drawAxes(chart, span, most), width = Math.max((x(step) - x(0)) * 0.4, 0);
  for (const [start, bar] of bars) {
    const left = Math.min(x(start), x(span.end) - 2 * width);
    /** @type {const} */ (["drops", "resumes"]).forEach((series, i) => {
      chart.append(shape("rect", { class: series, x: left + i * width, y: y(bar[series]), width, height: y(0) - y(bar[series]), rx: 1.5 }));
    });
  }
  chart.setAttribute("aria-label", `At most ${most} drops or resumes in ${step / 1000} seconds lately`);
}
