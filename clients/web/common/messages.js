// The messages over the picture. Each belongs to a topic, whose owner takes it away with its cause.

import { byId, make } from "./dom.js";
import { Unreachable, explain } from "./errors.js";

/**
 * "action" is about the last thing that the user asked for, and lasts until the next.
 * @typedef {"connection" | "action" | "saving" | "labels" | "warnings"} Topic
 */

/** @type {Map<Topic, HTMLElement>} */
const shown = new Map();

/**
 * Replaces the topic's message. An empty text only removes it.
 * @param {Topic} topic
 * @param {string} text
 * @param {"error" | "note"} kind
 */
export function say(topic, text, kind = "note") {
  shown.get(topic)?.remove();
  if (!text) return;
  const dismiss = Object.assign(make("button", "", "×"), { ariaLabel: "Dismiss" });
  const message = make("div", kind, make("span", "", text), dismiss);
  dismiss.addEventListener("click", () => message.remove());
  byId("messages").append(message);
  shown.set(topic, message);
}

/**
 * A lost connection has a message of its own, which stays for as long as it is true.
 * @param {Topic} topic
 * @param {unknown} error
 */
export function report(topic, error) {
  say(topic, error instanceof Unreachable ? "" : explain(error), "error");
}

let running = 0;

/**
 * Marks the page as busy until the work ends.
 * @template T
 * @param {() => T | Promise<T>} work
 */
export async function whileBusy(work) {
  document.body.ariaBusy = String(++running > 0);
  try {
    return await work();
  } finally {
    document.body.ariaBusy = String(--running > 0);
  }
}

/**
 * Runs what the user asked for, and shows any failure.
 * @param {() => unknown} action
 */
export function attempt(action) {
  say("action", "");
  return whileBusy(action).catch((error) => report("action", error));
}

/**
 * Attempts an action whenever one of a group's buttons is pressed, with that button's value.
 * @param {string} id
 * @param {(value: string) => unknown} choose
 */
export function onChoice(id, choose) {
  byId(id).addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest("button");
    if (button) attempt(() => choose(button.value));
  });
}
