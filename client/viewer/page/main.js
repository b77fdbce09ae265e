// Ties the parts together. What is shown is in the URL's fragment, so that it can be bookmarked and gone back to.

import { address, call, drawing, fileState, isNode, turns } from "./api.js";
import { Canvas } from "./canvas.js";
import { button, byId, count, fill, h, messageOf, printable } from "./dom.js";
import { panelFor } from "./panel.js";
import { resultsFor, summaryOf } from "./sidebar.js";

/** @typedef {{select: string, scope: string, around: string, backend: string, colors: string}} Place */

const BOXES_AT_FIRST = 60;
const TYPING_PAUSE_MS = 120;

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const backendPicker = /** @type {HTMLSelectElement} */ (byId("backend"));
const colorPicker = /** @type {HTMLSelectElement} */ (byId("colors"));

/** @type {import("./api.js").Model} */
let model;
let place = placeInUrl();
/** An export may move the selected node, which is then found again by this. */
let selectedName = "";

const actions = {
  select: (/** @type {string} */ id) => go({ select: id }),
  showOnly: (/** @type {string} */ id) => go({ scope: id, around: "" }),
  showAround: (/** @type {string} */ id) => go({ scope: "", around: id }),
  toggle,
};
const canvas = new Canvas(byId("canvas"), actions);

/** @returns {Place} */
function placeInUrl() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { select: "", scope: "", around: "", backend: "", colors: "", ...given };
}

/** @param {Place} to */
const urlOf = (to) => `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`.replaceAll("%3A", ":");

