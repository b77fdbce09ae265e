// The parts of the oplens.v1 API that the page uses, as protobuf JSON. A 64-bit number arrives as a string.

/**
 * @typedef {{graph: number, index: number, op: string, name: string}} NodeRef
 * @typedef {{name: string, value: string}} Field
 * @typedef {{figure: string, node: string, op: string, reason: string, remedy: string}} CostGap
 * @typedef {{parameters?: string, constantBytes?: string, macs?: string, macsFormula?: string, macsAtLeast?: string,
 *   parametersAtLeast?: string, assumedShapes?: string, gaps?: CostGap[]}} Cost
 * @typedef {{name: string, type: string, label: string, producer: string, quantization?: {text: string},
 *   constant?: {storedBytes: string}}} Value
 * @typedef {{name: string, evidence: string, module: string, moduleClass: string, file: string, line: number,
 *   node?: NodeRef}} Origin
 * @typedef {NodeRef & {inputs: Value[], outputs: Value[], attributes: Field[], comments: string[], cost?: Cost}} GraphNode
 * @typedef {{rule: string, message: string, hint: string, effect: string}} Reason
 * @typedef {NodeRef & {verdict: string, reasons: Reason[], becomes: string[], partition?: number}} NodeVerdict
 * @typedef {{op: string, count: number}} OpCount
 * @typedef {{rule: {id: string, says: string}, verdict: string, effect: string, nodeCount: number,
 *   examples: NodeVerdict[]}} Cause
 * @typedef {{supportedCount: number, unsupportedCount: number, unknownCount: number,
 *   partitionCount?: number, causes: Cause[], outcome: string, describes: string, modelReasons: Reason[],
 *   signatures: {name: string, outcome: string}[]}} SupportSummary
 * @typedef {{kind: string, says: string, count: number, examples: {message: string, node: string}[]}} FaultGroup
 * @typedef {{format: string, producer: string, fileBytes: string, nodeCount: number, graphCount: number,
 *   inputs: Value[], outputs: Value[], opCounts: OpCount[], warnings: string[], faults: FaultGroup[], cost?: Cost}} Model
 * @typedef {{nodeCount: number, cost?: Cost, unsupportedCount: number, unknownCount: number}} Totals
 * @typedef {{id: string, kind: string, label: string, name: string, op: string, type: string, outside: boolean,
 *   totals: Totals}} Member
 * @typedef {{min?: number, max?: number, mean?: number, zeroCount: string, nanCount: string, infinityCount: string,
 *   histogram: string[]}} Statistics
 * @typedef {{elementCount: string, dequantized: boolean, statistics?: Statistics, values: (number | string)[],
 *   exactValues: string[], undecoded: string}} Tensor
 * @typedef {{source: string, target: string, kind: string}} Edge
 */

/**
 * @typedef {object} Replies
 * @property {{nodes: NodeVerdict[], summary: SupportSummary, nextPageToken: string}} CheckSupport
 * @property {{chunks: string[], nextPageToken: string, truncated: boolean}} ExportModel
 * @property {Model} GetModel
 * @property {GraphNode} GetNode
 * @property {Tensor} GetTensor
 * @property {{consumers: NodeRef[], nextPageToken: string}} GetValue
 * @property {{backends: {name: string, formats: string[]}[]}} ListBackends
 * @property {{nodes: NodeRef[], nextPageToken: string}} ListNodes
 * @property {{nodes: (NodeRef & {origins: Origin[]})[], nextPageToken: string}} ListOrigins
 * @property {{members: Member[], edges: Edge[], path: Member[]}} ListScope
 */

/** @param {string} url @param {RequestInit} [options] */
async function fetchJson(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("oplens view has stopped; start it again and open the new address.");
  });
  const body = await response.json().catch(() => ({ message: response.statusText }));
  if (!response.ok) throw new Error(body.message);
  return body;
}

/**
 * Calls the service. The CLI fills in the model, its sources and its shapes.
 * @template {keyof Replies} Method
 * @param {Method} method @param {object} [request] @returns {Promise<Replies[Method]>}
 */
export function call(method, request = {}) {
  const headers = { "Content-Type": "application/json" };
  return fetchJson(`rpc/${method}`, { method: "POST", headers, body: JSON.stringify(request) });
}

/**
 * What is being viewed. Given a revision, it waits a while for the file to change.
 * @param {string} after @returns {Promise<{revision: string, path: string, backend: string, problem: string}>}
 */
export function fileState(after) {
  return fetchJson(`state?after=${after}`);
}

/** @param {object} request */
export async function drawing(request) {
  let text = "";
  for (let pageToken = ""; ;) {
    const page = await call("ExportModel", { ...request, format: "PICTURE_FORMAT_SVG", pageSize: 10000, pageToken });
    text += page.chunks.join("");
    pageToken = page.nextPageToken;
    if (!pageToken) return { text, truncated: page.truncated };
  }
}

/** @param {NodeRef} node */
export const address = (node) => `${node.graph}:${node.index}`;

/** @param {string} id A member's. */
export const isNode = (id) => id.includes(":");

/**
 * For work whose answers may arrive out of order. Each call starts a turn, and returns a test of whether that turn is
 * still the latest.
 */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
