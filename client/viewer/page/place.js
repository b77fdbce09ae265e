// What the page shows. It is kept in the URL's fragment, so that it can be bookmarked and gone back to.

import { address, call, isNode } from "./api.js";
import { inputShapesOf } from "./sizes.js";
import { messageOf } from "./words.js";

/** @import {FileState, Model} from "./messages.js" */

/**
 * @typedef {object} Place Each is empty for none.
 * @property {string} select A member's id.
 * @property {string} scope The id of the only group to show.
 * @property {string} around The node whose neighbourhood to show.
 * @property {string} signature
 * @property {string} backend
 * @property {string} colors "partitions", "changes" or a figure; empty for verdicts, or without a backend for ops.
 * @property {string} form "rewritten" or "baseline"; empty for the file's own graph.
 * @property {string} sizes As JSON, for the sizes that the inputs leave open.
 * @property {string} all Whether constants and shape arithmetic are shown.
 */

/** @typedef {{file: FileState, model: Model, backends: string[]}} Subject What one export of the file offers. */

/**
 * What the columns are made from, and what they can do.
 * @typedef {Subject & {place: Place, go: (change: Partial<Place>) => void, select: (id: string) => void,
 *   search: (text: string) => void}} Context `select` takes an id of the file's own graph.
 */

/** @typedef {Record<string, string | undefined>} Names By id, what the members of a place were called. */

export const FIGURES = ["macs", "parameters", "activations", "time"];
const MEMBERS = /** @type {const} */ (["select", "scope", "around"]);
const NOWHERE = { select: "", scope: "", around: "" };

/** The signatures to choose from: none, if the only one is the main graph. @param {Model} model */
export const signaturesOf = ({ signatures }) => (signatures.length > 1 || signatures[0]?.graph ? signatures : []);

/** @param {Subject} subject @param {Place} place */
export function colorsOffered({ file }, place) {
  const offered = ["", place.backend && "partitions", ...FIGURES, file.baseline && "changes"];
  return [...new Set(offered)].filter((colors) => colors !== "time" || file.trace);
}

/** The one graph besides the file's that these colours can be shown on, if any. @param {Place} place */
export function otherForm({ colors, backend }) {
  if (colors === "changes") return "baseline";
  return backend && !FIGURES.includes(colors) ? "rewritten" : "";
}

/** Without a release, a backend's name means its newest. @param {Subject} subject @param {string} name */
export const fullName = ({ backends }, name) => backends.find((it) => it.startsWith(`${name}@`)) ?? name;

/** @param {Subject} subject @returns {Place} */
function startOf(subject) {
  const { file, model } = subject;
  return {
    ...NOWHERE,
    signature: model.cost?.signature || (signaturesOf(model)[0]?.name ?? ""),
    backend: fullName(subject, file.backend),
    colors: file.baseline ? "changes" : file.trace ? "time" : "",
    form: "",
    sizes: "",
    all: "",
  };
}

/** It holds what differs from the start, so "backend=" says that none was chosen. @param {Subject} subject @param {Place} place */
export function urlOf(subject, place) {
  const start = /** @type {Record<string, string>} */ (startOf(subject));
  const differences = Object.entries(place).filter(([key, value]) => value !== start[key]);
  return `#${new URLSearchParams(differences)}`.replaceAll("%3A", ":");
}

/** @param {Subject} subject @returns {Place} */
export function placeInUrl(subject) {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(startOf(subject)).map(([key, value]) => [key, given.get(key) ?? value]);
  return Object.fromEntries(entries);
}

/** Applies a change, and drops what no longer goes with it. @param {Subject} subject @param {Place} place @param {Partial<Place>} change */
export function changed(subject, place, change) {
  const next = { ...place, ...change };
  next.backend = fullName(subject, next.backend);
  if (!colorsOffered(subject, next).includes(next.colors)) next.colors = "";
  if (next.form !== otherForm(next)) next.form = "";
  // Each graph numbers its nodes for itself.
  const isOtherGraph = next.form !== place.form || (next.form === "rewritten" && next.backend !== place.backend);
  if (isOtherGraph) for (const key of MEMBERS) next[key] = change[key] ?? "";
  return next;
}

/** The fields that ListScope and ExportModel share. @param {Subject} subject @param {Place} place @param {object} choice */
export function scopeRequest({ model }, place, choice) {
  const form = place.form ? `GRAPH_FORM_${place.form.toUpperCase()}` : undefined;
  return {
    choice: { outline: true, form, ...choice },
    backend: otherForm(place) === "rewritten" ? place.backend : "",
    inputShapes: inputShapesOf(model, place),
  };
}

/** Its name, or failing that its op. Undefined if there is no such member. @param {Subject} subject @param {Place} place @param {string} id */
async function nameOf(subject, place, id) {
  const member = async () => (await call("ListScope", scopeRequest(subject, place, { scope: id }))).path.at(-1);
  const found = await (isNode(id) && !place.form ? call("GetNode", { node: id }) : member()).catch(() => undefined);
  return found && (found.name || found.op);
}

/** @param {Subject} subject @param {Place} place @returns {Promise<Names>} */
export async function namesIn(subject, place) {
  const ids = MEMBERS.map((key) => place[key]).filter(Boolean);
  return Object.fromEntries(await Promise.all(ids.map(async (id) => [id, await nameOf(subject, place, id)])));
}

/**
 * An export may move a node or a port, which is then found by its name. Gives its id now, or nothing if it is gone.
 * @param {Subject} subject @param {Place} place @param {string} id @param {string | undefined} name
 */
async function follow(subject, place, id, name) {
  const now = await nameOf(subject, place, id);
  if (now !== undefined && now === (name ?? now)) return id;
  if (!name || place.form || id.startsWith("group-")) return "";
  const lookup = isNode(id)
    ? call("GetNode", { node: name }).then(address)
    : call("GetValue", { value: name }).then(({ member }) => member);
  const found = await lookup.catch(() => "");
  return found && (await nameOf(subject, place, found)) === name ? found : "";
}

/**
 * Drops from a place, which a link or an earlier export gave, what the file does not have. The notes say what.
 * @param {Subject} subject @param {Place} given @param {Names} names
 */
export async function reconcile(subject, given, names) {
  let place = changed(subject, given, {});
  /** @type {Set<string>} */
  const notes = new Set();
  /** @param {keyof Place} key @param {string} note @param {() => Promise<unknown>} attempt */
  const check = async (key, note, attempt) => {
    try {
      if (place[key]) await attempt();
    } catch (error) {
      notes.add(`${note}: ${messageOf(error)}.`);
      place = changed(subject, place, { [key]: "" });
    }
  };
  if (place.signature && !subject.model.signatures.some(({ name }) => name === place.signature)) {
    notes.add(`The model has no signature “${place.signature}”.`);
    place.signature = startOf(subject).signature;
  }
  const inputShapes = () => inputShapesOf(subject.model, place);
  await check("sizes", "The sizes no longer apply", () => call("GetModel", { inputShapes: inputShapes() }));
  await check("backend", "No verdicts", () =>
    call("CheckSupport", { backend: place.backend, inputShapes: inputShapes(), omitNodes: true, pageSize: 1 }),
  );
  for (const key of MEMBERS) {
    const id = place[key];
    place[key] = id && (await follow(subject, place, id, names[id]));
    if (id && !place[key]) notes.add(names[id] ? `“${names[id]}” is gone from the model.` : `The model has no ${id}.`);
  }
  return { place, notes: [...notes] };
}
