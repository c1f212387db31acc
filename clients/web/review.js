// One job under review: its maps, its hints with their history, and what has been saved.

import { Refusal, call, callJson, finishedJob, jobPath } from "./api.js";
import { decodeMap } from "./png.js";

/**
 * @typedef {object} Hint
 * @property {string} [class]
 * @property {string} [not]
 * @property {number} [x]
 * @property {number} [y]
 * @property {number[][]} [points]
 * @property {number[][]} [polygon]
 * @property {number[]} [box]
 * @property {number[]} [object]
 * @property {number} [radius]
 * @property {boolean} [spread]
 *
 * @typedef {{version: number, hints: Hint[], approved: boolean}} Corrections
 * @typedef {{labels: Uint16Array, segments: Uint16Array, beliefs: number[][]}} Labelling
 * @typedef {{data: string}} Encoded
 *
 * @typedef {object} Result
 * @property {number} width
 * @property {number} height
 * @property {{name: string, version: string}} model
 * @property {{fx: number, baseline_m: number, doffs: number} | null} [camera]
 * @property {string[]} classes
 * @property {string[]} colors as "#rrggbb"
 * @property {Encoded} labels
 * @property {Encoded} segments
 * @property {Encoded & {scale: number}} disparity
 * @property {number[][]} beliefs
 * @property {string[]} warnings
 */

const LABEL_OUTPUTS = "labels,segments,beliefs";

/**
 * @param {Result} result
 * @returns {Promise<Labelling>}
 */
async function decodeLabelling({ labels, segments, beliefs }) {
  const maps = await Promise.all([decodeMap(labels.data), decodeMap(segments.data)]);
  return { labels: maps[0], segments: maps[1], beliefs };
}

/** @param {string} id */
export async function loadReview(id) {
  const job = await finishedJob(id);
  const path = jobPath(id);
  /** @type {[Result, Corrections, ImageBitmap]} */
  const [result, saved, photo] = await Promise.all([
    callJson(`${path}/result.json?outputs=disparity,${LABEL_OUTPUTS}`),
    callJson(`${path}/corrections`),
    call(`${path}/left.png`).then(async (reply) => createImageBitmap(await reply.blob())),
  ]);
  const maps = await Promise.all([decodeMap(result.disparity.data), decodeLabelling(result)]);
  const review = new Review(job, result, photo, maps[0], maps[1], saved);
  await review.refine();
  // The daemon runs the pair again for its first hint; this has it do so while the user looks.
  if (!saved.hints.length) review.withHints("?outputs=labels").catch(() => {});
  return review;
}

export class Review {
  /** @type {Hint[][]} */
  past = [];
  /** @type {Hint[][]} */
  future = [];
  /**
   * The hints that the labelling shows, which lag behind while the daemon works.
   * @type {Hint[]}
   */
  applied = [];
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /**
   * @param {import("./api.js").Job} job
   * @param {Result} result
   * @param {ImageBitmap} photo
   * @param {Uint16Array} disparity
   * @param {Labelling} labelling
   * @param {Corrections} saved
   */
  constructor(job, result, photo, disparity, labelling, saved) {
    this.job = job;
    this.path = jobPath(job.id);
    this.result = result;
    this.colours = result.colors.map((hex) =>
      [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)),
    );
    this.photo = photo;
    this.disparity = disparity;
    this.unrefined = labelling;
    this.labelling = labelling;
    this.saved = saved;
    /** Replaced at each change and never altered, so that lists compare by identity. */
    this.hints = saved.hints;
  }

  get unsaved() {
    return this.hints !== this.saved.hints;
  }

  /** @param {Hint[]} hints */
  edit(hints) {
    this.past.push(this.hints);
    this.future = [];
    this.hints = hints;
  }

  /** @param {"undo" | "redo"} direction */
  travel(direction) {
    const [from, to] = direction === "undo" ? [this.past, this.future] : [this.future, this.past];
    const hints = from.pop();
    if (!hints) return;
    to.push(this.hints);
    this.hints = hints;
  }

  /**
   * Runs one call at a time, so that replies cannot overtake one another.
   * @param {() => Promise<void>} action
   */
  #inTurn(action) {
    const turn = this.#last.then(action);
    this.#last = turn.catch(() => {});
    return turn;
  }

  /** Brings the labelling up to the hints. Hints made in quick succession share one call. */
  refine() {
    return this.#inTurn(async () => {
      const hints = this.hints;
      if (hints === this.applied) return;
      const reply = hints.length > 0 && (await this.withHints(`?outputs=${LABEL_OUTPUTS}`));
      this.labelling = reply ? await decodeLabelling(await reply.json()) : this.unrefined;
      this.applied = hints;
    });
  }

  /** @param {string} suffix a query, or "/" and an artifact */
  withHints(suffix) {
    const body = JSON.stringify({ hints: this.hints });
    return call(`${this.path}/refine${suffix}`, { method: "POST", body });
  }

  save() {
    return this.#inTurn(async () => {
      if (!this.unsaved) return;
      const hints = this.hints;
      const { version } = await this.#change("PUT", "corrections", JSON.stringify({ hints }));
      this.saved = { version, hints, approved: false };
    });
  }

  /** @param {boolean} approved */
  async approve(approved) {
    await this.save();
    await this.#inTurn(async () => {
      const { version } = await this.#change(approved ? "PUT" : "DELETE", "approval");
      this.saved = { version, hints: this.saved.hints, approved };
    });
  }

  /**
   * If someone else has saved since, their hints are put under ours and nothing is written.
   * @param {string} method
   * @param {string} what
   * @param {string} [body]
   * @returns {Promise<Corrections>}
   */
  async #change(method, what, body) {
    const headers = { "If-Match": `"${this.saved.version}"` };
    try {
      return await callJson(`${this.path}/${what}`, { method, body, headers });
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 412)) throw error;
    }
    /** @type {Corrections} */
    const theirs = await callJson(`${this.path}/corrections`);
    const ours = this.hints.filter((hint) => !this.saved.hints.includes(hint));
    this.saved = theirs;
    // Undo must not lead back to a list that lacks their hints.
    this.past = ours.map((_, count) =>
      count ? [...theirs.hints, ...ours.slice(0, count)] : theirs.hints,
    );
    this.future = [];
    this.hints = ours.length ? [...theirs.hints, ...ours] : theirs.hints;
    throw new Error(
      "Someone else saved this frame first. Their corrections are now shown under yours: " +
        "look them over, then try again.",
    );
  }

  /**
   * What is known of one pixel.
   * @param {number} x
   * @param {number} y
   */
  inspect(x, y) {
    const { width, classes } = this.result;
    const index = y * width + x;
    const disparity = this.disparity[index] / this.result.disparity.scale;
    return {
      /** @type {string | undefined} */
      name: classes[this.labelling.labels[index]],
      beliefs: this.labelling.beliefs[this.labelling.segments[index]] ?? [],
      disparity,
      metres: this.metres(disparity),
    };
  }

  /**
   * The distance along the camera's axis; NaN where it is not known.
   * @param {number} disparity
   */
  metres(disparity) {
    const camera = this.result.camera;
    if (!camera?.baseline_m || !disparity || disparity + camera.doffs <= 0) return NaN;
    return (camera.fx * camera.baseline_m) / (disparity + camera.doffs);
  }
}
