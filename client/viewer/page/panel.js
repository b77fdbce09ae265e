// The right column: what is selected.

import { address, call, isNode } from "./api.js";
import { differenceCard } from "./changes.js";
import { costItems } from "./costs.js";
import { breakable, button, expander, h, nodeRow, paged, pair, section, some, table } from "./dom.js";
import { scopeRequest } from "./place.js";
import { inputShapesOf } from "./sizes.js";
import { verdictCard } from "./verdicts.js";
import { weights } from "./weights.js";
import { bytes, count, lastWord, messageOf, number } from "./words.js";

/** @import {Child} from "./dom.js" */
/** @import {GraphNode, Member, NodeRef, Origin, Scope, Value} from "./messages.js" */
/** @import {Context} from "./place.js" */

const CONSUMERS_AT_ONCE = 40;
const LONGEST_TEXT = 160;

/** @param {Context} context @param {string} id */
const scopeOf = (context, id) => call("ListScope", scopeRequest(context, context.place, { scope: id }));

/** @param {string} text */
function abridged(text) {
  const rest = text.length > LONGEST_TEXT && expander("and more", async () => breakable(text.slice(LONGEST_TEXT)));
  return h("div", breakable(text.slice(0, LONGEST_TEXT)), rest);
}

/** @param {string} title @param {string} note @param {string} name */
const heading = (title, note, name) => [
  h("h2", title, h("span.faint", note)),
  name !== title && h("div.faint.small", abridged(name)),
];

/** @param {Origin} origin */
function originNotes(origin) {
  const kind = lastWord(origin.evidence);
  const notes = [
    kind === "recorded" ? kind : `inferred from ${kind === "name" ? "names" : kind}`,
    !`${origin.name}/`.startsWith(`${origin.module}/`) && origin.module,
    origin.moduleClass,
  ];
  return notes.filter(Boolean).join(" · ");
}

/** Notes and lines that several origins in a row share are given once. @param {Origin[]} origins */
function originItems(origins) {
  const lineOf = (/** @type {Origin} */ { file, line }) => file && (line ? `${file}:${line}` : file);
  const sourceNode = (/** @type {NodeRef} */ node) => `${node.op} ${address(node)}`;
  const items = some(origins, (origin, i) => {
    const ifNew = (/** @type {(origin: Origin) => string} */ text) =>
      (i === 0 || text(origin) !== text(origins[i - 1])) && text(origin);
    const [notes, line] = [ifNew(originNotes), ifNew(lineOf)];
    return h(
      "div",
      notes && h("p.faint.small", notes),
      line && h("p.mono.line", breakable(line)),
      h("div.origin.mono", breakable(origin.name), origin.node && h("span.faint", ` (${sourceNode(origin.node)})`)),
      origin.via.length > 0 && h("div.faint.small", `then ${origin.via.map(sourceNode).join(", ")}`),
    );
  });
  return origins.length > 0 ? items : [h("p.faint", "unknown")];
}

/** @param {Value} value @param {Child[]} more */
function valueItem(value, ...more) {
  if (!value.name && !value.type) return h("div.item", pair(value.label, "omitted"));
  return h(
    "div.item",
    pair(h("b", breakable(value.label || value.name)), value.type),
    value.label && h("div.faint.small.clip", value.name),
    value.quantization && h("div.faint.small", value.quantization.text),
    more,
  );
}

/** An element that fills itself in. @param {Context} context @param {string} name @param {number} graph */
function consumersOf(context, name, graph) {
  const element = h("div.consumers");
  const load = async (/** @type {string} */ pageToken) => {
    const request = { value: name, graph: String(graph), pageSize: CONSUMERS_AT_ONCE, pageToken };
    const { consumers, nextPageToken } = await call("GetValue", request);
    return { rows: consumers.map((node) => nodeRow(node, context.select)), nextPageToken };
  };
  paged(load).then(
    (rows) => element.append(h("div", rows.length > 0 && h("div.faint.small", "Used by"), rows)),
    (error) => element.append(h("p.faint.small", `Its users cannot be listed: ${messageOf(error)}`)),
  );
  return element;
}

/** @param {Context} context @param {GraphNode} node */
function operands(context, node) {
  const inputs = some(node.inputs, (value, position) =>
    valueItem(
      value,
      value.producer && button(".text.small", () => context.select(value.producer), `from ${value.producer}`),
      value.constant && weights(value, `${address(node)}:${position}`),
    ),
  );
  const output = (/** @type {Value} */ value) =>
    valueItem(
      value,
      value.constant && weights(value, value.name),
      value.name && consumersOf(context, value.name, node.graph),
    );
  return [section("Inputs", inputs), section("Outputs", some(node.outputs, output, 10))];
}

/** @param {Context} context @param {Member[]} members Of the graph that is shown. */
const memberRows = ({ go }, members) =>
  some(members, ({ id, label, op, type, totals }) => {
    const name = h("span", totals.unsupportedCount > 0 && h("span.verdict.unsupported", "✕ "), breakable(label));
    return button(".row", () => go({ select: id }), pair(name, op || type || count(totals.nodeCount, "node")));
  });

/** @param {Context} context @param {NodeRef[]} nodes @param {(id: string) => void} select */
const nodeRows = (context, nodes, select = context.select) => some(nodes, (node) => nodeRow(node, select));

