// Hints as values: comparing and merging their lists, and finding the one at a pixel.
// Neither a hint nor a list is ever altered once it is made.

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
 * @property {number[][]} [split] a line through an object, or a polygon round a part of it
 * @property {number[][]} [merge] a point on each of the objects
 * @property {number} [radius]
 * @property {boolean} [spread]
 *
 * @typedef {import("./viewer.js").Point} Point
 */

/** @type {WeakMap<Hint, string>} */
const texts = new WeakMap();

/** @param {Hint} hint */
function textOf(hint) {
  const text = texts.get(hint) ?? JSON.stringify(hint);
  texts.set(hint, text);
  return text;
}

/**
 * @param {Hint[]} first
 * @param {Hint[]} second
 */
export function sameHints(first, second) {
  return first.length === second.length && first.every((h, i) => textOf(h) === textOf(second[i]));
}

/**
 * A list's hints by their value, and for equal ones by their turn.
 * @param {Hint[]} hints
 */
function keyed(hints) {
  /** @type {Map<string, Hint>} */
  const found = new Map();
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const hint of hints) {
    const turn = counts.get(textOf(hint)) ?? 0;
    counts.set(textOf(hint), turn + 1);
    found.set(turn + textOf(hint), hint);
  }
  return found;
}

/**
 * Gives a function that takes one of our lists, and makes its additions and removals in theirs.
 * @param {Hint[]} base the saved list that ours began from
 * @param {Hint[][]} sent lists that we sent since, which theirs may be built on
 * @param {Hint[]} theirs
 * @returns {(ours: Hint[]) => Hint[]}
 */
export function rebaseOnto(base, sent, theirs) {
  const [old, saved] = [keyed(base), keyed(theirs)];
  const seen = new Set([base, ...sent].flatMap((hints) => [...keyed(hints).keys()]));
  return (hints) => {
    const ours = keyed(hints);
    const kept = [...saved].filter(([key]) => ours.has(key) || !seen.has(key));
    const added = [...ours].filter(([key]) => !old.has(key) && !saved.has(key));
    return [...kept, ...added].map(([, hint]) => hint);
  };
}

/** @param {Hint} hint */
export const isDot = (hint) => hint.x !== undefined;

/**
 * A hint's point, line or closed outline.
 * @param {Hint} hint
 * @returns {number[][]}
 */
export function pathOf({
  x = 0,
  y = 0,
  points,
  split,
  merge,
  polygon = split,
  object,
  box = object,
}) {
  if (polygon) return [...polygon, polygon[0]];
  if (!box) return points ?? merge ?? [[x, y]];
  const [left, top, right, bottom] = box;
  return [left, right, right, left, left].map((across, i) => [across, i & 2 ? bottom : top]);
}

/**
 * @param {Point} pixel
 * @param {number[][]} path
 */
function distanceTo({ x, y }, path) {
  return path.reduce((least, [toX, toY], i) => {
    const [fromX, fromY] = path[Math.max(i - 1, 0)];
    const [dx, dy] = [toX - fromX, toY - fromY];
    const along = ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1);
    const share = Math.min(Math.max(along, 0), 1);
    return Math.min(least, Math.hypot(fromX + share * dx - x, fromY + share * dy - y));
  }, Infinity);
}

/**
 * By the even-odd rule.
 * @param {Point} pixel
 * @param {number[][]} outline
 */
function isInside({ x, y }, outline) {
  const crossings = outline.slice(1).filter(([toX, toY], i) => {
    const [fromX, fromY] = outline[i];
    return fromY > y !== toY > y && x < fromX + ((y - fromY) * (toX - fromX)) / (toY - fromY);
  });
  return crossings.length % 2 === 1;
}

/**
 * The index of the hint that someone who points at a pixel means, or -1. Small things come first,
 * since large ones can be pointed at elsewhere: a dot, then a stroke or an outline, then a shape
 * around the pixel. Among those of a kind it is the nearest, and then the latest.
 * @param {Hint[]} hints
 * @param {Point} pixel
 * @param {number} reach in image pixels
 */
export function hintAt(hints, pixel, reach) {
  const ranks = hints.map((hint) => {
    const path = pathOf(hint);
    const gap = Math.max(distanceTo(pixel, path) - (hint.radius ?? 0), 0) / reach;
    if (gap < 1) return isDot(hint) ? gap : 1 + gap;
    return !hint.points && !hint.merge && isInside(pixel, path) ? 2 : Infinity;
  });
  const best = Math.min(...ranks);
  return best < Infinity ? ranks.lastIndexOf(best) : -1;
}
