// What changed since the baseline, as `oplens diff` says it.

import { address, call } from "./api.js";
import { button, h, pair, section, some } from "./dom.js";
import { count, lastWord } from "./words.js";

/** @import {Change, DiffSummary, Model, NodeDifference, NodeRef} from "./messages.js" */
/** @import {Context} from "./place.js" */

const GROUPS = { GROUP_STRUCTURE: "Structure", GROUP_QUANTIZATION: "Quantization", GROUP_WEIGHTS: "Only weights" };

/** One for each export. @type {WeakMap<Model, Promise<{summary: DiffSummary, nodes: NodeDifference[]}>>} */
const diffs = new WeakMap();

async function loadDiff() {
  const request = { pageSize: 10000 };
  const first = await call("DiffModels", request);
  for (let page = first; page.nextPageToken;) {
    page = await call("DiffModels", { ...request, pageToken: page.nextPageToken });
    first.nodes.push(...page.nodes);
  }
  return first;
}

/** @param {Model} model */
function diffOf(model) {
  const diff = diffs.get(model) ?? loadDiff();
  diffs.set(model, diff);
  return diff;
}

/** @param {Change} change */
const changeItem = ({ aspect, subject, oldValue, newValue, note }) =>
  h(
    "div.item",
    pair(subject, lastWord(aspect)),
    oldValue !== newValue && h("div.mono", h("del", oldValue || "none"), " → ", h("ins", newValue || "none")),
    note && h("div.faint.small", note),
  );

/** @param {Context} context @param {NodeRef} node @param {string} form */
const show = ({ go }, node, form) => go({ select: address(node), colors: "changes", form });

/** A removed node is shown in the baseline's graph. @param {Context} context @param {NodeDifference} difference */
function differenceRow(context, { kind, oldNode, newNode }) {
  const node = /** @type {NodeRef} */ (newNode ?? oldNode);
  return button(
    ".row",
    () => show(context, node, newNode ? "" : "baseline"),
    pair(h("b", node.op), h(`span.verdict.${lastWord(kind)}`, lastWord(kind))),
    h("div.faint.small.clip", node.name),
  );
}

/** @param {Context} context */
export async function differences(context) {
  const { summary, nodes } = await diffOf(context.model);
  const counts = Object.entries({
    added: summary.addedCount,
    removed: summary.removedCount,
    changed: summary.changedCount,
  });
  const totals = counts.map(
    ([word, total]) => total > 0 && pair(h(`span.verdict.${word}`, word), count(total, "node")),
  );
  const headline = h("div.large", summary.different ? "The models differ" : "No differences");
  const warnings = some(summary.warnings, (warning) => h("div.card.unknown", warning));
  const groups = Object.entries(GROUPS).map(([group, title]) => {
    const members = nodes.filter((node) => node.group === group);
    return section(
      title,
      some(members, (node) => differenceRow(context, node)),
    );
  });
  return [
    section("Changes", [headline, h("p.faint.small", `against ${context.file.baseline}`), ...totals, ...warnings]),
    section("The model as a whole", some(summary.changes, changeItem, 10)),
    ...groups,
  ];
}

/** Nothing, if the node is the same in both models. @param {Context} context @param {string} id */
export async function differenceCard(context, id) {
  const isOld = context.place.form === "baseline";
  const { nodes } = await diffOf(context.model);
  const found = nodes.find(({ oldNode, newNode }) => {
    const node = isOld ? oldNode : newNode;
    return node && address(node) === id;
  });
  if (!found) return false;
  const other = isOld ? found.newNode : found.oldNode;
  const label = isOld ? "Show in the new model" : "Show in the baseline";
  return h(
    `div.card.${lastWord(found.kind)}`,
    h("div.verdict", lastWord(found.kind)),
    some(found.changes, changeItem),
    other && button(".text.small", () => show(context, other, isOld ? "" : "baseline"), label),
  );
}
