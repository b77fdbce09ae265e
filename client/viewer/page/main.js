// Ties the parts together, and moves the page from one place to the next.

import { call, drawing, fileState, isNode, turns } from "./api.js";
import { Canvas } from "./canvas.js";
import { listenToControls, searchBox, showControls, unfold } from "./controls.js";
import { figureOf } from "./costs.js";
import { button, byId, fill, h } from "./dom.js";
import { panelFor } from "./panel.js";
import { FIGURES, changed, namesIn, placeInUrl, reconcile, scopeRequest, signaturesOf, urlOf } from "./place.js";
import { resultsFor } from "./search.js";
import { summaryOf } from "./sidebar.js";
import { messageOf } from "./words.js";

/** @import {Context, Place, Subject} from "./place.js" */

const BOXES_AT_FIRST = 16;

/** @type {Subject} */
let subject;
/** @type {Place} */
let place;
/** The groups that are open, once the user has had a say. @type {string[] | undefined} */
let open;

const canvas = new Canvas(byId("canvas"), {
  select: (id) => go({ select: id }),
  step: (id) => go({ select: id }, "replaceState"),
  toggle,
});

/** @returns {Context} */
const context = () => ({ ...subject, place, go, search, select: (id) => go({ select: id, form: "" }) });

/** Adds to the notice, or with no argument clears it. @param {unknown} [problem] */
function notify(problem) {
  const notice = byId("notice");
  const message = problem ? messageOf(problem) : "";
  const earlier = [...notice.children].filter((it) => problem && it.textContent !== message);
  fill(notice, earlier, message && h("div", message));
  notice.hidden = !problem;
}

/** Fills an element from work that may be overtaken by the next. @param {string} id */
function filler(id) {
  const turn = turns();
  return async (/** @type {Promise<import("./dom.js").Child[]>} */ work) => {
    const isLatest = turn();
    const children = await work.catch((error) => [h("p.faint", messageOf(error))]);
    if (isLatest()) fill(byId(id), children);
  };
}
const [fillPanel, fillSummary, fillResults, fillTrail] = ["panel", "summary", "results", "trail"].map(filler);

function drawingRequest() {
  const signature = subject.model.signatures.find(({ name }) => name === place.signature);
  const { choice, ...request } = scopeRequest(subject, place, {
    scope: place.scope,
    graph: signature && place.form !== "baseline" ? String(signature.graph) : "",
    open,
    reveal: place.select,
    fill: open ? 0 : BOXES_AT_FIRST,
    fold: !place.all,
  });
  const coloring = FIGURES.includes(place.colors)
    ? { coloring: "COLORING_COST", figure: figureOf(place.colors), signature: place.signature }
    : place.colors && { coloring: `COLORING_${place.colors.toUpperCase()}` };
  return { ...request, ...coloring, ...(place.around ? { node: place.around } : { choice }) };
}

const drawingTurn = turns();

/** Says whether the drawing is still the latest. @param {string} [anchor] As for Canvas.show. */
async function draw(anchor) {
  const isLatest = drawingTurn();
  byId("canvas").ariaBusy = "true";
  try {
    const { text, truncated } = await drawing(drawingRequest());
    if (!isLatest()) return false;
    canvas.show(text, anchor);
    if (open) open = canvas.openGroups();
    if (truncated) notify("There is too much here to draw, so some of it is left out.");
  } catch (error) {
    if (!isLatest()) return false;
    canvas.clear();
    notify(error);
  }
  byId("canvas").ariaBusy = "false";
  return true;
}

/** @param {string} id */
function toggle(id) {
  const box = canvas.box(id);
  if (!box?.classList.contains("group")) return;
  if (box.classList.contains("outside")) return go({ scope: id, around: "" });
  const before = canvas.openGroups();
  open = before.includes(id) ? before.filter((other) => other !== id) : [...before, id];
  go({ select: id }, "replaceState");
  draw(id);
}

function closeAll() {
  open = [];
  go({ select: "" }, "replaceState");
  draw();
}

/** The way back from a scope or a neighbourhood to the whole model. */
async function trail() {
  if (!place.scope && !place.around) return [];
  const link = (/** @type {string} */ scope, /** @type {string} */ label) =>
    button(".text", () => go({ scope, around: "" }), label);
  if (place.around) return [link("", "Whole model"), "›", h("b", `Around ${place.around}`)];
  const { path } = await call("ListScope", scopeRequest(subject, place, { scope: place.scope }));
  const steps = path.slice(1).map(({ id, label }, i) => (i === path.length - 2 ? h("b", label) : link(id, label)));
  return [link("", "Whole model"), ...steps.flatMap((step) => [h("span.faint", "›"), step])];
}

