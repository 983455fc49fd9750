// The lists of games, devices and bans, and their forms.

import { askAndPost, attempt, onSubmit, showInvitation } from "./actions.js";
import { call } from "./api.js";
import { button, byID, el, having, update } from "./dom.js";

onSubmit("add-game", (fields) => call("POST", "api/games", fields));
onSubmit("add-device", (fields) => call("POST", "api/devices", fields).then(showInvitation));
onSubmit("add-ban", (fields) => call("POST", "api/bans", fields));

export async function refreshRegistry() {
  const [games, devices, bans] = await Promise.all(["games", "devices", "bans"].map((list) => call("GET", `api/${list}`)));
  showList("games", games.map(gameRow), "No game is registered.");
  showList("devices", devices.map(deviceRow), "No device is registered.");
  showList("bans", bans.map(banRow), "Nobody is banned.");
}

/**
 * @param {string} id
 * @param {HTMLElement[]} rows
 * @param {string} empty
 */
const showList = (id, rows, empty) => update(byID(id), rows.length > 0 ? rows : [el("tr", el("td.quiet", empty))]);

/**
 * @param {string} name
 * @param {HTMLElement} detail
 * @param {...HTMLElement} controls
 */
const row = (name, detail, ...controls) => having(el("tr", el("td", name), detail, el("td", ...controls)), { "data-key": name });

/** @param {import("./api.js").Game} game */
function gameRow({ name, key, disabled }) {
  const path = `api/games/${encodeURIComponent(name)}`;
  const controls = disabled
    ? [el("span.badge.bad", "disabled"), button("Enable", () => attempt(() => call("POST", `${path}/enable`)))]
    : [button("Disable", () => askAndPost("Disable", `Disable ${name}? All of its matches end now.`, `${path}/disable`))];
  return row(name, el("td.code.quiet", key), ...controls);
}

/** @param {import("./api.js").Device} device */
function deviceRow({ name, account, revoked }) {
  const path = `api/devices/${encodeURIComponent(name)}`;
  const controls = revoked ? [el("span.badge.bad", "revoked")] : [
    button("URL", () => attempt(() => call("GET", `${path}/url`).then(showInvitation))),
    button("Revoke", () => askAndPost("Revoke", `Revoke ${name}? Its URL stops working for good.`, `${path}/revoke`)),
  ];
  return row(name, el("td.quiet", account), ...controls);
}

/** @param {import("./api.js").Ban} ban */
function banRow({ target, note }) {
  return row(target, el("td.quiet", note), button("Lift", () => attempt(() => call("DELETE", `api/bans/${encodeURIComponent(target)}`))));
}
