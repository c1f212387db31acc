// The one owner of what is open, what is unsaved and what is in flight.
//
// Every edit, save and change of frame passes through here, under three rules:
// - A frame is left only when its writes have ended and nothing in it is unsaved, or the user has
//   said to discard that. From then until the next one has loaded there is no frame to edit.
// - Writes run one at a time. Editing goes on meanwhile, and what it adds stays unsaved.
// - What a lost connection cut short is taken up again by resume().

import { call, finishedJob, jobPath, requireResult } from "../common/api.js";
import { ask, enable } from "../common/dom.js";
import { Unreachable, needsToken, sentence } from "../common/errors.js";
import { report, say, whileBusy } from "../common/messages.js";
import { loadReview } from "./review.js";

/**
 * @typedef {import("./corrections.js").Corrections} Corrections
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {import("./review.js").Review} Review
 * @typedef {(corrections: Corrections) => Promise<void>} Write
 *
 * @typedef {object} Frame a job from the moment that it is asked for until it is left
 * @property {string} id "" while no job is open
 * @property {AbortController} loading
 * @property {import("../common/api.js").Job} [job] once it has finished
 * @property {Review} [review] once it has loaded
 * @property {unknown} [failure] why it did not load
 * @property {number[][]} corners of the unfinished polygon
 * @property {Hint} [stroke] the stroke or box that is being dragged
 * @property {boolean} refining
 * @property {Promise<boolean>} [writing] the last write, until it ends
 * @property {Write} [interrupted] a write that failed for want of a connection or a token
 */

const LEAST_CORNERS = 3;

/**
 * @param {string} id
 * @returns {Frame}
 */
const frameFor = (id) => ({ id, loading: new AbortController(), corners: [], refining: false });

export class Session {
  #frame = frameFor("");
  /** Counts the wishes to go to another frame, so that the last one wins. */
  #wishes = 0;
  #changed;
  #style;

  /**
   * @param {() => void} changed called after every change
   * @param {() => Hint} style the class and spread that a polygon takes when it is closed
   */
  constructor(changed, style) {
    this.#changed = changed;
    this.#style = style;
  }

  /** @returns {Readonly<Frame>} */
  get frame() {
    return this.#frame;
  }

  get unsaved() {
    const { review, corners, stroke } = this.#frame;
    return Boolean(review?.corrections.unsaved || corners.length || stroke);
  }

  get canClosePolygon() {
    return this.#frame.corners.length >= LEAST_CORNERS;
  }

