// What a backend makes of the model, as `oplens support` says it, and of one node.

import { address, call } from "./api.js";
import { expander, h, nodeRow, paged, pair, section, some } from "./dom.js";
import { inputShapesOf } from "./sizes.js";
import { OUTCOMES, VERDICTS, count, number } from "./words.js";

/** @import {Cause, Mend, NodeVerdict, OpCount, SupportSummary} from "./messages.js" */
/** @import {Context} from "./place.js" */

const MOST_MENDS = 3;

/** @param {Context} context @param {object} request */
const checkSupport = ({ model, place }, request) =>
  call("CheckSupport", { backend: place.backend, inputShapes: inputShapesOf(model, place), ...request });

/** "3 GATHER, 1 CAST". @param {OpCount[]} ops */
function opsText(ops) {
  const named = ops.slice(0, 4).map(({ op, count }) => `${number(count)} ${op}`);
  return named.join(", ") + (ops.length > named.length ? ` and ${count(ops.length - named.length, "other op")}` : "");
}

/** A node with the layer to blame. @param {Context} context @param {NodeVerdict} node */
const blameRow = (context, node) =>
  nodeRow(node, context.select, node.origins[0]?.module || node.origins[0]?.name || node.name);

/**
 * The examples, and a button for the other nodes that pass the test.
 * @param {Context} context @param {NodeVerdict[]} examples @param {number} total
 * @param {(node: NodeVerdict) => boolean} test
 */
function nodeList(context, examples, total, test) {
  const shown = new Set(examples.map(address));
  const load = async (/** @type {string} */ token) => {
    const { nodes, nextPageToken } = await checkSupport(context, { pageToken: token });
    const found = nodes.filter((node) => test(node) && !node.neverRuns && !shown.has(address(node)));
    for (const node of found) shown.add(address(node));
    return {
      rows: found.map((node) => blameRow(context, node)),
      nextPageToken: shown.size < total ? nextPageToken : "",
    };
  };
  const more = total > examples.length && expander(`and ${number(total - examples.length)} more`, () => paged(load));
  return [...examples.map((node) => blameRow(context, node)), more];
}

/** @param {SupportSummary} summary */
function takenText({ outcome, supportedCount, unsupportedCount, unknownCount, macsShare, partitionCount, fallbacks }) {
  const total = supportedCount + unsupportedCount + unknownCount;
  return [
    `It takes ${number(supportedCount)} of ${count(total, "node")}`,
    // Rounded down, so that 100% means all.
    macsShare !== undefined && supportedCount < total && ` and ${Math.floor(100 * macsShare)}% of the MACs`,
    partitionCount && `, in ${count(partitionCount, "partition")}`,
    outcome === "OUTCOME_FALLS_BACK" && fallbacks[0] && `; the rest falls back to ${fallbacks[0]}`,
    ".",
  ]
    .filter(Boolean)
    .join("");
}

/** @param {SupportSummary} summary */
function outcomeCard(summary) {
  const { tone, model } = OUTCOMES[summary.outcome];
  const signatures = summary.signatures.length > 1 ? summary.signatures : [];
  const mayFail =
    summary.outcome === "OUTCOME_WRONG_RESULTS" &&
    [...summary.causes, ...summary.modelReasons].some(({ effect }) => effect === "OUTCOME_UNKNOWN");
  return h(
    `div.card.${tone}`,
    h("div.verdict.large", mayFail ? `${model}, or does not run` : model),
    h("div.faint.small", `on ${summary.describes || "this backend"}`),
    ["OUTCOME_RUNS", "OUTCOME_FALLS_BACK"].includes(summary.outcome) && h("p", takenText(summary)),
    summary.neverRunCount > 0 &&
      h("p.faint.small", `Not counted: ${count(summary.neverRunCount, "node")} in graphs that never run.`),
    some(signatures, ({ name, outcome }) => pair(name, OUTCOMES[outcome].model)),
    summary.modelReasons.map((reason) => h("p.small", `${OUTCOMES[reason.effect].effect}: ${reason.message}`)),
  );
}

