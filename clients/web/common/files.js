// What file names say: which view an image is, and what a download is called.

import { jobName } from "./api.js";

const IMAGE_ENDING = /\.(png|jpe?g|p[gpn]m|mpo|bmp|tiff?|webp)$/i;

/** @param {File} file */
export const isImage = (file) => IMAGE_ENDING.test(file.name) || file.type.startsWith("image/");

/**
 * The side that the last telling word of a name stands for, as in R.png, imgL.png, left01.jpg,
 * x_rightImg8bit.png or im1.png.
 * @param {File} file
 * @returns {"left" | "right" | undefined}
 */
export function sideOf(file) {
  const stem = file.name.replace(IMAGE_ENDING, "").replace(/([a-z])([A-Z])/g, "$1 $2");
  const words = /(?<![a-z])(?:left|right|[lr])(?![a-z])|(?<![a-z])(?:im|cam)[01](?!\d)/g;
  const word = stem.toLowerCase().match(words)?.at(-1);
  return word ? (/^l|0$/.test(word) ? "left" : "right") : undefined;
}

/**
 * Two images as left and right: by what their names say, and otherwise in name order.
 * @param {File[]} images
 */
export function inOrder(images) {
  const rank = (/** @type {File} */ file) => ["left", undefined, "right"].indexOf(sideOf(file));
  const byName = new Intl.Collator([], { numeric: true }).compare;
  return [...images].sort((a, b) => rank(a) - rank(b) || byName(a.name, b.name));
}

/**
 * Frames of different cars and drives share names, so the start of the job's id is part of it.
 * @param {import("./api.js").Job} job
 * @param {string} artifact
 */
export function downloadName(job, artifact) {
  const id = job.id.slice(0, 6);
  const stem = jobName(job)
    .replace(IMAGE_ENDING, "")
    .replace(/[\s/\\]+/g, "_");
  // File systems take 255 bytes, and a character has up to four.
  return `${[...stem].slice(-50).join("")}${stem.endsWith(id) ? "" : `-${id}`}-${artifact}`;
}
