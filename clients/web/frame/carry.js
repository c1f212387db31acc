// Carrying the corrections of an earlier frame of the drive over to the open one.

import { callJson } from "../common/api.js";
import { find } from "../common/dom.js";
import { attempt, say } from "../common/messages.js";
import { sameHints } from "./hints.js";

/**
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {import("./review.js").Review} Review
 * @typedef {{from: string | null, follows: boolean, hints: Hint[]}} Carried
 */

/** @param {Carried} carried */
function whyNone({ from, follows }) {
  if (!from) return "None of the ten frames before this one has saved corrections.";
  if (!follows) return "This frame does not follow on from the last corrected one.";
  return "What was corrected before is not in view in this frame.";
}

export class Carrier {
  #session;
  /** @type {Review | undefined} */
  #seen;

  /** @param {import("./session.js").Session} session */
  constructor(session) {
    this.#session = session;
  }

  /** Adds them as one step to undo, before the frame's own hints, which therefore win. */
  async carry() {
    const { review, loading } = this.#session.frame;
    if (!review?.correctable) return;
    const path = `${review.path}/corrections/carried`;
    /** @type {Carried} */
    const carried = await callJson(path, { signal: loading.signal }).catch((error) => {
      if (!loading.signal.aborted) throw error;
    });
    if (review !== this.#session.frame.review) return;
    if (!carried.hints.length) return say("action", whyNone(carried));
    const own = review.corrections.hints;
    const fresh = carried.hints.filter((hint) => !own.some((had) => sameHints([had], [hint])));
    if (fresh.length) this.#session.edit((corrections) => corrections.edit([...fresh, ...own]));
  }

  /** Call after every change: if the box is ticked, carries into each untouched frame that opens. */
  follow() {
    const { review } = this.#session.frame;
    if (!review || review === this.#seen) return;
    this.#seen = review;
    const { version, approved } = review.corrections.saved;
    if (find("#keep-carrying", HTMLInputElement).checked && !version && !approved)
      attempt(() => this.carry());
  }
}
