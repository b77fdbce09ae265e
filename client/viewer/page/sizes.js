// The sizes that a model's inputs leave open, and a form to set them.

import { call } from "./api.js";
import { button, fill, h, section } from "./dom.js";
import { messageOf } from "./words.js";

/** @import {Model, Value} from "./messages.js" */
/** @import {Context, Place} from "./place.js" */

/**
 * Each dimension as a number, or as the name of its field. One with no name is "x[0]", and an input with no rank has
 * one field for all.
 * @param {Value} input
 */
function dimsOf({ name, type }) {
  const listed = type.match(/^\w+\[(.*)\]$/s)?.[1];
  if (listed === undefined) return /^\w*$/.test(type) ? [name] : [];
  const dims = listed ? listed.split(/,(?![^(]*\))/) : [];
  return dims.map((dim, axis) => (/^\d+$/.test(dim) ? Number(dim) : dim === "?" ? `${name}[${axis}]` : dim));
}

/** @param {Model} model @param {Place} place */
const inputsOf = (model, { signature }) =>
  model.signatures.find(({ name }) => name === signature)?.inputs ?? model.inputs;

/** @param {Place} place @returns {Record<string, string | undefined>} */
const sizesOf = (place) => JSON.parse(place.sizes || "{}");

/** For the inputs whose every size is known. @param {Model} model @param {Place} place */
export function inputShapesOf(model, place) {
  if (!place.sizes) return [];
  const sizes = sizesOf(place);
  return inputsOf(model, place).flatMap((input) => {
    const dims = dimsOf(input).flatMap((dim) =>
      typeof dim === "number" ? `${dim}` : (sizes[dim]?.match(/\d+/g) ?? ""),
    );
    return dims.length > 0 && dims.every(Boolean) ? [{ name: input.name, dims }] : [];
  });
}

/** Nothing, if no size is open. @param {Context} context */
export function sizesForm({ model, place, go }) {
  const names = new Set(
    inputsOf(model, place)
      .flatMap(dimsOf)
      .filter((dim) => typeof dim === "string"),
  );
  if (names.size === 0) return false;
  const sizes = sizesOf(place);
  const fields = [...names].map((name) =>
    Object.assign(document.createElement("input"), {
      name,
      value: Object.hasOwn(sizes, name) ? sizes[name] : "",
      required: true,
      pattern: "\\s*\\d+([,x ]+\\d+)*\\s*",
      title: "A whole number, or for an input with no rank a list such as 1,3,224,224",
    }),
  );
  const problem = h("p.verdict.unsupported");
  problem.role = "alert";
  const clear = place.sizes !== "" && button("", () => go({ sizes: "" }), "Clear");
  const form = h(
    "form",
    fields.map((field) => h("label.pair", h("span", field.name), field)),
    h("div.actions", h("button", "Set sizes"), clear),
    problem,
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const next = JSON.stringify(Object.fromEntries(fields.map(({ name, value }) => [name, value])));
    call("GetModel", { inputShapes: inputShapesOf(model, { ...place, sizes: next }) }).then(
      () => go({ sizes: next }),
      (error) => fill(problem, messageOf(error)),
    );
  });
  return section("Input sizes", [form]);
}
