// The right column: what is selected.

import { address, call, isNode } from "./api.js";
import { OUTCOMES, VERDICTS, button, bytes, count, h, nodeRow, number, pair, section, table } from "./dom.js";
import { weights } from "./weights.js";

/** @import {GraphNode, Member, Model, NodeVerdict, Origin, Cost, Value} from "./api.js" */
/** @typedef {Record<"select" | "showOnly" | "showAround", (id: string) => void>} Actions */

const MOST_ITEMS = 40;

/** @template T @param {T[]} items @param {(item: T, position: number) => HTMLElement} show */
function some(items, show) {
  const rest = items.length > MOST_ITEMS ? [h("p.faint", `and ${number(items.length - MOST_ITEMS)} more`)] : [];
  return [...items.slice(0, MOST_ITEMS).map(show), ...rest];
}

/** @param {{cost?: Cost}} subject @returns {[string, string | false][]} */
function costRows({ cost = {} }) {
  /** @param {string} value */
  const figure = (value) => (/^\d+$/.test(value) ? number(value) : value);
  /** @param {string | undefined} value @param {(value: string) => string} show @param {string} [least] */
  const known = (value, show, least) => {
    if (value) return value !== "0" && show(value);
    return least && least !== "0" ? `at least ${show(least)}` : "unknown";
  };
  const macs = known(cost.macs ?? cost.macsFormula, figure, cost.macsAtLeast);
  const gap = cost.gaps?.find((it) => it.figure !== "FIGURE_ACTIVATIONS");
  return [
    ["Parameters", known(cost.parameters, figure, cost.parametersAtLeast)],
    ["Weights", known(cost.constantBytes, bytes)],
    ["Multiply-accumulates", macs],
    ["For", (macs && cost.assumedShapes) || false],
    ["Unknown because", gap ? `${gap.node} ${gap.op}: ${gap.reason}${gap.remedy && "; "}${gap.remedy}` : false],
  ];
}

/** @param {NodeVerdict} node @param {string} backend */
function verdictCard(node, backend) {
  const { tone, mark, word } = VERDICTS[node.verdict];
  return h(
    `div.card.${tone}`,
    pair(h("span.verdict", `${mark} ${word}`), backend),
    node.reasons.map((reason) =>
      h(
        "div.item",
        h("p", `${OUTCOMES[reason.effect].effect}: ${reason.message}`),
        reason.hint && h("p.faint", reason.hint),
        h("div.mono.faint", reason.rule),
      ),
    ),
    tone === "supported" && node.becomes.length > 0 && h("p.small", `Runs as ${node.becomes.join(", ")}`),
    node.partition !== undefined && h("p.small.faint", `Partition ${node.partition}`),
  );
}

/** @param {Origin} origin */
function originNotes(origin) {
  const kind = origin.evidence.replace("EVIDENCE_", "").toLowerCase();
  const notes = [
    kind === "recorded" ? kind : `inferred from ${kind === "name" ? "names" : kind}`,
    !origin.name.includes(origin.module) && origin.module,
    origin.moduleClass,
    origin.file && `${origin.file}:${origin.line}`,
  ];
  return notes.filter(Boolean).join(" · ");
}

/** Notes that several origins in a row share are given once. @param {Origin[]} origins */
function originItems(origins) {
  if (origins.length === 0) return [h("p.faint", "unknown")];
  return some(origins, (origin, i) => {
    const notes = originNotes(origin);
    const steps = origin.name.split(/(?<=\/)/).flatMap((step) => [step, h("wbr")]);
    return h(
      "div",
      (i === 0 || notes !== originNotes(origins[i - 1])) && h("p.faint.small", notes),
      h("div.origin.mono", steps, origin.node && h("span.faint", ` (${origin.node.op} ${address(origin.node)})`)),
    );
  });
}

/** @param {Value} value @param {import("./dom.js").Child[]} more */
function valueItem(value, ...more) {
  if (!value.name && !value.type) return h("div.item", pair(value.label, "omitted"));
  return h(
    "div.item",
    pair(h("b", value.label || value.name), value.type),
    value.label && h("div.faint.small.clip", value.name),
    value.quantization && h("div.faint.small", value.quantization.text),
    more,
  );
}

/** @param {string} name @param {number} graph @param {Actions} actions */
async function consumersOf(name, graph, actions) {
  // A value with no name, or one that it shares, cannot be asked for.
  const request = { value: name, graph: String(graph), pageSize: MOST_ITEMS };
  const reply = await call("GetValue", request).catch(() => undefined);
  return reply?.consumers.map((node) => nodeRow(node, actions.select)) ?? [];
}

/** @param {GraphNode} node @param {Actions} actions */
async function operands(node, actions) {
  const inputs = some(node.inputs, (value, position) =>
    valueItem(
      value,
      value.producer && button(".text.small", () => actions.select(value.producer), `from ${value.producer}`),
      value.constant && weights(value, `${address(node)}:${position}`),
    ),
  );
  const outputs = some(node.outputs, (value) => valueItem(value, value.constant && weights(value, value.name)));
  const users = await Promise.all(
    node.outputs.slice(0, 4).map((value) => consumersOf(value.name, node.graph, actions)),
  );
  return [section("Inputs", inputs), section("Outputs", outputs), section("Used by", users.flat())];
}

