// Calls to the daemon. Paths are relative, so that the page works behind a proxy's prefix.

import { ask, byId, find } from "./dom.js";

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"queued" | "running" | "done" | "failed" | "cancelled"} status
 * @property {string | null} vehicle
 * @property {string} created_at
 * @property {string | null} captured_at
 * @property {{name?: unknown} | null} metadata
 * @property {number | null} uncertainty
 * @property {{approved: boolean} | null} corrections
 * @property {{detail: string} | null} error
 */

const TOKEN_KEY = "stereomrf-token";

/** A refusal, in the daemon's own words. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} code
   * @param {string} detail
   */
  constructor(status, code, detail) {
    super(detail);
    this.status = status;
    this.code = code;
  }
}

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

/** @param {Response} reply */
async function refusal(reply) {
  const problem = await reply.json().catch(() => ({}));
  const detail = problem.detail ?? `The server answered ${reply.status} ${reply.statusText}.`;
  return new Refusal(reply.status, problem.code ?? "", detail);
}

/**
 * @param {string} path
 * @param {{method?: string, body?: FormData | string, headers?: Record<string, string>}} request
 * @returns {Promise<Response>}
 */
export async function call(path, request = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = new Headers(request.headers);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (typeof request.body === "string") headers.set("Content-Type", "application/json");
  const reply = await fetch(path, { ...request, headers, cache: "no-store" }).catch(() => {
    throw new Error("The daemon cannot be reached. Check that it is running, then try again.");
  });
  if (reply.ok) return reply;
  const refused = await refusal(reply);
  if (reply.status !== 401) throw refused;
  const reason = token ? "That token was not accepted." : "This server needs a token.";
  const renewed = token !== sessionStorage.getItem(TOKEN_KEY) || (await askForToken(reason));
  if (!renewed) throw refused;
  return call(path, request);
}

/**
 * @param {Parameters<typeof call>} request
 * @returns {Promise<any>}
 */
export const callJson = async (...request) => (await call(...request)).json();

/** @param {string} id */
export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

/**
 * Waits for a job to be done, and throws the reason if it ends otherwise.
 * @param {string} id
 * @returns {Promise<Job>}
 */
export async function finishedJob(id) {
  for (;;) {
    /** @type {Job} */
    const job = await callJson(`${jobPath(id)}?wait=20`);
    if (job.status === "done") return job;
    if (job.status === "cancelled") throw new Error("This job was cancelled.");
    if (job.status === "failed") throw new Error(job.error?.detail ?? "This job failed.");
  }
}

/** @param {Job} job */
export function jobName(job) {
  const name = job.metadata?.name;
  return typeof name === "string" ? name : `${job.vehicle ?? "job"} ${job.id.slice(0, 6)}`;
}
