// Numbers and the API's enums, as the page words them.

/** @import {Cost} from "./messages.js" */

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {number | string} value A string is a 64-bit integer, which a number would round. */
export const number = (value) => (typeof value === "string" ? BigInt(value) : value).toLocaleString("en");

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {string} size */
export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, Number(size))) / 3));
  return `${(Number(size) / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} share From 0 to 1. */
export const percent = (share) => (share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

/** @param {number} microseconds */
export const milliseconds = (microseconds) => `${(microseconds / 1000).toFixed(3)} ms`;

/** "output" for "MEMBER_KIND_OUTPUT". @param {string} name */
export const lastWord = (name) => name.slice(name.lastIndexOf("_") + 1).toLowerCase();

/** @param {string} value A number or a formula. */
const figure = (value) => (/^\d+$/.test(value) ? number(value) : value);

/** @param {string | undefined} value @param {string | undefined} least @param {(value: string) => string} show */
export const known = (value, least, show) =>
  value ? show(value) : least && least !== "0" ? `at least ${show(least)}` : "unknown";

/** @param {Cost} cost */
export const macsText = (cost) => known(cost.macs ?? cost.macsFormula, cost.macsAtLeast, figure);

/** @param {Cost} cost */
export const parametersText = (cost) => known(cost.parameters, cost.parametersAtLeast, figure);

/** @param {Cost} cost */
export const peakText = (cost) => known(cost.peakActivationBytes, cost.peakActivationBytesAtLeast, bytes);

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
