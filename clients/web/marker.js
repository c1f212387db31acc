// Draws hints, and what the pointer will do, at one size on the screen whatever the zoom.

import { css } from "./dom.js";

/**
 * @typedef {import("./review.js").Hint} Hint
 * @typedef {import("./viewer.js").Point} Point
 * @typedef {{colour: readonly number[], radius: number}} Tip the radius is 0 but for the brush
 */

const DOT_RADIUS = 4;

/**
 * The places by which a hint can be picked.
 * @param {Hint} hint
 */
export function anchorsOf({ x = 0, y = 0, points, polygon, object, box = object }) {
  const corners = box && [0, 2].flatMap((across) => [1, 3].map((down) => [box[across], box[down]]));
  return points ?? polygon ?? corners ?? [[x, y]];
}

export class Marker {
  /**
   * @param {CanvasRenderingContext2D} pen in image pixels
   * @param {number} scale
   */
  constructor(pen, scale) {
    this.pen = pen;
    this.unit = 1 / scale;
    pen.lineCap = pen.lineJoin = "round";
  }

  /** Strokes the path so that it shows on any background. */
  #outline() {
    const { pen, unit } = this;
    pen.strokeStyle = "#000a";
    pen.lineWidth = 3.5 * unit;
    pen.stroke();
    pen.strokeStyle = "white";
    pen.lineWidth = 1.5 * unit;
    pen.stroke();
  }

  /** @param {number[][]} points */
  #path(points) {
    this.pen.beginPath();
    this.pen.moveTo(points[0][0], points[0][1]);
    // A line of no length would get no round ends.
    for (const [x, y] of points) this.pen.lineTo(x, y + 0.01);
  }

  /**
   * @param {number[]} centre
   * @param {readonly number[]} colour
   */
  #dot([x, y], colour) {
    this.pen.beginPath();
    this.pen.arc(x, y, DOT_RADIUS * this.unit, 0, 2 * Math.PI);
    this.pen.fillStyle = css(colour);
    this.pen.fill();
    this.#outline();
  }

  /**
   * Strokes and polygons are drawn only until the labels show them.
   * @param {Hint} hint
   * @param {readonly number[]} colour
   * @param {boolean} pending
   */
  hint(hint, colour, pending) {
    const { pen } = this;
    const { x = 0, y = 0, points, polygon, radius = 1, object, box = object } = hint;
    if (points || polygon) {
      if (!pending) return;
      this.#path(anchorsOf(hint));
      pen.strokeStyle = pen.fillStyle = css(colour);
      pen.lineWidth = 2 * radius;
      if (polygon) pen.fill("evenodd");
      else pen.stroke();
    } else if (box) {
      pen.beginPath();
      pen.rect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
      this.#outline();
    } else if (hint.not) {
      const size = DOT_RADIUS * this.unit;
      pen.beginPath();
      for (const slope of [-size, size]) {
        pen.moveTo(x - size, y - slope);
        pen.lineTo(x + size, y + slope);
      }
      this.#outline();
    } else {
      this.#dot([x, y], colour);
    }
  }

  /**
   * An unfinished polygon, with its next side.
   * @param {number[][]} corners
   * @param {Point | null} pointer
   * @param {readonly number[]} colour
   */
  corners(corners, pointer, colour) {
    this.#path(pointer ? [...corners, [pointer.x, pointer.y]] : corners);
    this.pen.fillStyle = `rgb(${colour.join(" ")} / 35%)`;
    this.pen.fill("evenodd");
    this.#outline();
    this.#dot(corners[0], colour);
  }

  /**
   * The chosen class beside the pointer, so that the eye need not leave the picture.
   * @param {Point} pointer
   * @param {Tip} tip
   */
  tip({ x, y }, { colour, radius }) {
    const { pen, unit } = this;
    const offset = 0.7 * radius + 10 * unit;
    pen.beginPath();
    pen.rect(x + offset, y + offset, 10 * unit, 10 * unit);
    pen.fillStyle = css(colour);
    pen.fill();
    if (radius) {
      pen.moveTo(x + radius, y);
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    }
    this.#outline();
  }
}
