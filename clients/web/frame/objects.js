// The frame's objects: their view, the tools that split and merge them, and the picture from above.

import { call } from "../common/api.js";
import { addDialog } from "../common/dialogs.js";
import { make } from "../common/dom.js";
import { decodeMap } from "../common/png.js";

/**
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {import("./review.js").Review} Review
 * @typedef {import("./viewer.js").Point} Point
 * @typedef {{id: number, class: string, pixels: number, distance_m: number | null}} Found
 */

export const OBJECT_TOOLS = ["split", "merge"];

/** By id, as in objects.png and birds-eye.png. */
const COLOURS = [
  [230, 40, 60],
  [40, 130, 255],
  [255, 200, 20],
  [190, 70, 240],
  [20, 200, 200],
  [255, 120, 20],
  [130, 220, 40],
  [255, 110, 190],
];
/** A drag is a loop where its ends are closer than this share of its length. */
const LOOP_GAP = 0.5;
const LEAST_DRAG_PX = 3;

/**
 * The instance map under the hints that the labels show, with a colour for each id and a legend of
 * the largest objects.
 * @param {Review} review
 */
export async function loadObjects(review) {
  const body = JSON.stringify({ hints: review.applied.hints });
  const file = await call(`${review.path}/refine?outputs=objects`, { method: "POST", body });
  /** @type {{instances: {data: string}, objects: Found[]}} */
  const { instances, objects } = JSON.parse(await file.text());
  /** @type {number[][]} */
  const colours = [];
  for (const { id } of objects) colours[id] = COLOURS[(id - 1) % COLOURS.length];
  const legend = objects
    .sort((first, second) => second.pixels - first.pixels)
    .slice(0, COLOURS.length)
    .map(({ id, class: name, distance_m: metres }) => ({
      name: metres ? `${name}, ${Number(metres.toPrecision(2))} m` : name,
      colour: colours[id],
    }));
  return { map: await decodeMap(instances.data), colours, legend };
}

/**
 * What a drag means so far. A split is a straight cut, or a loop round the part to take off.
 * @param {string} tool one of OBJECT_TOOLS
 * @returns {(pixel: Point) => Hint | undefined}
 */
export function dragOverObjects(tool) {
  /** @type {number[][]} */
  const path = [];
  let length = 0;
  return ({ x, y }) => {
    const last = path.at(-1) ?? [x, y];
    const step = Math.hypot(x - last[0], y - last[1]);
    if (step || !path.length) path.push([x, y]);
    length += step;
    if (length < LEAST_DRAG_PX) return;
    const ends = [path[0], [x, y]];
    if (tool === "merge") return { merge: ends };
    const loop = Math.hypot(x - path[0][0], y - path[0][1]) < LOOP_GAP * length;
    return { split: loop ? [...path] : ends };
  };
}

/** @param {import("./session.js").Session} session */
export function addBirdsEye(session) {
  /** @param {import("../common/dialogs.js").OpenDialog} dialog */
  async function fill({ body, signal }) {
    const review = session.frame.review;
    if (!review) return;
    const picture = await createImageBitmap(await call(`${review.path}/birds-eye.png`, { signal }));
    const { width, height } = picture;
    const canvas = Object.assign(make("canvas", ""), { width, height });
    Object.assign(canvas.style, { maxWidth: "100%", maxHeight: "70vh" });
    canvas.getContext("2d")?.drawImage(picture, 0, 0);
    const key =
      "Green is free, black is an obstacle and grey is unseen. Corrections are not shown.";
    body.append(canvas, make("p", "quiet", key));
  }
  addDialog("birds-eye", "From above", "Free space and objects", fill, "frame-menu");
}