  /**
   * Goes to a job, or with "" to none. The user may choose to stay.
   * @param {string} id
   */
  async open(id) {
    const wish = ++this.#wishes;
    if (id === this.#frame.id && !this.#frame.failure) return;
    if (await this.#mayLeave(wish)) await this.#load(id);
  }

  /** @param {number} wish */
  async #mayLeave(wish) {
    const frame = this.#frame;
    for (;;) {
      while (frame.writing) await frame.writing;
      if (wish !== this.#wishes || !(await this.#settlePolygon())) return false;
      if (!this.unsaved) return wish === this.#wishes;
      const answer = await ask("unsaved");
      if (answer !== "save") return answer === "discard" && wish === this.#wishes;
      if (!(await this.save())) return false;
    }
  }

  /** @param {string} id */
  async #load(id) {
    this.#frame.loading.abort();
    const frame = (this.#frame = frameFor(id));
    for (const topic of /** @type {const} */ (["saving", "labels", "warnings"])) say(topic, "");
    this.#changed();
    if (!id) return;
    try {
      frame.job = await finishedJob(id, frame.loading.signal);
      requireResult(frame.job);
      frame.review = await loadReview(frame.job, frame.loading.signal);
    } catch (error) {
      frame.failure = error;
    }
    if (frame !== this.#frame) return;
    say("warnings", frame.review?.result.warnings.map(sentence).join(" ") ?? "");
    this.#changed();
  }

  /** Takes up what failed for want of a connection or a token. */
  async resume() {
    const frame = this.#frame;
    if (frame.failure) return this.#load(frame.id);
    if (frame.interrupted) await this.#write(frame.interrupted);
    await this.#refine();
  }

  /**
   * Runs a call that may change any job, such as an import, and then opens this one afresh. Gives
   * undefined where the user would rather stay with unsaved work.
   * @template T
   * @param {() => Promise<T>} change
   */
  async aroundChange(change) {
    const wish = ++this.#wishes;
    if (!(await this.#mayLeave(wish))) return undefined;
    const [id, seen] = [this.#frame.id, this.#frame.review?.corrections.hints];
    try {
      return await change();
    } finally {
      // A job that is queued again may take long, so this is not waited for.
      const untouched = wish === this.#wishes && seen === this.#frame.review?.corrections.hints;
      if (untouched && !this.#frame.corners.length) whileBusy(() => this.#load(id));
    }
  }

  /** Runs the open job again, after it failed or was cancelled. */
  async retry() {
    const frame = this.#frame;
    await call(`${jobPath(frame.id)}/retry`, { method: "POST" });
    if (frame === this.#frame) await this.#load(frame.id);
  }

  /** Deletes the open job, if the user agrees. */
  async remove() {
    const frame = this.#frame;
    if (!(await ask("confirm-delete"))) return;
    await call(jobPath(frame.id), { method: "DELETE" });
    if (frame === this.#frame) await this.#load("");
  }

  /** @param {Pick<Partial<Frame>, "corners" | "stroke">} unfinished */
  draft(unfinished) {
    if (this.#frame.review?.correctable) Object.assign(this.#frame, unfinished);
    this.#changed();
  }

  closePolygon() {
    const polygon = this.#frame.corners;
    if (!this.canClosePolygon) return;
    this.#frame.corners = [];
    this.edit((corrections) => corrections.add({ polygon, ...this.#style() }));
  }

  /** Asks what to do with an unfinished polygon. Gives false where the user wants to go on with it. */
  async #settlePolygon() {
    if (!this.#frame.corners.length) return true;
    enable({ "unfinished-close": this.canClosePolygon });
    const answer = await ask("unfinished");
    if (answer === "close") this.closePolygon();
    if (answer === "discard") this.draft({ corners: [] });
    return Boolean(answer);
  }

  /**
   * Runs an action that has no place for an unfinished polygon, unless the user keeps one.
   * @param {() => boolean | Promise<boolean>} action
   */
  async withoutPolygon(action) {
    const frame = this.#frame;
    if (frame.corners.length && !(await this.#settlePolygon())) return false;
    return frame === this.#frame && action();
  }

  /** @param {(corrections: Corrections) => void} change */
  edit(change) {
    const review = this.#frame.review;
    if (!review?.correctable) return;
    change(review.corrections);
    this.#changed();
    this.#refine();
  }

  /** Hints that are made while the daemon works share its next call. */
  async #refine() {
    const frame = this.#frame;
    const review = frame.review;
    if (!review || frame.refining) return;
    frame.refining = true;
    await whileBusy(async () => {
      while (frame === this.#frame && review.outdated) {
        const hints = review.corrections.hints;
        const error = await review.refine().catch((error) => error);
        if (frame !== this.#frame) return;
        if (error && hints === review.corrections.hints) return report("labels", error);
        this.#changed();
      }
      say("labels", "");
    });
    frame.refining = false;
  }

  /**
   * Gives whether the write succeeded, and otherwise shows why not.
   * @param {Write} write
   */
  async #write(write) {
    const frame = this.#frame;
    const [review, before] = [frame.review, frame.writing];
    if (!review?.correctable) return false;
    const writing = (frame.writing = (async () => {
      // What follows a failed write must not pass over it: it may have brought in others' changes.
      if ((await before) === false) return false;
      frame.interrupted = undefined;
      say("saving", "");
      try {
        await write(review.corrections);
        return true;
      } catch (error) {
        if (error instanceof Unreachable || needsToken(error)) frame.interrupted = write;
        report("saving", error);
        return false;
      }
    })());
    this.#changed();
    const written = await writing;
    if (frame.writing === writing) frame.writing = undefined;
    this.#changed();
    this.#refine();
    return written;
  }

  save() {
    return this.withoutPolygon(() => this.#write((corrections) => corrections.save()));
  }

  /** Approves the labels as they are at this moment, and no later edit. */
  approve() {
    return this.withoutPolygon(() => {
      const seen = this.#frame.review?.corrections.hints;
      return this.#write(async (corrections) => {
        await corrections.save();
        if (corrections.hints !== seen || this.unsaved)
          throw new Error("You edited the frame while it was being saved, so it is not approved.");
        await corrections.setApproval(true);
      });
    });
  }

  withdraw() {
    return this.#write((corrections) => corrections.setApproval(false));
  }

  /**
   * Approves, and goes on unless the user has edited or gone elsewhere meanwhile.
   * @param {() => Promise<string | undefined>} next finds the job to go on to
   */
  async approveAndGoOn(next) {
    const wish = ++this.#wishes;
    const staying = () => wish !== this.#wishes || this.unsaved;
    if (!(await this.approve()) || staying()) return;
    const id = await next();
    if (id && !staying()) await this.open(id);
  }
}