/** @param {unknown} problem Empty for none. */
function notify(problem) {
  fill(byId("notice"), messageOf(problem));
  byId("notice").hidden = !problem;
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

const drawingTurn = turns();

/**
 * @param {{open?: string[], reveal?: string, anchor?: string}} how Without `open`, as many levels are opened as fit.
 */
async function draw({ open, reveal, anchor }) {
  const isLatest = drawingTurn();
  const choice = { scope: place.scope, open, reveal, fill: open ? 0 : BOXES_AT_FIRST };
  const coloring = place.backend && place.colors ? "COLORING_PARTITIONS" : undefined;
  byId("canvas").ariaBusy = "true";
  try {
    const part = place.around ? { node: place.around } : { choice };
    const { text, truncated } = await drawing({ ...part, backend: place.backend, coloring });
    if (!isLatest()) return;
    canvas.show(text, anchor);
    notify(truncated ? "There is too much here to draw, so some of it is left out." : "");
  } catch (error) {
    if (isLatest()) notify(error);
  }
  if (isLatest()) byId("canvas").ariaBusy = "false";
}

/** @param {string} id */
async function toggle(id) {
  const box = canvas.box(id);
  if (!box?.classList.contains("group")) return;
  if (box.classList.contains("outside")) return actions.showOnly(id);
  const open = canvas.openGroups();
  await draw({ open: open.includes(id) ? open.filter((other) => other !== id) : [...open, id], anchor: id });
  await actions.select(id);
}

/** The way back from a scope or a neighbourhood to the whole model. */
async function trail() {
  if (!place.scope && !place.around) return [];
  const whole = button(".text", () => actions.showOnly(""), "Whole model");
  if (place.around) return [whole, "›", h("b", `Around ${place.around}`)];
  const { path } = await call("ListScope", { choice: { scope: place.scope } });
  const steps = path
    .slice(1)
    .map((step, i) =>
      i === path.length - 2 ? h("b", step.label) : button(".text", () => actions.showOnly(step.id), step.label),
    );
  return [whole, ...steps.flatMap((step) => [h("span.faint", "›"), step])];
}

async function showSelection() {
  const id = place.select;
  canvas.mark(id);
  selectedName = "";
  await fillPanel(panelFor(id, model, place.backend, actions));
  const node = isNode(id) ? await call("GetNode", { node: id }).catch(() => undefined) : undefined;
  if (node && place.select === id) selectedName = node.name;
}

function showBackend() {
  backendPicker.value = place.backend;
  colorPicker.value = place.colors;
  byId("colors-label").hidden = !place.backend;
  fillSummary(summaryOf(model, place.backend, actions.select, search));
}

/** Brings the page from `place` to `next`. @param {Place} next @returns {Promise<void>} */
async function moveTo(next) {
  const last = place;
  place = next;
  const differs = (/** @type {(keyof Place)[]} */ ...keys) => keys.some((key) => last[key] !== next[key]);
  if (differs("backend", "colors")) showBackend();
  if (differs("select", "backend")) showSelection();
  if (differs("select")) byId("panel").scrollTop = 0;
  const isHidden = () => differs("select") && place === next && next.select !== "" && !canvas.box(next.select);
  if (differs("scope", "around")) {
    fillTrail(trail());
    await draw({ reveal: next.select === next.scope ? "" : next.select });
  } else if (differs("backend", "colors") || isHidden()) {
    await draw({ open: canvas.openGroups(), reveal: isHidden() ? next.select : "", anchor: next.select });
    if (isHidden() && (next.scope || next.around)) return actions.showOnly("");
  }
  canvas.bringIntoView(next.select);
}

/**
 * A new selection replaces the last in the browser's history; any other change adds to it.
 * @param {Partial<Place>} change
 */
function go(change) {
  const next = { ...place, ...change };
  history["select" in change ? "replaceState" : "pushState"](null, "", urlOf(next));
  return moveTo(next);
}

/** @param {string} text */
function search(text) {
  searchBox.value = text;
  byId("results").hidden = !text.trim();
  return fillResults(text.trim() ? resultsFor(text.trim(), model, actions.select) : Promise.resolve([]));
}

/** Drops from `place` what the new file does not have, and follows the selected node to its new address. */
async function reconcile() {
  const has = (/** @type {string} */ id) =>
    call("ListScope", { choice: { scope: id } }).then(
      () => id,
      () => "",
    );
  const moved = selectedName && (await call("GetNode", { node: selectedName }).then(address, () => ""));
  const [select, scope, around] = await Promise.all(
    [moved || place.select, place.scope, place.around].map((id) => id && has(id)),
  );
  place = { ...place, select, scope, around: place.around && place.around === place.select ? select : around };
  history.replaceState(null, "", urlOf(place));
}

/** Shows the file afresh, at the start and after each export. @param {{path: string, backend: string}} state */
async function load({ path, backend }) {
  const isFirst = !model;
  const [loaded, { backends }] = await Promise.all([call("GetModel"), call("ListBackends"), reconcile()]);
  model = loaded;
  const name = path.split("/").findLast(Boolean) ?? path;
  document.title = `${name} · oplens`;
  fill(byId("name"), name);
  fill(byId("about"), `${model.format} · ${count(model.nodeCount, "node")}`);
  const fitting = backends.filter(({ formats }) => formats.includes(model.format)).map(({ name }) => name);
  const newest = (/** @type {string} */ wanted) => fitting.find((name) => name.startsWith(`${wanted}@`)) ?? wanted;
  place.backend = newest(place.backend);
  const offered = [...new Set(["", ...fitting, newest(backend), place.backend])];
  backendPicker.replaceChildren(...offered.map((name) => new Option(printable(name) || "none", name)));

  const open = canvas.openGroups();
  const drawn = draw(
    isFirst
      ? { reveal: place.select }
      : { open: open.length > 0 ? open : undefined, reveal: place.select, anchor: place.select },
  );
  showBackend();
  showSelection();
  search(searchBox.value);
  fillTrail(trail());
  await drawn;
  if (isFirst) canvas.bringIntoView(place.select);
}

async function follow() {
  for (let revision = ""; ;) {
    const state = await fileState(revision);
    if (state.revision === revision) continue;
    if (!revision && !location.hash) place.backend = state.backend;
    revision = state.revision;
    if (state.problem) notify(state.problem);
    else await load(state).catch(notify);
  }
}

function listenToSearch() {
  let timer = 0;
  searchBox.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => search(searchBox.value), TYPING_PAUSE_MS);
  });
  searchBox.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") byId("canvas").focus();
    if (event.key !== "Enter" && event.key !== "Escape") return;
    clearTimeout(timer);
    await search(event.key === "Enter" ? searchBox.value : "");
    byId("results").querySelector("button")?.click();
  });
  const nav = /** @type {HTMLElement} */ (searchBox.parentElement);
  nav.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const stops = [searchBox, ...nav.querySelectorAll("button")].filter((stop) => stop.offsetParent);
    stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
    event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox) return;
    searchBox.select();
    searchBox.focus();
    event.preventDefault();
  });
}

function listenToControls() {
  addEventListener("hashchange", () => moveTo(placeInUrl()));
  backendPicker.addEventListener("change", () => go({ backend: backendPicker.value }));
  colorPicker.addEventListener("change", () => go({ colors: colorPicker.value }));
  byId("zoom-in").addEventListener("click", () => canvas.zoom(1.25));
  byId("zoom-out").addEventListener("click", () => canvas.zoom(0.8));
  byId("zoom-fit").addEventListener("click", () => canvas.fit());
  byId("theme").addEventListener("click", () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  });
}

listenToSearch();
listenToControls();
follow().catch(notify);
