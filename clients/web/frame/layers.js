// What each view paints over the photo, and its legend.

import { callJson } from "../common/api.js";
import { percent } from "../common/dom.js";
import { decodeMap } from "../common/png.js";
import { loadObjects } from "./objects.js";

/**
 * @typedef {import("./review.js").Review} Review
 * @typedef {readonly number[]} Colour red, green, blue and perhaps alpha, each to 255
 * @typedef {{pixels: ImageData, lines?: ImageData, legend: {name: string, colour: Colour}[]}} Layer
 */

const FAR_TO_NEAR = [
  [48, 18, 59],
  [65, 105, 225],
  [27, 207, 212],
  [120, 250, 90],
  [250, 200, 50],
  [235, 80, 15],
  [140, 10, 5],
];
const OUTLYING_SHARE = 0.005;
const SURE_TO_UNSURE = [
  [0, 0, 10],
  [120, 28, 109],
  [237, 105, 37],
  [252, 255, 164],
];
/** The doubt at which the uncertainty's colours end. */
const MOST_DOUBT = 0.75;

const BOUNDARIES = {
  coplanar: { name: "coplanar", colour: [100, 100, 100, 160] },
  hinge: { name: "hinge", colour: [60, 220, 255] },
  front: { name: "occlusion, near side", colour: [255, 50, 50] },
  behind: { name: "occlusion, far side", colour: [90, 0, 0] },
};

/**
 * A colour as one element of a Uint32Array over image data.
 * @param {Colour} colour
 */
const pack = ([red, green, blue, alpha = 255]) =>
  new Uint32Array(Uint8ClampedArray.of(red, green, blue, alpha).buffer)[0];

/**
 * @param {Colour[]} stops
 * @param {number} share
 */
function along(stops, share) {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const index = Math.min(Math.floor(place), stops.length - 2);
  return stops[index].map((from, i) => from + (stops[index + 1][i] - from) * (place - index));
}

/**
 * Paints each pixel with its value's colour. A value without one stays clear.
 * @param {Review} review
 * @param {Uint16Array} map
 * @param {Colour[]} colours
 */
function lookUp({ result }, map, colours) {
  const table = new Uint32Array(1 << 16);
  colours.forEach((colour, value) => (table[value] = pack(colour)));
  const pixels = new ImageData(result.width, result.height);
  const packed = new Uint32Array(pixels.data.buffer);
  for (let i = 0; i < map.length; i++) packed[i] = table[map[i]];
  return { pixels, packed };
}

/**
 * Visits each two pixels that are side by side, or one above the other, and differ in the map.
 * @param {Uint16Array} map
 * @param {number} width
 * @param {(first: number, second: number) => void} visit
 */
function eachBorder(map, width, visit) {
  for (let i = 0; i < map.length; i++) {
    if (map[i] !== map[i + 1] && (i + 1) % width) visit(i, i + 1);
    if (i + width < map.length && map[i] !== map[i + width]) visit(i, i + width);
  }
}

/**
 * As lookUp, and with lines round the regions.
 * @param {Review} review
 * @param {Uint16Array} map
 * @param {Colour[]} colours
 */
function outlined(review, map, colours) {
  const { pixels } = lookUp(review, map, colours);
  // Each side of a border has its own region's colour, so the lines alone still say what is what.
  const lines = new ImageData(pixels.width, pixels.height);
  const packed = new Uint32Array(lines.data.buffer);
  const paler = colours.map((colour) => pack(colour.map((level) => 60 + level)));
  eachBorder(map, pixels.width, (first, second) => {
    packed[first] = paler[map[first]] ?? 0;
    packed[second] = paler[map[second]] ?? 0;
  });
  return { pixels, lines };
}

/** @param {Review} review */
function labels(review) {
  const map = review.labelling.labels;
  const present = new Uint8Array(256);
  for (const label of map) present[label] = 1;
  const legend = review.classes
    .map((name, label) => ({ name, colour: review.colours[label] }))
    .filter((_, label) => present[label]);
  return { ...outlined(review, map, review.colours), legend };
}

/** @param {Review} review */
async function objects(review) {
  const { map, colours, legend } = await loadObjects(review);
  return { ...outlined(review, map, colours), legend };
}

