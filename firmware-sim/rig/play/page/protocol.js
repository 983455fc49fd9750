// What the page and the command say to each other. update.go and viewer.go have the twins.

/**
 * @typedef {object} Update
 * @property {string} profile
 * @property {string} relay
 * @property {boolean} ownRelay
 * @property {ConsoleState[]} consoles
 * @property {Entry[]} [timeline] what is new
 */

/**
 * @typedef {object} ConsoleState
 * @property {string} name
 * @property {string} rom
 * @property {string} status
 * @property {string} [reason]
 * @property {string} [notice]
 * @property {string} [code]
 * @property {number} slot
 * @property {Seat[]} [seats]
 * @property {number} frames
 * @property {number} goodTicks
 * @property {number} failedTicks
 * @property {number} roundTrip in milliseconds
 * @property {boolean} wifi
 * @property {boolean} cable
 * @property {number} delay in milliseconds
 * @property {number} loss in percent
 * @property {Entry[]} [log] what is new
 */

/** @typedef {{name: string, master: boolean, away: boolean, held?: number}} Seat */
/** @typedef {{at: number, who: string, kind: string, text: string}} Entry */
/** @typedef {"picture" | "restart" | "reset" | "keys" | "wifi" | "cable" | "delay" | "loss"} Op */

export const WIDTH = 240;
export const HEIGHT = 160;

/**
 * Takes a picture apart into the rows that have changed.
 * @param {ArrayBuffer} picture
 * @returns {Generator<{index: number, y: number, pixels: Uint8Array}>}
 */
export function* rows(picture) {
  const bytes = new Uint8Array(picture);
  const size = 2 + 4 * WIDTH;
  for (let at = 0; at < bytes.length; at += size) {
    yield { index: bytes[at], y: bytes[at + 1], pixels: bytes.subarray(at + 2, at + size) };
  }
}
