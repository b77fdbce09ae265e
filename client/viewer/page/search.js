// Finds nodes, inputs, outputs and weights. Exact matches come first.

import { address, call } from "./api.js";
import { button, fill, h, nodeRow, paged, pair, section } from "./dom.js";
import { lastWord, messageOf } from "./words.js";

/** @import {GraphNode} from "./messages.js" */
/** @import {Context} from "./place.js" */

/** Starts a search for one op and nothing else. */
export const OP_PREFIX = "op:";
const ROWS_AT_ONCE = 50;

/** An input, output or constant leads to the box that shows it. @param {Context} context @param {GraphNode} entry */
function valueRow(context, { graph, name, kind }) {
  const note = h("div.faint.small.clip", name);
  const show = () =>
    call("GetValue", { value: name, graph: String(graph), pageSize: 1 }).then(
      ({ member }) => (member ? context.select(member) : fill(note, `Nothing uses ${name}.`)),
      (error) => fill(note, messageOf(error)),
    );
  return button(".row", show, pair(h("b", lastWord(kind)), graph > 0 && `graph ${graph}`), note);
}

/** @param {Context} context @param {object} filter @param {(entry: GraphNode) => boolean} [test] */
const listed = (context, filter, test = () => true) =>
  paged(async (pageToken) => {
    const request = { filter, includeVirtual: true, view: "NODE_VIEW_BASIC", pageSize: ROWS_AT_ONCE, pageToken };
    const { nodes, nextPageToken } = await call("ListNodes", request);
    const row = (/** @type {GraphNode} */ it) => (it.index < 0 ? valueRow(context, it) : nodeRow(it, context.select));
    return { rows: nodes.filter(test).map(row), nextPageToken };
  });

/** @param {Context} context @param {string} text */
const madeFrom = (context, text) =>
  paged(async (pageToken) => {
    const { nodes, nextPageToken } = await call("ListOrigins", { of: text, pageSize: ROWS_AT_ONCE, pageToken });
    return { rows: nodes.map((node) => nodeRow(node, context.select)), nextPageToken };
  });

/** The node at this address, or else the one that makes the value of this name. @param {Context} context @param {string} text */
async function addressed(context, text) {
  const id = /^\d+:\d+$/.test(text) ? text : (await call("GetValue", { value: text, pageSize: 1 })).value.producer;
  const node = id && (await call("GetNode", { node: id }));
  return node && node.name !== text ? [nodeRow(node, context.select, address(node) === text ? node.name : text)] : [];
}

/** @param {Context} context @param {string} text */
export async function resultsFor(context, text) {
  const ops = context.model.opCounts.map(({ op }) => op);
  const onlyOp = ops.find((op) => text === OP_PREFIX + op);
  if (onlyOp) return [section(onlyOp, await listed(context, { ops: [onlyOp] }, ({ op }) => op === onlyOp))];

  const pattern = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const similarOps = ops.filter((op) => op.toLowerCase().includes(text.toLowerCase()));
  const sameOps = similarOps.filter((op) => op.length === text.length);
  // An address, a value or an origin that does not exist is an error to the service, and here only a miss.
  const [byAddress, exact, byOp, byName, byOrigin] = await Promise.all([
    addressed(context, text).catch(() => []),
    listed(context, { namePattern: `^${pattern}$` }),
    similarOps.length > 0 ? listed(context, { ops: sameOps.length > 0 ? sameOps : similarOps }) : [],
    listed(context, { namePattern: `(?i)${pattern}` }, ({ name }) => name !== text),
    madeFrom(context, text).catch(() => []),
  ]);
  const sections = [
    section("Exact", [...exact, ...byAddress]),
    section("By op", byOp),
    section("By name", byName),
    section("Made from it", byOrigin),
  ];
  return sections.some(Boolean) ? sections : [h("p.faint", "Nothing found.")];
}
