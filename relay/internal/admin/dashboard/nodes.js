// The table of a cluster's nodes. A single relay has none.

import { byID, el, update } from "./dom.js";

/** @typedef {import("./api.js").ClusterNode} ClusterNode */

/** @param {ClusterNode[]} nodes */
export function showNodes(nodes) {
  byID("cluster").hidden = nodes.length === 0;
  update(byID("nodes"), nodes.map(nodeRow));
}

/** @param {ClusterNode} node */
function nodeRow({ name, self, problem, connections, rooms, present, away }) {
  return el("tr",
    el("td", el("bdi", name), self && el("span.badge.quiet", "this one")),
    el("td", problem ? el("span.badge.bad", "not ready") : el("span.badge.good", "ready"), problem && el("span.quiet", problem)),
    ...[connections, rooms, present, away].map((count) => el("td", count.toLocaleString())),
  );
}