/** @param {Review} review */
function disparity(review) {
  // The ends are set by all but the nearest and farthest pixels, which may be false matches.
  const sample = review.disparity.filter((px, i) => i % 97 === 0 && !Number.isNaN(px)).sort();
  const at = (/** @type {number} */ share) => sample[Math.floor(share * (sample.length - 1))] ?? 0;
  const far = Math.min(at(OUTLYING_SHARE), 0);
  const span = Math.max(at(1 - OUTLYING_SHARE) - far, 1);
  const colours = Array.from({ length: 256 }, (_, step) => along(FAR_TO_NEAR, step / 255));
  const steps = new Uint16Array(review.disparity.length);
  review.disparity.forEach((px, i) => {
    steps[i] = Number.isNaN(px) ? 256 : Math.min(Math.max((255 * (px - far)) / span, 0), 255);
  });
  const legend = [1, 0.75, 0.5, 0.3, 0.15, 0.05].map((share) => {
    const px = far + share * span;
    const metres = review.metres(px);
    const distance = metres < Infinity ? `${Number(metres.toPrecision(2))} m` : "infinite";
    const name = Number.isNaN(metres) ? `${px.toFixed(1)} px` : distance;
    return { name, colour: along(FAR_TO_NEAR, share) };
  });
  return { pixels: lookUp(review, steps, colours).pixels, legend };
}

/** @param {Review} review */
function uncertainty(review) {
  const { segments, beliefs } = review.labelling;
  const colourOf = (/** @type {number} */ doubt) => along(SURE_TO_UNSURE, doubt / MOST_DOUBT);
  const { pixels } = lookUp(
    review,
    segments,
    beliefs.map((row) => colourOf(1 - Math.max(...row))),
  );
  const legend = [0, 0.25, 0.5, 0.75].map((doubt) => ({
    name: doubt ? `${percent(doubt)} doubt` : "sure",
    colour: colourOf(doubt),
  }));
  return { pixels, legend };
}

/** @param {Review} review */
async function boundaries(review) {
  /**
   * @type {{boundaries: {segments: number[], type: string, front?: number}[],
   *         segments: import("./review.js").Encoded}}
   */
  const planes = await callJson(`${review.path}/result.json?outputs=segments,planes`);
  const key = (/** @type {number} */ own, /** @type {number} */ other) => own * 65536 + other;
  const { coplanar, hinge, front, behind } = BOUNDARIES;
  const colours = new Map();
  for (const boundary of planes.boundaries) {
    for (const [own, other] of [boundary.segments, [...boundary.segments].reverse()]) {
      const side = own === boundary.front ? front : behind;
      const kind = { coplanar, hinge }[boundary.type] ?? side;
      colours.set(key(own, other), pack(kind.colour));
    }
  }
  const map = await decodeMap(planes.segments.data);
  const { pixels, packed } = lookUp(review, map, []);
  const [shade, faint] = [pack([0, 0, 0, 140]), pack(coplanar.colour)];
  packed.fill(shade);
  eachBorder(map, pixels.width, (first, second) => {
    const colour = colours.get(key(map[first], map[second])) ?? shade;
    if (colour === faint) {
      if (packed[first] === shade) packed[first] = faint;
    } else {
      packed[first] = colour;
      packed[second] = colours.get(key(map[second], map[first])) ?? shade;
    }
  });
  return { pixels, legend: Object.values(BOUNDARIES) };
}

/**
 * Each view starts at its own opacity. Those that show labels are painted again after each hint.
 * @type {Record<string, {paint: (review: Review) => Layer | Promise<Layer>, opacity: number,
 *                        showsLabels: boolean}>}
 */
export const VIEWS = {
  labels: { paint: labels, opacity: 0.45, showsLabels: true },
  disparity: { paint: disparity, opacity: 0.9, showsLabels: false },
  uncertainty: { paint: uncertainty, opacity: 0.75, showsLabels: true },
  boundaries: { paint: boundaries, opacity: 1, showsLabels: false },
  objects: { paint: objects, opacity: 0.5, showsLabels: true },
};
