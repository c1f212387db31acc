// One job on the screen: its photo and maps, and the labels that its corrections give.

import { call, callJson, hasLabels, jobPath } from "../common/api.js";
import { decodeMap } from "../common/png.js";
import { Corrections } from "./corrections.js";

/**
 * @typedef {import("../common/api.js").Job} Job
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {{labels: Uint16Array, segments: Uint16Array, beliefs: number[][]}} Labelling
 * @typedef {{data: string}} Encoded
 *
 * @typedef {object} Result a job that was run without labels has no optional member
 * @property {number} width
 * @property {number} height
 * @property {{name: string, version: string}} model
 * @property {{fx: number, baseline_m: number, doffs: number} | null} camera
 * @property {Encoded & {scale: number, offset?: number}} disparity
 * @property {string[]} warnings
 * @property {string[]} [classes]
 * @property {string[]} [colors] as "#rrggbb"
 * @property {Encoded} [labels]
 * @property {Encoded} [segments]
 * @property {number[][]} [beliefs]
 */

const LABEL_OUTPUTS = "labels,segments,beliefs";

/**
 * @param {Result} result
 * @returns {Promise<Labelling>}
 */
async function decodeLabelling({ labels, segments, beliefs = [] }) {
  const maps = await Promise.all(
    [labels, segments].map((map) => (map ? decodeMap(map.data) : new Uint16Array())),
  );
  return { labels: maps[0], segments: maps[1], beliefs };
}

/**
 * In pixels; NaN where it is unknown.
 * @param {Result} result
 */
async function decodeDisparity({ disparity: { data, scale, offset = 0 } }) {
  return new Float32Array(await decodeMap(data)).map((value) => (value || NaN) / scale + offset);
}

/** @param {Hint[]} hints */
const posting = (hints) => ({ method: "POST", body: JSON.stringify({ hints }) });

/**
 * @param {Job} job one that is done
 * @param {AbortSignal} signal
 */
export async function loadReview(job, signal) {
  const path = jobPath(job.id);
  const corrections = new Corrections(path, await callJson(`${path}/corrections`, { signal }));
  const refining = { ...posting(corrections.hints), signal };
  /** @type {[Result, ImageBitmap]} */
  const [result, photo] = await Promise.all([
    hasLabels(job)
      ? callJson(`${path}/refine?outputs=disparity,${LABEL_OUTPUTS}`, refining)
      : callJson(`${path}/result.json?outputs=disparity`, { signal }),
    call(`${path}/left.png`, { signal }).then((file) => createImageBitmap(file)),
  ]);
  const maps = await Promise.all([decodeDisparity(result), decodeLabelling(result)]);
  return new Review(job, result, photo, maps[0], maps[1], corrections);
}

export class Review {
  /**
   * @param {Job} job
   * @param {Result} result
   * @param {ImageBitmap} photo
   * @param {Float32Array} disparity
   * @param {Labelling} labelling
   * @param {Corrections} corrections
   */
  constructor(job, result, photo, disparity, labelling, corrections) {
    this.job = job;
    this.path = jobPath(job.id);
    this.result = result;
    this.classes = result.classes ?? [];
    this.colours = (result.colors ?? []).map((hex) =>
      [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)),
    );
    this.photo = photo;
    this.disparity = disparity;
    this.labelling = labelling;
    this.corrections = corrections;
    /** What the labelling shows: hints over a saved version. It lags while the daemon works. */
    this.applied = { hints: corrections.hints, version: corrections.saved.version };
  }

  get correctable() {
    return this.classes.length > 0;
  }

  get outdated() {
    const { hints, saved } = this.corrections;
    return hints !== this.applied.hints || saved.version !== this.applied.version;
  }

  /** Brings the labelling up to the hints as they are now. */
  async refine() {
    const { hints, saved } = this.corrections;
    const result = await callJson(`${this.path}/refine?outputs=${LABEL_OUTPUTS}`, posting(hints));
    this.labelling = await decodeLabelling(result);
    this.applied = { hints, version: saved.version };
  }

  /**
   * An artifact with the hints as they are now.
   * @param {string} name
   */
  corrected(name) {
    return call(`${this.path}/refine/${name}`, posting(this.corrections.hints));
  }

  /** @param {string} [name] */
  colourOf(name = "") {
    return this.colours[this.classes.indexOf(name)] ?? [0, 0, 0];
  }

  /**
   * What is known of one pixel.
   * @param {import("./viewer.js").Point} pixel
   */
  inspect({ x, y }) {
    const index = y * this.result.width + x;
    return {
      /** @type {string | undefined} */
      name: this.classes[this.labelling.labels[index]],
      beliefs: this.labelling.beliefs[this.labelling.segments[index]] ?? [],
      disparity: this.disparity[index],
    };
  }

  /**
   * The distance along the camera's axis; NaN where it is not known.
   * @param {number} disparity
   */
  metres(disparity) {
    const camera = this.result.camera;
    if (!camera?.baseline_m) return NaN;
    return (camera.fx * camera.baseline_m) / Math.max(disparity + camera.doffs, 0);
  }
}
