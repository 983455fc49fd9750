// The table of rooms and their seats.

import { askAndPost } from "./actions.js";
import { button, byID, el, having, setText, update } from "./dom.js";

/** @typedef {import("./api.js").Room} Room */
/** @typedef {import("./api.js").Seat} Seat */

export const maxRooms = 50;

const head = /** @type {Node} */ (byID("rooms").querySelector("thead"));

/**
 * @param {Room[]} rooms
 * @param {boolean} searching
 */
export function showRooms(rooms, searching) {
  update(byID("rooms"), [head.cloneNode(true), ...rooms.map(roomRows)]);
  const none = searching ? "No room matches." : "There is no room. One appears here as soon as a player creates it.";
  const more = rooms.length === maxRooms ? `These are the ${maxRooms} oldest. Search to find others.` : "";
  setText("rooms-note", rooms.length === 0 ? none : more);
}

/** @param {Room} room */
function roomRows(room) {
  const facts = el("th",
    el("b.code", room.code),
    el("bdi", room.game),
    el(room.state === "playing" ? "span.badge.present" : "span.badge.quiet", room.state),
    el("span.quiet", `${room.seats.length} of ${room.capacity} seats · ${room.public ? "public" : "private"}`),
    room.node && el("bdi.quiet", `on ${room.node}`),
    room.params && el("bdi.code.quiet", room.params),
    el(room.backlog > room.backlog_limit / 2 ? "span.bad" : "span.quiet", `backlog ${room.backlog} of ${room.backlog_limit}`),
  );
  const close = button("Close", () => askAndPost("Close", `Close room ${room.code}? Every player loses their seat.`, `api/rooms/${room.id}/close`));
  const title = el("tr", having(facts, { colspan: 8, scope: "rowgroup" }), el("th", close));
  return having(el("tbody", title, ...room.seats.map((seat) => seatRow(room, seat))), { "data-key": room.id });
}

/**
 * @param {Room} room
 * @param {Seat} seat
 */
function seatRow(room, seat) {
  const row = el("tr",
    el("td.quiet", String(seat.slot)),
    el("td", el("bdi", seat.name || "–"), seat.master && el("span.badge.quiet", "master")),
    el("td", ...presence(room, seat)),
    el("td", seat.transport ? (seat.transport === "quic" ? "QUIC" : "WebSocket") : "–"),
    el("td", seat.round_trip_ms ? `${seat.round_trip_ms.toFixed(1)} ms` : "–"),
    el("td", String(seat.behind)),
    el("td.code.quiet", seat.address ?? "–"),
    el("td.quiet", having(el("bdi.clip", accountOf(seat)), { title: accountOf(seat) })),
    el("td", ...seatButtons(room, seat)),
  );
  return having(row, { "data-key": seat.generation });
}

/** @param {Seat} seat */
const accountOf = ({ account, device }) => (device && device !== account ? `${account} (${device})` : account);

/**
 * @param {Room} room
 * @param {Seat} seat
 */
function presence(room, { away, idle, reason, held_ms: held }) {
  if (!away) return [idle ? el("span.badge.quiet", "idle") : el("span.badge.good", "present")];
  const countdown = held === undefined ? [] : [
    having(el("progress"), { value: held, max: Math.max(room.hold_ms, held), "aria-label": "Hold" }),
    el("span.warn.held", `${Math.ceil(held / 1000)} s`),
  ];
  return [el("span.badge.warn", "away"), ...countdown, el("span.quiet", reason?.replaceAll("_", " "))];
}

/**
 * @param {Room} room
 * @param {Seat} seat
 */
function seatButtons(room, { name, slot, generation, account, device }) {
  const ban = () => askAndPost("Ban", `Ban ${name}, who is ${account}?`, "api/bans", { target: account, note: `in room ${room.code}` });
  const kick = () => askAndPost("Kick", `Kick ${name} from room ${room.code}?`, `api/rooms/${room.id}/kick`, { slot, generation });
  return [!device && button("Ban", ban), button("Kick", kick)];
}
