// Calls the service.

/** @import {FileState, NodeRef, Replies} from "./messages.js" */

const SERVICE = "oplens.v1.InspectorService";
const TOKEN_KEY = "oplens-token";

/** A link to a server says what to show: ?model=NAME&backend=NAME&baseline=NAME&source=NAME. */
const link = new URLSearchParams(location.search);
const TAKES_SOURCES = ["CheckSupport", "ExportModel", "ListLayers", "ListOrigins"];
const TAKES_BASELINE = ["DiffModels", "ExportModel", "ListScope"];

/** What the link adds to a request. `oplens view` fills these in by itself. @param {string} method */
function fromLink(method) {
  if (!link.has("model") || method === "ListBackends") return {};
  return {
    model: link.get("model"),
    sources: TAKES_SOURCES.includes(method) ? link.getAll("source") : undefined,
    baseline: (TAKES_BASELINE.includes(method) && link.get("baseline")) || undefined,
  };
}

/** @param {string} url @param {RequestInit} [options] */
function reach(url, options) {
  return fetch(url, options).catch(() => {
    throw new Error("oplens has stopped; start it again and open the address that it prints.");
  });
}

/** Sends a request by the Connect protocol. @param {string} method @param {string} type @param {BodyInit} body */
async function post(method, type, body) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = { "Content-Type": type, ...(token ? { Authorization: `Bearer ${token}` } : {}) };
  const response = await reach(`${SERVICE}/${method}`, { method: "POST", headers, body });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({ message: response.statusText }))).message);
}

/**
 * Calls the service about the model that is being viewed.
 * @template {keyof Replies} Method
 * @param {Method} method @param {object} [request] @returns {Promise<Replies[Method]>}
 */
export async function call(method, request = {}) {
  return (await post(method, "application/json", JSON.stringify({ ...request, ...fromLink(method) }))).json();
}

/**
 * The messages of WatchModel. Each follows a byte of flags and four of length, and the last says why the stream ended.
 * @returns {AsyncGenerator<{version: string, problem: string, error?: {code: string, message: string}}>}
 */
async function* watch() {
  const request = new TextEncoder().encode(`\0\0\0\0\0${JSON.stringify(fromLink("WatchModel"))}`);
  new DataView(request.buffer).setUint32(1, request.length - 5);
  const reader = (await post("WatchModel", "application/connect+json", request)).body?.getReader();
  let bytes = new Uint8Array();
  for (let part; (part = await reader?.read().catch(() => undefined))?.value;) {
    bytes = Uint8Array.from([...bytes, ...part.value]);
    for (let end; bytes.length >= 5 && bytes.length >= (end = 5 + new DataView(bytes.buffer).getUint32(1));) {
      yield JSON.parse(new TextDecoder().decode(bytes.subarray(5, end)));
      bytes = bytes.slice(end);
    }
  }
}

/** @type {ReturnType<typeof watch> | undefined} */
let changes;

/** The model's next state, over as many streams as that takes. */
async function nextChange() {
  for (;;) {
    const { value: state } = await (changes ??= watch()).next();
    if (state?.version) return state;
    changes = undefined;
    if (state?.error?.code === "unauthenticated") {
      const token = prompt(`${state.error.message}. Your token:`)?.trim();
      if (!token) throw new Error(state.error.message);
      sessionStorage.setItem(TOKEN_KEY, token);
    } else if (state?.error && state.error.code !== "unavailable") {
      throw new Error(state.error.message);
    } else {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

/**
 * What is being viewed. Given a revision, it waits for the file to change.
 * @param {string} after @returns {Promise<FileState>}
 */
export async function fileState(after) {
  const linked = { path: link.get("model"), backend: link.get("backend") ?? "", baseline: link.get("baseline") ?? "" };
  const subject = async () => ({ ...linked, trace: "", ...(await (await reach("subject")).json()) });
  if (!after && !(await subject()).path) throw new Error("Name a model in the address, as in /?model=detector/main");
  for (;;) {
    const { version, problem } = await nextChange();
    if (version !== after) return { ...(await subject()), revision: version, problem };
  }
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