/** @param {Context} context @param {string} id */
async function nodePanel(context, id) {
  const { file, model, place, go } = context;
  const [node, origins, scope, verdict, difference] = await Promise.all([
    call("GetNode", { node: id, inputShapes: inputShapesOf(model, place) }),
    call("ListOrigins", { node: id }),
    scopeOf(context, id),
    place.backend && verdictCard(context, id),
    // The left column says why the models cannot be compared.
    file.baseline && differenceCard(context, id).catch(() => undefined),
  ]);
  const called = new Set(scope.edges.filter(({ kind }) => kind === "EDGE_KIND_CALL").map(({ target }) => target));
  return [
    ...heading(node.op, id, node.name),
    ...node.comments.map((comment) => h("div.card.unknown", comment)),
    node.truncated && h("div.card.unknown", "The node is too large to list in full."),
    verdict,
    difference,
    h(
      "div.actions",
      button("", () => go({ scope: "", around: id }), "Show neighbourhood"),
    ),
    section(
      "Runs",
      memberRows(
        context,
        scope.members.filter((member) => called.has(member.id)),
      ),
    ),
    section("Origins", originItems(origins.nodes[0].origins)),
    ...operands(context, node),
    section("Options", [table(node.attributes.map(({ name, value }) => [name, value && abridged(value)]))]),
    section("Cost", costItems(context, node.cost)),
  ];
}

/**
 * An input or output, or a node of a graph that is not the file's.
 * @param {Context} context @param {Member} self @param {Scope} scope
 */
async function leafPanel(context, self, { members, summary, fileNodes }) {
  const { place } = context;
  const isPort = !isNode(self.id);
  const { unsupportedCount, unknownCount } = self.totals;
  return [
    ...heading(self.op || self.label, isPort ? lastWord(self.kind) : `${self.id}, ${place.form}`, self.name),
    h("div.faint", self.type),
    unsupportedCount > 0 && h("p.verdict.unsupported", "✕ Refused"),
    unknownCount > 0 && h("p.verdict.unknown", "? Unknown"),
    place.form === "baseline" && (await differenceCard(context, self.id)),
    summary && h("p.mono", summary),
    section("Made from the file's", nodeRows(context, fileNodes)),
    section("Connected to", memberRows(context, members.slice(1))),
  ];
}

/** @param {Context} context @param {Member} self @param {Scope} scope */
function groupPanel(context, self, { members, callers }) {
  const { nodeCount, unsupportedCount, unknownCount, cost } = self.totals;
  const counts = table([
    ["Nodes", nodeCount > 0 && number(nodeCount)],
    ["Repeats", self.repeats > 0 && number(self.repeats)],
    ["Refused", unsupportedCount > 0 && number(unsupportedCount)],
    ["Unknown", unknownCount > 0 && number(unknownCount)],
  ]);
  return [
    ...heading(self.label, lastWord(self.kind), self.name),
    h(
      "div.actions",
      button("", () => context.go({ scope: self.id, around: "" }), "Show only this"),
    ),
    section(
      "Run by",
      nodeRows(context, callers, (id) => context.go({ select: id })),
    ),
    section("Totals", [counts, ...(context.place.form === "rewritten" ? [] : costItems(context, cost))]),
    section(
      "Members",
      memberRows(
        context,
        members.filter((member) => !member.outside),
      ),
    ),
  ];
}

/** @param {Context} context */
async function modelPanel(context) {
  const inputShapes = inputShapesOf(context.model, context.place);
  const model = inputShapes.length > 0 ? await call("GetModel", { inputShapes }) : context.model;
  const signature = model.signatures.find(({ name }) => name === context.place.signature);
  const { inputs, outputs, cost } = signature ?? model;
  const facts = table([
    ["Format", model.format],
    ["Producer", model.producer],
    ["File", bytes(model.fileBytes)],
    ["Nodes", number(model.nodeCount)],
    ["Graphs", model.graphCount > 1 && number(model.graphCount)],
  ]);
  const keys = table([
    ["Search", "/"],
    ["Move the selection", "arrows"],
    ["Open or close a group", "Enter, double click"],
    ["Zoom", "+ − 0, Ctrl and wheel"],
  ]);
  const faults = some(model.faults, ({ kind, says, count, examples: [first] }) =>
    h(
      "div.card.unsupported",
      h("p", says),
      h("p.faint", first.node ? `${first.node}: ${first.message}` : first.message),
      h("div.mono.faint", count > 1 ? `${kind}, ${number(count)} times` : kind),
    ),
  );
  const figures = { ...cost, constantBytes: model.constants?.storedBytes };
  return [
    section("Model", [facts, ...faults, ...some(model.warnings, (warning) => h("div.card.unknown", warning))]),
    section(signature ? `Cost of ${signature.name}` : "Cost", costItems(context, figures)),
    section(
      "Inputs",
      some(inputs, (value) => valueItem(value), 10),
    ),
    section(
      "Outputs",
      some(outputs, (value) => valueItem(value), 10),
    ),
    section("Keys", [keys]),
  ];
}

/** @param {Context} context @returns {Promise<Child[]>} */
export async function panelFor(context) {
  const { select, form } = context.place;
  if (!select) return modelPanel(context);
  if (isNode(select) && !form) return nodePanel(context, select);
  const scope = await scopeOf(context, select);
  const self = scope.path[scope.path.length - 1];
  return (select.startsWith("group-") ? groupPanel : leafPanel)(context, self, scope);
}
