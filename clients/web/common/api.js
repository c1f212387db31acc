// Calls to the daemon. Paths are relative, so that the page works behind a proxy's prefix.

import { noteLoss, noteTraffic, watched } from "./connection.js";
import { ask, byId, find } from "./dom.js";
import { Refusal, Unreachable, explain, needsToken } from "./errors.js";

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"queued" | "running" | "done" | "failed" | "cancelled"} status
 * @property {string | null} name
 * @property {string | null} vehicle
 * @property {string} created_at
 * @property {string | null} captured_at
 * @property {{name?: unknown} | null} metadata
 * @property {number | null} uncertainty
 * @property {string[] | null} classes_present
 * @property {{approved: boolean} | null} corrections
 * @property {string | null} [reason] why it is early in the review order
 * @property {number | null} [distance] from the frame that the list is ordered by
 * @property {{status: number, code: string, detail: string} | null} error
 *
 * @typedef {object} Call
 * @property {string} [method]
 * @property {FormData | Blob | string} [body] a string is JSON
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {(share: number) => void} [onSent] told how much of the body has gone
 */

const TOKEN_KEY = "stereomrf-token";
/** A call is given up when no byte has moved for this long, however long it has run. */
const SILENCE_MS = 60_000;
const JOB_WAIT_S = 20;
/** What a reverse proxy answers when the daemon behind it does not. */
const GATEWAY_STATUSES = [502, 503, 504];

/** @type {Promise<boolean> | null} */
let asking = null;

/**
 * Whether the user gave a token. Calls that are refused together share one question.
 * @param {string} reason
 */
export function askForToken(reason) {
  if (asking) return asking;
  const input = find("#token-text", HTMLInputElement);
  byId("token-reason").textContent = reason;
  asking = ask("token").then((answer) => {
    if (answer) sessionStorage.setItem(TOKEN_KEY, input.value.trim());
    input.value = "";
    asking = null;
    return Boolean(answer);
  });
  return asking;
}

/**
 * Gives the status 0 where no answer came. Unlike fetch, XMLHttpRequest tells how an upload goes.
 * @param {string} path
 * @param {Call} request
 * @param {string | null} token
 * @returns {Promise<{status: number, response: Blob}>}
 */
function exchange(path, { method = "GET", body, headers = {}, signal, onSent }, token) {
  const http = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
  http.open(method, path);
  for (const [name, value] of Object.entries(headers)) http.setRequestHeader(name, value);
  http.setRequestHeader("Cache-Control", "no-cache");
  if (token) http.setRequestHeader("Authorization", `Bearer ${token}`);
  if (typeof body === "string") http.setRequestHeader("Content-Type", "application/json");

  const abort = () => http.abort();
  let timer = setTimeout(abort, SILENCE_MS);
  http.onprogress = http.upload.onprogress = ({ target, loaded, total }) => {
    noteTraffic();
    clearTimeout(timer);
    timer = setTimeout(abort, SILENCE_MS);
    if (target === http.upload) onSent?.(loaded / total);
  };
  signal?.addEventListener("abort", abort);
  return new Promise((resolve) => {
    http.onloadend = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      resolve(http);
    };
    http.send(body);
  });
}

/**
 * @param {number} status
 * @param {Blob | null} body
 */
async function failure(status, body) {
  /** @type {{code?: string, detail?: string}} */
  const { code, detail } = await new Response(body).json().catch(() => ({}));
  if (code && detail) return new Refusal(status, code, detail);
  if (status && !GATEWAY_STATUSES.includes(status))
    return new Refusal(status, "", `The server answered with status ${status}`);
  noteLoss();
  return new Unreachable();
}

/**
 * Asks for a token where the present one will not do, and then calls again.
 * @param {string} path
 * @param {Call} request
 * @returns {Promise<Blob>}
 */
export async function call(path, request = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  request.signal?.throwIfAborted();
  const { status, response } = await watched(exchange(path, request, token));
  request.signal?.throwIfAborted();
  if (status >= 200 && status < 300) return response;
  const error = await failure(status, response);
  if (!needsToken(error)) throw error;
  if (token === sessionStorage.getItem(TOKEN_KEY) && !(await askForToken(explain(error))))
    throw error;
  return call(path, request);
}

/**
 * @param {Parameters<typeof call>} request
 * @returns {Promise<any>}
 */
export const callJson = async (...request) => JSON.parse(await (await call(...request)).text());

/** @param {string} id */
export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

/**
 * Waits until a job is done, has failed or is cancelled.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Job>}
 */
export async function finishedJob(id, signal) {
  for (;;) {
    /** @type {Job} */
    const job = await callJson(`${jobPath(id)}?wait=${JOB_WAIT_S}`, { signal });
    if (job.status !== "queued" && job.status !== "running") return job;
  }
}

/**
 * Throws the reason why a finished job has no result.
 * @param {Job} job
 */
export function requireResult({ status, error }) {
  if (error) throw new Refusal(error.status, error.code, error.detail);
  if (status !== "done") throw new Error("This job was cancelled.");
}

/** @param {Job} job */
export const hasLabels = (job) => Boolean(job.classes_present ?? job.corrections);

/** @param {Job} job */
export function jobName(job) {
  const name = job.metadata?.name;
  return typeof name === "string" && name ? name : (job.name ?? job.id.slice(0, 6));
}
