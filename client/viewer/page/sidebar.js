// The left column: the model or a backend's verdicts at a glance, or what a search found.

import { address, call, isNode } from "./api.js";
import { OUTCOMES, VERDICTS, button, count, fill, h, messageOf, nodeRow, number, pair, section } from "./dom.js";

/** @import {Cause, Model, NodeRef, SupportSummary} from "./api.js" */
/** @typedef {(id: string) => void} Select */

const MOST_ROWS = 100;

/** @param {SupportSummary} summary */
function conclusion(summary) {
  const { tone, model } = OUTCOMES[summary.outcome];
  const signatures = summary.signatures.length > 1 ? summary.signatures : [];
  const card = h(
    `div.card.${tone}`,
    pair(h("span.verdict", model), summary.describes),
    signatures.map(({ name, outcome }) => pair(name, OUTCOMES[outcome].model)),
    summary.modelReasons.map((reason) => h("p.small", `${OUTCOMES[reason.effect].effect}: ${reason.message}`)),
  );
  return section("Outcome", [card]);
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
  const partitions = summary.partitionCount !== undefined && pair("Partitions", number(summary.partitionCount));
  return section("Verdicts", [h("div.meter", bars), ...rows, partitions]);
}

/**
 * A button that replaces a cause's examples with its nodes, and then adds more of them.
 * @param {Cause} cause @param {string} backend @param {HTMLElement} list @param {Select} select
 */
function moreButton(cause, backend, list, select) {
  let pageToken = "";
  const more = button(".text.small", () => load().catch((error) => fill(more, messageOf(error))), "Show more");
  const load = async () => {
    more.toggleAttribute("disabled", true);
    const rows = pageToken ? [...list.children] : [];
    const wanted = Math.min(cause.nodeCount, rows.length + MOST_ROWS);
    do {
      const page = await call("CheckSupport", { backend, pageToken });
      const failing = page.nodes.filter((node) => node.reasons.some((reason) => reason.rule === cause.rule.id));
      rows.push(...failing.map((node) => nodeRow(node, select)));
      pageToken = page.nextPageToken;
    } while (pageToken && rows.length < wanted);
    fill(list, rows);
    more.toggleAttribute("disabled", false);
    more.hidden = !pageToken || rows.length >= cause.nodeCount;
  };
  return more;
}

/** @param {Cause} cause @param {string} backend @param {Select} select */
function causeCard(cause, backend, select) {
  const { tone, mark } = VERDICTS[cause.verdict];
  const list = h(
    "div",
    cause.examples.map((node) => nodeRow(node, select)),
  );
  return h(
    `div.card.${tone}`,
    pair(h("span.verdict", `${mark} ${cause.rule.id}`), count(cause.nodeCount, "node")),
    h("p.small", `${OUTCOMES[cause.effect].effect}: ${cause.rule.says}`),
    list,
    cause.nodeCount > cause.examples.length && moreButton(cause, backend, list, select),
  );
}

/** @param {Model} model @param {string} backend @param {Select} select @param {(text: string) => void} search */
export async function summaryOf(model, backend, select, search) {
  const ops = model.opCounts.map(({ op, count }) => button(".row", () => search(op), pair(op, number(count))));
  if (!backend) return [section("Operators", ops)];
  const { summary } = await call("CheckSupport", { backend, omitNodes: true, pageSize: 1 });
  const causes = summary.causes.map((cause) => causeCard(cause, backend, select));
  return [conclusion(summary), tally(summary), section("Refusals", causes), section("Operators", ops)];
}

/**
 * Nodes by address, op, part of the name, or origin.
 * @param {string} text @param {Model} model @param {Select} select
 */
export async function resultsFor(text, model, select) {
  /** @type {{nodes: NodeRef[], nextPageToken: string}} */
  const none = { nodes: [], nextPageToken: "" };
  /** @param {object} filter */
  const list = (filter) => call("ListNodes", { filter, view: "NODE_VIEW_BASIC", pageSize: MOST_ROWS });
  const ops = model.opCounts.map(({ op }) => op).filter((op) => op.toLowerCase().includes(text.toLowerCase()));
  // An address or an origin that does not exist is an error to the service, and here only a miss.
  const pages = await Promise.all([
    isNode(text)
      ? call("GetNode", { node: text }).then(
          (node) => ({ ...none, nodes: [node] }),
          () => none,
        )
      : none,
    ops.length > 0 ? list({ ops: ops.includes(text) ? [text] : ops }) : none,
    list({ namePattern: `(?i)${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}` }),
    call("ListOrigins", { of: text, pageSize: MOST_ROWS }).catch(() => none),
  ]);
  const found = new Map(pages.flatMap((page) => page.nodes).map((node) => [address(node), node]));
  const title = `${pages.some((page) => page.nextPageToken) ? "First " : ""}${count(found.size, "node")}`;
  return [h("h3", title), ...[...found.values()].map((node) => nodeRow(node, select))];
}
