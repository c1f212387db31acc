// A frame's hints as they are edited, with their history, and what the daemon has saved of them.

import { callJson } from "../common/api.js";
import { Refusal } from "../common/errors.js";
import { rebaseOnto, sameHints } from "./hints.js";

/**
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {{version: number, hints: Hint[], approved: boolean, saved_at: string | null}} Saved
 */

/** The status of a write that names an old version. */
const STALE = 412;

export class Corrections {
  /** @type {Hint[][]} */
  past = [];
  /** @type {Hint[][]} */
  future = [];
  /**
   * Lists that were sent with no reply so far. The daemon may hold any one of them.
   * @type {Hint[][]}
   */
  #unconfirmed = [];
  #path;

  /**
   * @param {string} path of the job
   * @param {Saved} saved
   */
  constructor(path, saved) {
    this.#path = path;
    this.saved = saved;
    this.hints = saved.hints;
  }

  get unsaved() {
    return this.#unconfirmed.length > 0 || !sameHints(this.hints, this.saved.hints);
  }

  /** @param {Hint[]} hints */
  edit(hints) {
    this.past.push(this.hints);
    this.future = [];
    this.hints = hints;
  }

  /**
   * The same hint twice running would add nothing but a step to undo.
   * @param {Hint} hint
   */
  add(hint) {
    if (!sameHints(this.hints.slice(-1), [hint])) this.edit([...this.hints, hint]);
  }

  /** @param {"undo" | "redo"} direction */
  travel(direction) {
    const [from, to] = direction === "undo" ? [this.past, this.future] : [this.future, this.past];
    const hints = from.pop();
    if (!hints) return;
    to.push(this.hints);
    this.hints = hints;
  }

  /** Saves the hints as they are now. The caller runs one write at a time. */
  async save() {
    if (!this.unsaved) return;
    const hints = this.hints;
    this.#unconfirmed.push(hints);
    try {
      while (!(await this.#write("PUT", "corrections", JSON.stringify({ hints })))) {
        if (sameHints(hints, this.saved.hints)) return;
        this.#unconfirmed.push(hints);
      }
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) this.#unconfirmed.pop();
      throw error;
    }
  }

  /** @param {boolean} approved */
  async setApproval(approved) {
    while (!(await this.#write(approved ? "PUT" : "DELETE", "approval")));
  }

  /**
   * Gives false where an earlier save of ours turns out to have arrived, so that this write named
   * an old version. Where someone else has saved, it takes in their changes and throws.
   * @param {string} method
   * @param {string} what
   * @param {string} [body]
   */
  async #write(method, what, body) {
    const headers = { "If-Match": `"${this.saved.version}"` };
    try {
      this.saved = await callJson(`${this.#path}/${what}`, { method, body, headers });
      // An approval that names the old version shows, too, that no lost save has arrived.
      this.#unconfirmed = [];
      return true;
    } catch (error) {
      if (!(error instanceof Refusal && error.status === STALE)) throw error;
    }
    /** @type {Saved} */
    const newer = await callJson(`${this.#path}/corrections`);
    const [base, sent] = [this.saved, this.#unconfirmed];
    this.saved = newer;
    this.#unconfirmed = [];
    const isOurs = sent.some((hints) => sameHints(hints, newer.hints));
    if (isOurs && newer.version === base.version + 1) return false;
    if (!newer.saved_at) {
      throw new Error(
        "Another model has labelled this frame since you opened it. Look it over, then save or approve again.",
      );
    }

    // The history moves too, so that undo takes back our steps and never theirs.
    const rebase = rebaseOnto(base.hints, sent, newer.hints);
    this.past = this.past.map(rebase);
    this.future = this.future.map(rebase);
    this.hints = rebase(this.hints);
    throw new Error(
      "This frame was saved from another tab or by someone else. You now see their changes " +
        "together with yours. Look them over, then save or approve again.",
    );
  }
}
