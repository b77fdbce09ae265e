// Where the cost is, as `oplens layers` says it, and why a figure is unknown.

import { call } from "./api.js";
import { breakable, button, h, paged, pair, section, table } from "./dom.js";
import { inputShapesOf, sizesForm } from "./sizes.js";
import { bytes, count, known, macsText, milliseconds, parametersText, peakText, percent } from "./words.js";

/** @import {Cost, CostGap, Layer, Layers} from "./messages.js" */
/** @import {Context} from "./place.js" */

const LAYERS_AT_ONCE = 20;

/** @type {Record<string, {title: string, total: (all: Layers) => string, of: (layer: Layer) => string}>} */
const FIGURES = {
  macs: { title: "Multiply-accumulates", total: ({ cost }) => macsText(cost), of: macsText },
  parameters: { title: "Parameters", total: ({ cost }) => parametersText(cost), of: parametersText },
  activations: {
    title: "Activations at their peak",
    total: ({ cost }) => peakText(cost),
    of: (layer) => known(layer.activationBytes, undefined, bytes),
  },
  time: { title: "Time", total: (all) => milliseconds(all.microseconds), of: (it) => milliseconds(it.microseconds) },
};

/** @param {string} colors */
export const figureOf = (colors) => `FIGURE_${colors.toUpperCase()}`;

/** @param {Context} context @param {CostGap} gap */
const gapCard = (context, { figure, node, op, reason, remedy, count: nodes }) =>
  h(
    "div.card.unknown",
    h(
      "div.verdict",
      `Why ${figure === "FIGURE_MACS" ? "MACs" : figure.slice("FIGURE_".length).toLowerCase()} are unknown`,
    ),
    h("p.small", node && button(".text", () => context.select(node), `${node} ${op}`), node && ": ", reason),
    nodes > 1 && h("p.small.faint", `${count(nodes, "node")} left out`),
    remedy && h("p.small.faint", remedy),
  );

/** For a node, a group or the model. Figures of nothing are left out. @param {Context} context @param {Cost} cost */
export function costItems(context, cost = {}) {
  const unlessZero = (/** @type {string} */ text) => !/^0( B)?$/.test(text) && text;
  const macs = unlessZero(macsText(cost));
  const rows = table([
    ["Parameters", unlessZero(parametersText(cost))],
    ["Weights", unlessZero(known(cost.constantBytes, undefined, bytes))],
    ["MACs", macs && h("span", breakable(macs))],
    ["For", macs && cost.assumedShapes],
  ]);
  const gaps = cost.gaps?.filter(({ figure }) => figure !== "FIGURE_ACTIVATIONS") ?? [];
  return [rows, ...gaps.map((gap) => gapCard(context, gap))];
}

/** @param {Context} context @param {Layer} layer @param {number} heaviest The greatest share. */
function layerRow(context, layer, heaviest) {
  const bar = h("div.bar");
  bar.style.width = `${heaviest > 0 ? (100 * layer.share) / heaviest : 0}%`;
  const figure = h("div.faint.small", breakable(FIGURES[context.place.colors].of(layer)));
  const name = pair(h("span", breakable(layer.name)), layer.share > 0 && percent(layer.share));
  return button(".row", () => context.select(layer.node), name, figure, bar);
}

/** @param {Context} context @param {Layers} all */
function notes({ place }, { cost, microseconds, microsecondsByOrder, unplacedMicroseconds }) {
  const hasOpenSizes = /\D/.test(`${cost.macsFormula}${cost.macsAtLeast}`);
  const part = (/** @type {number} */ time) => place.colors === "time" && time > 0 && percent(time / microseconds);
  const [byOrder, unplaced] = [part(microsecondsByOrder), part(unplacedMicroseconds)];
  return [
    cost.signature && `In ${cost.signature}.`,
    cost.assumedShapes && `For ${cost.assumedShapes}.`,
    place.colors === "macs" && hasOpenSizes && "Shares are for every open size set to 1.",
    place.colors === "activations" && "Shares are of all that one run computes.",
    byOrder && `${byOrder} is placed by the order of the run, since those kernels' names say nothing.`,
    unplaced && `${unplaced} belongs to no known layer.`,
  ].map((note) => note && h("p.faint.small", note));
}

/** @param {Context} context */
export async function ranking(context) {
  const { model, place } = context;
  const by = figureOf(place.colors);
  const request = {
    by,
    signature: place.signature,
    inputShapes: inputShapesOf(model, place),
    pageSize: LAYERS_AT_ONCE,
  };
  const first = await call("ListLayers", request);
  const rows = await paged(async (pageToken) => {
    const { layers, nextPageToken } = pageToken ? await call("ListLayers", { ...request, pageToken }) : first;
    return { rows: layers.map((layer) => layerRow(context, layer, first.layers[0].share)), nextPageToken };
  });
  const { title, total } = FIGURES[place.colors];
  const gaps = first.cost.gaps?.filter(({ figure }) => figure === by) ?? [];
  return [
    section(title, [
      h("div.large", breakable(total(first))),
      ...notes(context, first),
      ...gaps.map((gap) => gapCard(context, gap)),
    ]),
    sizesForm(context),
    section(`${count(first.layerCount, "layer")}, the heaviest first`, rows),
  ];
}