/** @param {SupportSummary} summary */
function tally(summary) {
  const parts = Object.entries({
    VERDICT_SUPPORTED: summary.supportedCount,
    VERDICT_UNSUPPORTED: summary.unsupportedCount,
    VERDICT_UNKNOWN: summary.unknownCount,
  }).filter(([, nodes]) => nodes > 0);
  const bars = parts.map(([verdict, nodes]) => {
    const bar = h(`div.${VERDICTS[verdict].tone}`);
    bar.style.flexGrow = String(nodes);
    return bar;
  });
  const rows = parts.map(([verdict, nodes]) => {
    const { tone, mark, word } = VERDICTS[verdict];
    return pair(h(`span.verdict.${tone}`, `${mark} ${word}`), count(nodes, "node"));
  });
  return [h("div.meter", bars), ...rows];
}

/** @param {Context} context @param {SupportSummary} summary @param {Mend} mend */
function mendItem(context, { partitionCount = 0 }, mend) {
  const macs = Number(mend.macsGained) > 0 ? ` and ${number(mend.macsGained ?? 0)} MACs` : "";
  const left =
    mend.partitionsSaved > 0 ? `, and leave ${count(partitionCount - mend.partitionsSaved, "partition")}` : "";
  const gain = ` would move ${count(mend.nodesGained, "node")}${macs} to the backend${left}.`;
  return h(
    "div.item",
    h("p", "Mending ", h("b", opsText(mend.ops)), gain),
    h("div.mono.faint", mend.rules.join(", ")),
    mend.examples.map((node) => blameRow(context, node)),
  );
}

/** @param {Context} context @param {Cause} cause */
function causeCard(context, { verdict, effect, rule, ops, examples, nodeCount }) {
  const { tone, mark } = VERDICTS[verdict];
  return h(
    `div.card.${tone}`,
    h("div.verdict", `${mark} ${OUTCOMES[effect].effect}: ${opsText(ops)}`),
    h("p.small", rule.says),
    rule.hint && h("p.small.faint", rule.hint),
    h("div.mono.faint", rule.id),
    nodeList(context, examples, nodeCount, (node) => node.reasons.some((reason) => reason.rule === rule.id)),
  );
}

/** @param {Context} context */
export async function conclusion(context) {
  const { summary } = await checkSupport(context, { omitNodes: true, pageSize: 1 });
  // Once a node stops the model, how it would be split is beside the point.
  const fails = summary.causes[0]?.effect === "OUTCOME_FAILS";
  const causes = summary.causes.filter(({ effect }) => !fails || effect !== "OUTCOME_FALLS_BACK");
  const mends = summary.mends.slice(0, MOST_MENDS).map((mend) => mendItem(context, summary, mend));
  const splitters = nodeList(context, summary.splitters, summary.splitterCount, (node) => node.splitsPartitions);
  return [
    section("Outcome", [outcomeCard(summary), ...tally(summary)]),
    !fails && section("What to mend first", mends),
    !fails && section("Layers that split a partition", splitters),
    section(
      "Refusals",
      causes.map((cause) => causeCard(context, cause)),
    ),
  ];
}

/** @param {Context} context @param {string} id A node's. */
export async function verdictCard(context, id) {
  const [node] = (await checkSupport(context, { node: id })).nodes;
  const { tone, mark, word } = VERDICTS[node.verdict];
  return h(
    `div.card.${tone}`,
    pair(h("span.verdict", `${mark} ${word}`), context.place.backend),
    node.reasons.map((reason) =>
      h(
        "div.item",
        h("p", `${OUTCOMES[reason.effect].effect}: ${reason.message}`),
        reason.hint && h("p.faint", reason.hint),
        h("div.mono.faint", reason.rule),
      ),
    ),
    tone === "supported" && node.becomes.length > 0 && h("p.small", `Runs as ${node.becomes.join(", ")}`),
    node.splitsPartitions && h("p.small", "It splits a partition in two."),
    node.neverRuns && h("p.small", "Its graph never runs."),
    node.partition !== undefined && h("p.small.faint", `Partition ${node.partition}`),
  );
}
