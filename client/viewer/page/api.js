// Calls the service.

/** @import {FileState, NodeRef, Replies} from "./messages.js" */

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
 * @param {string} after @returns {Promise<FileState>}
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
