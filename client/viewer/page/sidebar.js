// The left column: the answer to the question that the colours ask.

import { differences } from "./changes.js";
import { ranking } from "./costs.js";
import { button, pair, section, some } from "./dom.js";
import { FIGURES } from "./place.js";
import { OP_PREFIX } from "./search.js";
import { sizesForm } from "./sizes.js";
import { conclusion } from "./verdicts.js";
import { number } from "./words.js";

/** @param {import("./place.js").Context} context */
export async function summaryOf(context) {
  const { model, place, search } = context;
  if (FIGURES.includes(place.colors)) return ranking(context);
  if (place.colors === "changes") return differences(context);
  const ops = some(model.opCounts, ({ op, count }) =>
    button(".row", () => search(OP_PREFIX + op), pair(op, number(count))),
  );
  return [...(place.backend ? await conclusion(context) : []), section("Operators", ops), sizesForm(context)];
}
