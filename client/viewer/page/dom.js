// Builds the page's elements. A string always becomes a text node, so nothing from a model is ever read as markup.

import { address } from "./api.js";
import { messageOf, number } from "./words.js";

/** @typedef {Node | string | false | undefined} Child */

/** Control characters and those that reorder text are spelled out. @param {string} text */
export const printable = (text) =>
  text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** @param {Element} parent @param {(Child | Child[])[]} children */
export function fill(parent, ...children) {
  const present = children.flat().filter((child) => child !== false && child !== undefined);
  parent.replaceChildren(...present.map((child) => (typeof child === "string" ? printable(child) : child)));
}

/** @param {string} selector As "div.card.unknown". @param {(Child | Child[])[]} children */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  fill(element, ...children);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} classes As ".row". @param {() => unknown} action @param {(Child | Child[])[]} children */
export function button(classes, action, ...children) {
  const element = h(`button${classes}`, ...children);
  element.setAttribute("type", "button");
  element.addEventListener("click", action);
  return element;
}

/** @param {Child} left @param {Child} right */
export const pair = (left, right) => h("div.pair", h("span", left), h("span.faint.small", right));

/** Nothing, if there are no items. @param {string} title @param {Child[]} items */
export const section = (title, items) => items.some(Boolean) && h("section", h("h2.label", title), items);

/** @param {[string, Child][]} rows Those without a value are left out, and so is a table of none. */
export function table(rows) {
  const cells = rows.flatMap(([name, value]) => (value ? [h("dt", name), h("dd", value)] : []));
  return cells.length > 0 && h("dl", cells);
}

/** A name or formula that breaks between its parts. @param {string} name */
export const breakable = (name) => name.split(/(?<=[/.*;])/).flatMap((step) => [step, h("wbr")]);

/** @param {import("./messages.js").NodeRef} node @param {(id: string) => void} select @param {string} [note] */
export const nodeRow = (node, select, note = node.name) =>
  button(".row", () => select(address(node)), pair(h("b", node.op), address(node)), h("div.faint.small.clip", note));

/** A button that gives way to what `load` returns. @param {string} label @param {() => Promise<Child[]>} load */
export function expander(label, load) {
  const expand = async () => {
    element.toggleAttribute("disabled", true);
    const more = h("div", await load().catch((error) => [h("p.faint", messageOf(error))]));
    element.replaceWith(more);
    more.querySelector("button")?.focus({ preventScroll: true });
  };
  const element = button(".text.small.more", expand, label);
  return element;
}

/**
 * The first items, and a button for the next ones.
 * @template T @param {T[]} items @param {(item: T, position: number) => Child} show @returns {Child[]}
 */
export function some(items, show, most = 40, start = 0) {
  const end = start + most;
  const rest = async () => some(items, show, 200, end);
  const rows = items.slice(start, end).map((item, i) => show(item, start + i));
  return [...rows, end < items.length && expander(`and ${number(items.length - end)} more`, rest)];
}

/**
 * The first page that has rows, and a button for the next.
 * @param {(pageToken: string) => Promise<{rows: Child[], nextPageToken: string}>} load @returns {Promise<Child[]>}
 */
export async function paged(load, pageToken = "") {
  const { rows, nextPageToken } = await load(pageToken);
  const rest = () => paged(load, nextPageToken);
  if (!nextPageToken) return rows;
  return rows.some(Boolean) ? [...rows, expander("Show more", rest)] : rest();
}
