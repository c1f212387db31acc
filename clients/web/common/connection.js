// Whether the daemon is answering. Its health is asked for only while that is in doubt.

import { say } from "./messages.js";

/** A call that has been silent for this long casts doubt. */
const DOUBT_MS = 1500;
const PROBE_TIMEOUT_MS = 3000;
const PROBE_PAUSE_MS = 1000;

let heardAt = 0;
let waitingCalls = 0;
let lost = false;
let watching = false;
/** @type {(() => void)[]} */
const listeners = [];

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {() => void} listener runs each time that the daemon answers again after a loss */
export const onReconnect = (listener) => listeners.push(listener);

/** Bytes have moved, so a slow link is not taken for a dead one. */
export const noteTraffic = () => void (heardAt = performance.now());

export function noteLoss() {
  if (!lost) say("connection", "The daemon is not answering. Your work is kept here.", "error");
  lost = true;
  watch();
}

async function probe() {
  const askedAt = performance.now();
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const reply = await fetch("healthz", { signal, cache: "no-store" }).catch(() => null);
  if (!reply?.ok) return void (heardAt < askedAt && noteLoss());
  noteTraffic();
  if (!lost) return;
  lost = false;
  say("connection", "");
  for (const listener of listeners) listener();
}

async function watch() {
  if (watching) return;
  watching = true;
  while (lost || waitingCalls > 0) {
    await sleep(PROBE_PAUSE_MS);
    if (lost || (waitingCalls > 0 && performance.now() - heardAt > DOUBT_MS)) await probe();
  }
  watching = false;
}

/**
 * Keeps an eye on the daemon until the call ends.
 * @template T
 * @param {Promise<T>} call
 */
export function watched(call) {
  if (waitingCalls++ === 0) noteTraffic();
  watch();
  return call.finally(() => waitingCalls--);
}
