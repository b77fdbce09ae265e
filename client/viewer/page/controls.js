// The header's pickers, the search box, the theme, and the buttons that fold the columns.

import { byId, fill, printable } from "./dom.js";
import { colorsOffered, fullName, otherForm, signaturesOf } from "./place.js";
import { count } from "./words.js";

/** @import {Place, Subject} from "./place.js" */

const TYPING_PAUSE_MS = 120;

export const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const allBox = /** @type {HTMLInputElement} */ (byId("all"));
const picker = (/** @type {string} */ id) => /** @type {HTMLSelectElement} */ (byId(id));

/** @param {Subject} subject @param {Place} place */
export function showControls(subject, place) {
  const { file, model, backends } = subject;
  const name = file.path.split("/").findLast(Boolean) ?? file.path;
  document.title = `${name} · oplens`;
  fill(byId("name"), name);
  fill(byId("about"), `${model.format} · ${count(model.nodeCount, "node")}`);
  allBox.checked = place.all !== "";

  /** One with no choice is hidden. @param {keyof Place} key @param {string[]} values @param {Record<string, string>} labels */
  const offer = (key, values, labels) => {
    const label = (/** @type {string} */ value) => (Object.hasOwn(labels, value) ? labels[value] : printable(value));
    const options = [...new Set([...values, place[key]])].map((value) => new Option(label(value), value));
    picker(key).replaceChildren(...options);
    picker(key).value = place[key];
    picker(key).labels[0].hidden = options.length < 2;
  };
  offer("signature", [...signaturesOf(model).map((signature) => signature.name), ""], { "": "main graph" });
  offer("backend", ["", ...backends, fullName(subject, file.backend)], { "": "none" });
  offer("colors", colorsOffered(subject, place), {
    "": place.backend ? "verdict" : "kind of op",
    partitions: "partition",
    macs: "MACs",
  });
  offer("form", ["", otherForm(place)], {
    "": place.colors === "changes" ? "new model" : "as in the file",
    rewritten: "as rewritten",
  });
}

/** In a narrow window, unfolds one column, or with no id none. @param {string} [id] */
export function unfold(id) {
  for (const tab of document.querySelectorAll("footer button")) {
    tab.ariaExpanded = String(tab.getAttribute("aria-controls") === id);
  }
}

/** @param {(text: string) => Promise<void>} search */
function listenToSearch(search) {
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
  byId("sidebar").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [searchBox, ...byId("sidebar").querySelectorAll("button")].filter((stop) => stop.offsetParent);
    const current = stops.findIndex((stop) => stop === event.target);
    if (!step || current < 0) return;
    stops[current + step]?.focus();
    event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox) return;
    unfold("sidebar");
    searchBox.select();
    searchBox.focus();
    event.preventDefault();
  });
}

function listenToTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem("theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    localStorage.setItem("theme", dataset.theme);
  });
}

/** @param {(change: Partial<Place>) => void} go @param {(text: string) => Promise<void>} search */
export function listenToControls(go, search) {
  /** @param {string} id @param {(value: string) => Partial<Place>} change */
  const listen = (id, change) => picker(id).addEventListener("change", () => go(change(picker(id).value)));
  listen("signature", (signature) => ({ signature, select: "", scope: "", around: "" }));
  // Whoever chooses a backend wants to see what it does.
  listen("backend", (backend) =>
    backend && picker("colors").value !== "partitions" ? { backend, colors: "" } : { backend },
  );
  listen("colors", (colors) => ({ colors }));
  listen("form", (form) => ({ form }));
  allBox.addEventListener("change", () => go({ all: allBox.checked ? "1" : "" }));
  for (const tab of document.querySelectorAll("footer button")) {
    tab.addEventListener("click", () =>
      unfold(tab.ariaExpanded === "true" ? "" : (tab.getAttribute("aria-controls") ?? "")),
    );
  }
  listenToSearch(search);
  listenToTheme();
}
