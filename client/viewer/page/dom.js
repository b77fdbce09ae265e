// Builds the page's elements. A string always becomes a text node, so nothing from a model is ever read as markup.

import { address } from "./api.js";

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
  element.addEventListener("click", action);
  return element;
}

/** @param {Child} left @param {Child} right */
export const pair = (left, right) => h("div.pair", h("span", left), h("span.faint.small", right));

/** Nothing, if there are no items. @param {string} title @param {Child[]} items */
export const section = (title, items) => items.length > 0 && h("section", h("h3", title), items);

/** @param {[string, Child][]} rows Those without a value are left out. */
export const table = (rows) =>
  h(
    "dl",
    rows.flatMap(([name, value]) => (value ? [h("dt", name), h("dd", value)] : [])),
  );

/** @param {import("./api.js").NodeRef} node @param {(id: string) => void} select */
export const nodeRow = (node, select) =>
  button(
    ".row",
    () => select(address(node)),
    pair(h("b", node.op), address(node)),
    h("div.faint.small.clip", node.name),
  );

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number | string} value */
export const number = (value) => Number(value).toLocaleString("en");

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {string} size */
export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, Number(size))) / 3));
  return `${(Number(size) / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @type {Record<string, {tone: string, mark: string, word: string}>} */
export const VERDICTS = {
  VERDICT_SUPPORTED: { tone: "supported", mark: "✓", word: "Supported" },
  VERDICT_UNSUPPORTED: { tone: "unsupported", mark: "✕", word: "Refused" },
  VERDICT_UNKNOWN: { tone: "unknown", mark: "?", word: "Unknown" },
};

/**
 * What each outcome says of a model, and of one reason.
 * @type {Record<string, {tone: string, model: string, effect: string}>}
 */
export const OUTCOMES = {
  OUTCOME_FAILS: { tone: "unsupported", model: "Does not run", effect: "Stops the model" },
  OUTCOME_WRONG_RESULTS: { tone: "unsupported", model: "Gives wrong results", effect: "Wrong results" },
  OUTCOME_UNKNOWN: { tone: "unknown", model: "Not known to run", effect: "Unknown" },
  OUTCOME_FALLS_BACK: { tone: "unknown", model: "Runs in part", effect: "Falls back" },
  OUTCOME_RUNS: { tone: "supported", model: "Runs", effect: "No effect" },
};