/** @param {string} id @param {string} backend @param {Actions} actions */
async function nodePanel(id, backend, actions) {
  const [node, origins, support, scope] = await Promise.all([
    call("GetNode", { node: id }),
    call("ListOrigins", { node: id }),
    backend ? call("CheckSupport", { backend, node: id }) : undefined,
    call("ListScope", { choice: { scope: id } }),
  ]);
  const bodies = scope.members.filter((member) =>
    scope.edges.some((edge) => edge.kind === "EDGE_KIND_CALL" && edge.target === member.id),
  );
  const costs = costRows(node);
  const name = h("div.faint.small.clip", node.name);
  name.title = name.textContent ?? "";
  return [
    h("h2", node.op, h("span.faint", id)),
    name,
    node.comments.map((comment) => h("div.card.unknown", comment)),
    support && verdictCard(support.nodes[0], backend),
    h(
      "div.actions",
      button("", () => actions.showAround(id), "Show neighbourhood"),
    ),
    section(
      "Runs",
      some(bodies, (body) => memberRow(body, actions)),
    ),
    section("Origins", originItems(origins.nodes[0].origins)),
    await operands(node, actions),
    node.attributes.length > 0 && section("Options", [table(node.attributes.map(({ name, value }) => [name, value]))]),
    costs.some(([, value]) => value) && section("Cost", [table(costs)]),
  ].flat();
}

/** @param {Member} member @param {Actions} actions */
function memberRow(member, actions) {
  const { nodeCount, unsupportedCount } = member.totals;
  const note = member.op || member.type || count(nodeCount, "node");
  const label = h("span", unsupportedCount > 0 && h("span.verdict.unsupported", "✕ "), member.label);
  return button(".row", () => actions.select(member.id), pair(label, note));
}

/** @param {string} id @param {string} backend @param {Actions} actions */
async function memberPanel(id, backend, actions) {
  const { path, members } = await call("ListScope", { choice: { scope: id }, backend });
  const self = path[path.length - 1];
  const heading = h("h2", self.label, h("span.faint", self.kind.replace("MEMBER_KIND_", "").toLowerCase()));
  if (self.kind === "MEMBER_KIND_INPUT" || self.kind === "MEMBER_KIND_OUTPUT") {
    const ends = members.slice(1);
    return [
      heading,
      h("div.faint", self.type),
      section(
        "Connected to",
        some(ends, (end) => memberRow(end, actions)),
      ),
    ];
  }
  const { nodeCount, unsupportedCount, unknownCount } = self.totals;
  const rows = table([
    ["Nodes", number(nodeCount)],
    ["Refused", unsupportedCount > 0 && number(unsupportedCount)],
    ["Unknown", unknownCount > 0 && number(unknownCount)],
    ...costRows(self.totals),
  ]);
  const inside = members.filter((member) => !member.outside);
  return [
    heading,
    self.name !== self.label && h("div.faint.small", self.name),
    h(
      "div.actions",
      button("", () => actions.showOnly(id), "Show only this"),
    ),
    section("Totals", [rows]),
    section(
      "Members",
      some(inside, (member) => memberRow(member, actions)),
    ),
  ];
}

/** @param {Model} model */
async function modelPanel(model) {
  const { path } = await call("ListScope");
  const facts = table([
    ["Format", model.format],
    ["Producer", model.producer],
    ["File", bytes(model.fileBytes)],
    ["Nodes", number(model.nodeCount)],
    ["Graphs", model.graphCount > 1 && number(model.graphCount)],
    ...costRows({ cost: { ...path[0].totals.cost, gaps: model.cost?.gaps } }),
  ]);
  const keys = table([
    ["Search", "/"],
    ["Move the selection", "arrows"],
    ["Open or close a group", "Enter, double click"],
    ["Zoom", "+ − 0, Ctrl and wheel"],
  ]);
  return [
    section("Model", [facts]),
    ...some(model.faults, ({ kind, says, count, examples: [first] }) =>
      h(
        "div.card.unsupported",
        h("p", says),
        h("p.faint", first.node ? `${first.node}: ${first.message}` : first.message),
        h("div.mono.faint", count > 1 ? `${kind}, ${number(count)} times` : kind),
      ),
    ),
    ...some(model.warnings, (warning) => h("div.card.unknown", warning)),
    section(
      "Inputs",
      some(model.inputs, (value) => valueItem(value)),
    ),
    section(
      "Outputs",
      some(model.outputs, (value) => valueItem(value)),
    ),
    section("Keys", [keys]),
  ];
}

/** @param {string} id A member's, or empty. @param {Model} model @param {string} backend @param {Actions} actions */
export function panelFor(id, model, backend, actions) {
  if (!id) return modelPanel(model);
  return isNode(id) ? nodePanel(id, backend, actions) : memberPanel(id, backend, actions);
}
