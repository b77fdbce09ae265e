// Shows the service's drawing, with pan, zoom, and a selection that the mouse or the arrow keys move.

import { followPointers } from "./pointers.js";

const SMALLEST = 0.03;
const LARGEST = 3;
const READABLE = 0.7;
const MARGIN = 12;
const ROOM_FOR_TOOLS = 36;

/** @type {Record<string, [number, number] | undefined>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Element} box */
const idOf = (box) => box.getAttribute("data-id") ?? "";

/** @param {Element | null} box */
const outlineOf = (box) => box?.querySelector(".tint, .frame");

/** A frame counts as its heading, so that it can be told from what it holds. @param {Element} box */
function placeOf(box) {
  const part = box.classList.contains("open") ? ".title" : ".tint";
  return (box.querySelector(part) ?? box).getBoundingClientRect();
}

export class Canvas {
  #element;
  #actions;
  /** @type {SVGSVGElement | undefined} */
  #svg;
  #selected = "";
  #x = 0;
  #y = 0;
  #scale = 1;

  /**
   * @param {HTMLElement} element
   * @param {Record<"select" | "step" | "toggle", (id: string) => void>} actions A step is a selection by arrow key.
   */
  constructor(element, actions) {
    this.#element = element;
    this.#actions = actions;
    followPointers(element, {
      pan: (dx, dy) => this.pan(dx, dy),
      zoom: (factor, x, y) => this.zoom(factor, x, y),
      tap: (target) => this.#tap(target),
    });
    element.addEventListener("keydown", (event) => this.#key(event));
    element.addEventListener("dblclick", (event) => {
      const target = /** @type {Element} */ (event.target);
      const group = target.closest(".group");
      if (group && !target.closest(".toggle")) actions.toggle(idOf(group));
    });
  }

  /** @param {string} id */
  box(id) {
    return this.#element.querySelector(`.box[data-id="${CSS.escape(id)}"]`);
  }

  /** The ids of the groups that are open. */
  openGroups() {
    return [...this.#element.querySelectorAll(".open")].map(idOf);
  }

  /**
   * Replaces the drawing.
   * @param {string} text
   * @param {string} [anchor] A box to keep in its place. If given, the zoom stays too.
   */
  show(text, anchor) {
    const before = outlineOf(this.box(anchor ?? ""))?.getBoundingClientRect();
    const parsed = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
    if (!(parsed instanceof SVGSVGElement)) throw new Error("The picture cannot be read.");
    const keepsPlace = anchor !== undefined && this.#svg !== undefined;
    this.#svg = parsed;
    this.#element.replaceChildren(parsed);
    parsed.role = "presentation";
    for (const link of parsed.querySelectorAll(".link")) link.ariaHidden = "true";
    for (const box of parsed.querySelectorAll(".box")) {
      box.id = `box-${idOf(box)}`;
      box.role = "option";
    }
    this.pan(0, 0);
    const after = outlineOf(this.box(anchor ?? ""))?.getBoundingClientRect();
    if (before && after) this.pan(before.x + before.width / 2 - after.x - after.width / 2, before.y - after.y);
    if (!keepsPlace || !this.#showsAnything()) this.fit(READABLE);
    this.mark(this.#selected);
  }

  clear() {
    this.#svg = undefined;
    this.#element.replaceChildren();
    this.mark(this.#selected);
  }

  #showsAnything() {
    const view = this.#element.getBoundingClientRect();
    return [...this.#element.querySelectorAll(".box")].some((box) => {
      const { left, right, top, bottom } = placeOf(box);
      return right > view.left && left < view.right && bottom > view.top && top < view.bottom;
    });
  }

  /** Rings a box, and lights its edges. @param {string} id */
  mark(id) {
    this.#selected = id;
    this.#element.querySelector(".halo")?.remove();
    this.#element.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    const firstClosed = this.#element.querySelector(".box:not(.open)");
    for (const link of this.#element.querySelectorAll(".link")) {
      const touches = [link.getAttribute("data-source"), link.getAttribute("data-target")].includes(id);
      // Above the other links, which may share its line.
      if (link.classList.toggle("touching", touches)) firstClosed?.before(link);
    }
    const box = this.box(id);
    const outline = outlineOf(box);
    if (box) this.#element.setAttribute("aria-activedescendant", box.id);
    else this.#element.removeAttribute("aria-activedescendant");
    if (!box || !(outline instanceof SVGRectElement)) return;
    const halo = document.createElementNS(outline.namespaceURI, "rect");
    const [width, height, rx] = [outline.width, outline.height, outline.rx].map((length) => length.baseVal.value);
    const attributes = { class: "halo", x: -4, y: -4, width: width + 8, height: height + 8, rx: rx + 4 };
    for (const [name, value] of Object.entries(attributes)) halo.setAttribute(name, String(value));
    box.append(halo);
    box.setAttribute("aria-selected", "true");
  }

  /** Centres a box, unless it is in full view. @param {string} id */
  bringIntoView(id) {
    const box = this.box(id);
    if (!box) return;
    const place = placeOf(box);
    const view = this.#element.getBoundingClientRect();
    this.pan(
      place.left < view.left || place.right > view.right ? view.x + (view.width - place.width) / 2 - place.x : 0,
      place.top < view.top || place.bottom > view.bottom ? view.y + (view.height - place.height) / 2 - place.y : 0,
    );
  }

  /** Shows all of the drawing, or its top if that would take a smaller scale than this. */
  fit(smallest = SMALLEST) {
    if (!this.#svg) return;
    const [width, height] = [this.#svg.width.baseVal.value, this.#svg.height.baseVal.value];
    const [clientWidth, clientHeight] = [this.#element.clientWidth, this.#element.clientHeight - ROOM_FOR_TOOLS];
    const whole = Math.min(clientWidth / width, (clientHeight - MARGIN) / height, 1.1);
    this.#scale = whole >= smallest ? whole : Math.min(1, Math.max(smallest, clientWidth / width));
    this.#x = (clientWidth - width * this.#scale) / 2;
    this.#y = Math.max(MARGIN / 2, (clientHeight - height * this.#scale) / 2);
    this.pan(0, 0);
    const first = this.#element.querySelector(".box:not(.open)");
    const excess = width * this.#scale - clientWidth;
    if (!first || excess <= 0) return;
    // Towards the first box, but not past the drawing's edge.
    const [place, view] = [placeOf(first), this.#element.getBoundingClientRect()];
    const shift = view.x + view.width / 2 - place.x - place.width / 2;
    this.pan(Math.max(-excess / 2, Math.min(excess / 2, shift)), 0);
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.#x += dx;
    this.#y += dy;
    if (this.#svg) this.#svg.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
  }

  /** Keeps the point (x, y) of the canvas still. @param {number} factor */
  zoom(factor, x = this.#element.clientWidth / 2, y = this.#element.clientHeight / 2) {
    const growth = Math.min(LARGEST, Math.max(SMALLEST, this.#scale * factor)) / this.#scale;
    this.#scale *= growth;
    this.pan((x - this.#x) * (1 - growth), (y - this.#y) * (1 - growth));
  }

  /** @param {Element} target */
  #tap(target) {
    const box = target.closest(".box");
    if (box && target.closest(".toggle")) this.#actions.toggle(idOf(box));
    else this.#actions.select(box ? idOf(box) : "");
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = DIRECTIONS[event.key];
    if (direction && event.shiftKey) this.pan(-80 * direction[0], -80 * direction[1]);
    else if (direction) this.#move(...direction);
    else if (event.key === "Enter" || event.key === " ") this.#actions.toggle(this.#selected);
    else if (event.key === "Escape") this.#actions.select("");
    else if (event.key === "+" || event.key === "=") this.zoom(1.25);
    else if (event.key === "-") this.zoom(0.8);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  /** Selects the nearest box in a direction, preferring those in line. @param {number} dx @param {number} dy */
  #move(dx, dy) {
    const current = this.box(this.#selected);
    if (!current) {
      const first = this.#element.querySelector(".box:not(.open)");
      return first ? this.#actions.step(idOf(first)) : undefined;
    }
    const from = placeOf(current);
    let best = { id: this.#selected, distance: Infinity };
    for (const box of this.#element.querySelectorAll(".box")) {
      const to = placeOf(box);
      const x = to.x + to.width / 2 - from.x - from.width / 2;
      const y = to.y + to.height / 2 - from.y - from.height / 2;
      const ahead = x * dx + y * dy;
      const distance = ahead + (dx ? 8 * Math.abs(y) : Math.abs(x) / 4);
      if (ahead > 1 && distance < best.distance) best = { id: idOf(box), distance };
    }
    this.#actions.step(best.id);
  }
}
