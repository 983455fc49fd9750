// Names and log lines may hold anything, so all text goes in through textContent.

const MAX_ENTRIES = 500;

/** @type {WeakMap<Element, number>} where each list was last scrolled to its end */
const ends = new WeakMap();

/**
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(root, selector, type) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Leaves text that has not changed alone, so that it stays selected.
 * @param {ParentNode} root
 * @param {string} selector
 * @param {string} text
 */
export function write(root, selector, text) {
  const element = find(root, selector, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
  return element;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} text
 */
export function make(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/**
 * Adds to a list, and follows its end unless the reader has scrolled away.
 * @param {HTMLElement} list
 * @param {import("./protocol.js").Entry[]} [entries]
 */
export function appendEntries(list, entries) {
  if (!entries) return;
  const end = Math.min(ends.get(list) ?? 0, list.scrollHeight - list.clientHeight);
  const following = list.scrollTop > end - 24;
  list.append(...entries.map(entryItem));
  while (list.children.length > MAX_ENTRIES) list.children[0].remove();
  if (following) list.scrollTop = list.scrollHeight;
  ends.set(list, following ? list.scrollTop : Infinity);
}

/** @param {import("./protocol.js").Entry} entry */
function entryItem({ at, who, kind, text }) {
  const item = make("li", `is-${kind}`, "");
  item.dataset.name = who;
  item.append(make("time", "", at.toFixed(1)), make("b", "", who), make("span", "", text));
  return item;
}
