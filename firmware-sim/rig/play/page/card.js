import { appendEntries, find, make, write } from "./dom.js";
import { HEIGHT, WIDTH } from "./protocol.js";

/** @typedef {import("./protocol.js").ConsoleState} ConsoleState */

/** Frames are counted over this many milliseconds. */
const SPEED_WINDOW = 2000;

/** One console's part of the page. */
export class Card {
  #image = new ImageData(WIDTH, HEIGHT);
  #stale = false;
  #keys = 0;
  #speed = { since: 0, frames: Infinity, text: "…" };

  /**
   * @param {number} number what the player types to choose it
   * @param {(op: import("./protocol.js").Op, value?: number) => void} order
   * @param {() => void} choose
   */
  constructor(number, order, choose) {
    const template = find(document, "#console", HTMLTemplateElement);
    this.element = find(document.importNode(template.content, true), ".console", HTMLElement);
    this.order = order;
    this.canvas = find(this.element, "canvas", HTMLCanvasElement);
    write(this.element, ".number", String(number));
    this.canvas.onclick = this.#button(".choose").onclick = choose;
    this.#button(".reset").onclick = () => order("reset");
    for (const op of /** @type {const} */ (["wifi", "cable"])) {
      const button = this.#button(`.${op}`);
      button.onclick = () => order(op, Number(button.classList.contains("broken")));
    }
    for (const op of /** @type {const} */ (["delay", "loss"])) {
      const slider = find(this.element, `.${op}`, HTMLInputElement);
      slider.oninput = () => this.#labelSliders();
      slider.onchange = () => order(op, slider.valueAsNumber);
    }
  }

  /** @param {string} selector */
  #button(selector) {
    return find(this.element, selector, HTMLButtonElement);
  }

  get chosen() {
    return this.element.classList.contains("chosen");
  }

  set chosen(chosen) {
    this.element.classList.toggle("chosen", chosen);
    this.#button(".choose").ariaPressed = String(chosen);
  }

  /** @param {number} keys */
  press(keys) {
    if (keys !== this.#keys) this.order("keys", keys);
    this.#keys = keys;
  }

  /**
   * @param {number} y
   * @param {Uint8Array} pixels
   */
  setRow(y, pixels) {
    this.#image.data.set(pixels, y * pixels.length);
    this.#stale = true;
  }

  draw() {
    if (this.#stale) this.canvas.getContext("2d")?.putImageData(this.#image, 0, 0);
    this.#stale = false;
  }

  /** @param {ConsoleState} state */
  show(state) {
    const card = this.element;
    card.dataset.name = state.name;
    write(card, ".name", state.name);
    write(card, ".rom", state.rom);
    write(card, ".status", state.reason ? `${state.status} · ${state.reason}` : state.status).dataset.status = state.status;
    write(card, ".notice", state.notice ?? "").hidden = !state.notice;
    write(card, ".place", state.code ? `slot ${state.slot} in ${state.code}` : "none");
    write(card, ".ticks", `${state.goodTicks} good, ${state.failedTicks} failed`);
    write(card, ".speed", `${this.#frameRate(state.frames)} fps${state.status === "connected" ? `, ping ${state.roundTrip} ms` : ""}`);
    find(card, ".seats", HTMLElement).replaceChildren(...(state.seats ?? []).map(seatItem));
    appendEntries(find(card, ".log", HTMLElement), state.log);
    this.#showFaults(state);
  }

  /** @param {ConsoleState} state */
  #showFaults(state) {
    write(this.element, ".wifi", state.wifi ? "Cut Wi-Fi" : "Mend Wi-Fi").classList.toggle("broken", !state.wifi);
    write(this.element, ".cable", state.cable ? "Pull cable" : "Plug cable").classList.toggle("broken", !state.cable);
    for (const op of /** @type {const} */ (["delay", "loss"])) {
      // Only a change moves a slider, or it would jump back under the pointer.
      const slider = find(this.element, `.${op}`, HTMLInputElement);
      if (slider.defaultValue !== String(state[op])) slider.value = slider.defaultValue = String(state[op]);
    }
    this.#labelSliders();
  }

  #labelSliders() {
    write(this.element, ".delay-shown", `${find(this.element, ".delay", HTMLInputElement).value} ms`);
    write(this.element, ".loss-shown", `${find(this.element, ".loss", HTMLInputElement).value}%`);
  }

  /** @param {number} frames which start again at a reload */
  #frameRate(frames) {
    const now = performance.now();
    const { since, frames: before, text } = this.#speed;
    if (frames < before) this.#speed = { since: now, frames, text };
    else if (now - since >= SPEED_WINDOW) this.#speed = { since: now, frames, text: ((frames - before) * 1000 / (now - since)).toFixed(0) };
    return this.#speed.text;
  }
}

/** @param {import("./protocol.js").Seat} seat */
function seatItem({ name, master, away, held }) {
  const item = make("li", away ? "away" : "", "");
  item.dataset.name = name;
  item.append(make("bdi", "", name));
  if (master) item.append(make("small", "", "master"));
  if (away) item.append(make("small", "", held ? `away, ${held} s` : "away"));
  return item;
}