/** The selection lies outside what is drawn, so more must be. */
function widen() {
  const graph = isNode(place.select) ? Number(place.select.split(":")[0]) : -1;
  const signature = signaturesOf(subject.model).find((it) => it.graph === graph)?.name ?? "";
  if (place.scope || place.around) go({ scope: "", around: "" }, "replaceState");
  else if (place.signature !== signature) go({ signature }, "replaceState");
}

/** Brings the page to a place. @param {Place} next @param {boolean} [isNewFile] */
async function moveTo(next, isNewFile = false) {
  const last = /** @type {Place | undefined} */ (place);
  place = next;
  const moved = (/** @type {(keyof Place)[]} */ ...keys) => keys.some((key) => last?.[key] !== next[key]);
  const isStale = (/** @type {(keyof Place)[]} */ ...keys) => isNewFile || moved(...keys);
  canvas.mark(next.select);
  if (isStale("signature", "backend", "colors", "form", "all")) showControls(subject, next);
  if (isStale("signature", "backend", "colors", "sizes")) fillSummary(summaryOf(context()));
  if (isStale("select", "signature", "backend", "colors", "form", "sizes")) fillPanel(panelFor(context()));
  if (isStale("scope", "around")) fillTrail(trail());
  if (isNewFile) search(searchBox.value);
  if (moved("select")) byId("panel").scrollTop = 0;

  const isHidden = () => next.select !== next.scope && next.select !== "" && !canvas.box(next.select);
  if (moved("scope", "around", "signature")) {
    open = undefined;
    if (!(await draw())) return;
  } else if (isStale("backend", "colors", "form", "sizes", "all") || (moved("select") && isHidden())) {
    if (moved("select") && !isNewFile) open = canvas.openGroups();
    if (!(await draw(next.select))) return;
  }
  if (place !== next || !(isNewFile || moved("select", "scope", "around", "signature", "form"))) return;
  if (isHidden() && moved("select")) widen();
  else canvas.bringIntoView(next.select);
}

/** Puts a place in the browser's history, with the names by which to find its nodes in a later export. */
function record(/** @type {Place} */ next, /** @type {"pushState" | "replaceState"} */ how) {
  const url = urlOf(subject, next);
  history[url === (location.hash || "#") ? "replaceState" : how](null, "", url);
  namesIn(subject, next).then((names) => place === next && history.replaceState(names, ""));
}

/** @param {Partial<Place>} change @param {"pushState" | "replaceState"} [how] */
function go(change, how = "pushState") {
  const next = changed(subject, place, change);
  notify();
  if (change.select && how === "pushState") unfold("panel");
  moveTo(next);
  record(next, how); // Last, since a browser may refuse it while an arrow key is held.
}

const arrivalTurn = turns();

/** Goes to the place in the URL, as far as the file has it. @param {Subject} next */
async function arrive(next) {
  const isLatest = arrivalTurn();
  const { place: found, notes } = await reconcile(next, placeInUrl(next), history.state ?? {});
  if (!isLatest()) return;
  const isNewFile = next !== subject;
  subject = next;
  notify();
  notes.forEach(notify);
  record(found, "replaceState");
  await moveTo(found, isNewFile);
}

/** @param {string} text */
function search(text) {
  searchBox.value = text;
  byId("results").hidden = !text.trim();
  return fillResults(text.trim() ? resultsFor(context(), text.trim()) : Promise.resolve([]));
}

/** Shows the file afresh, at the start and after each export. @param {import("./messages.js").FileState} file */
async function load(file) {
  const [model, { backends }] = await Promise.all([call("GetModel"), call("ListBackends")]);
  const fitting = backends.filter(({ formats }) => formats.includes(model.format)).map(({ name }) => name);
  const next = { file, model, backends: fitting };
  do await arrive(next);
  while (subject !== next); // Back or Forward came in between.
}

async function followFile() {
  for (let revision = ""; ;) {
    const state = await fileState(revision);
    if (state.revision === revision) continue;
    revision = state.revision;
    if (state.problem) notify(state.problem);
    else await load(state).catch(notify);
  }
}

listenToControls(go, search);
addEventListener("popstate", () => subject && arrive(subject));
byId("close-all").addEventListener("click", closeAll);
byId("zoom-in").addEventListener("click", () => canvas.zoom(1.25));
byId("zoom-out").addEventListener("click", () => canvas.zoom(0.8));
byId("zoom-fit").addEventListener("click", () => canvas.fit());
followFile().catch(notify);
