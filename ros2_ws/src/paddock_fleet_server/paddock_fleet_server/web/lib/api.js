/** Talks to the server's HTTP API. */

const PATIENCE_MS = 15_000;
const UNREACHABLE = "The server cannot be reached.";

/** `status` is 0 if the server did not answer. `body` is its reply, with any `problems`. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {{ detail?: string, [more: string]: any }} body
   */
  constructor(status, body) {
    super(sentence(body.detail ?? `the server answered with status ${status}`));
    this.status = status;
    this.body = body;
  }
}

/** Sends "logged-out" when the server no longer knows this login. */
export const session = new EventTarget();

/** @type {{ done: Promise<unknown>, over: boolean }} The last request that replaced the login. */
let renewal = { done: Promise.resolve(), over: true };

/**
 * For a request that ends the login and brings a new one. What is refused meanwhile goes again.
 * @param {string} path
 * @param {unknown} body
 */
export function renewLogin(path, body) {
  const reply = request("POST", path, { body, once: true });
  const mine = { done: Promise.allSettled([reply]), over: false };
  mine.done.then(() => {
    mine.over = true;
  });
  renewal = mine;
  return reply;
}

/**
 * @typedef {Record<string, string | number | boolean | null | undefined>} Query
 * @typedef {object} Options
 * @property {unknown} [body] Sent as JSON; a Blob or a File is sent as it is.
 * @property {Query} [query] Empty values are left out.
 * @property {AbortSignal} [signal]
 * @property {string} [token] In place of the login's cookie.
 * @property {number} [patienceMs]
 * @property {AbortSignal} [hangUp] Closes the connection, for a route that then gives up its work.
 * @property {boolean} [once] It is not sent again with a renewed login.
 */

/**
 * The reply's JSON, or null if it has no body.
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function request(method, path, options = {}) {
  const { body, query, signal, token, patienceMs = PATIENCE_MS } = options;
  const headers = new Headers({ "X-Paddock-Console": "1" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const raw = body === undefined || body instanceof Blob;
  if (!raw) headers.set("Content-Type", "application/json");
  const timeout = AbortSignal.timeout(patienceMs);
  const settled = renewal.over && renewal;
  let reply, text;
  try {
    reply = await fetch(address(path, query), {
      method,
      headers,
      body: raw ? body : JSON.stringify(body),
      signal: options.hangUp ? AbortSignal.any([timeout, options.hangUp]) : timeout,
    });
    text = await reply.text();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0, { detail: UNREACHABLE });
  }
  signal?.throwIfAborted();
  const json = reply.headers.get("Content-Type")?.includes("json")
    ? JSON.parse(text || "null")
    : null;
  if (reply.ok) return json;
  if (reply.status === 401 && !token) {
    if (settled !== renewal && !options.once) {
      await renewal.done;
      return request(method, path, { ...options, once: true });
    }
    session.dispatchEvent(new Event("logged-out"));
  }
  throw new ApiError(reply.status, json ?? {});
}

/** @type {(path: string, options?: Options) => Promise<any>} */
export const get = (path, options) => request("GET", path, options);

/** @type {(path: string, body?: unknown, options?: Options) => Promise<any>} */
export const post = (path, body, options) => request("POST", path, { ...options, body });

/**
 * The items of every page of a list, or at least `most` of them.
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any[]>}
 */
export async function getAll(path, options = {}, most = Infinity) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...options, query: { ...options.query, limit: 1000, cursor } });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && items.length < most);
  return items;
}

/**
 * @param {string} path
 * @param {Query} [query]
 */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `${path}?${search}` : path;
}

/**
 * Runs `job` now, and again `periodMs` after each run ends, until the signal.
 * @param {number} periodMs
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} job
 * @param {(error: ApiError) => void} [failed]
 */
export async function poll(periodMs, signal, job, failed) {
  while (!signal.aborted) {
    try {
      await job();
    } catch (error) {
      if (error instanceof ApiError) failed?.(error);
      else if (!signal.aborted) throw error;
    }
    await pause(periodMs);
  }
}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** @param {string} words */
export function sentence(words) {
  // A first word with a digit, a dash or a dot in it is somebody's name, and keeps its case.
  const text = words.replace(/^[a-z](?=[a-z']* )/, (letter) => letter.toUpperCase());
  return /[.?!]$/.test(text) ? text : `${text}.`;
}
