// Draws hints, and what the pointer will do, at one size on the screen whatever the zoom.

import { css } from "../common/dom.js";
import { isDot, pathOf } from "./hints.js";

/**
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {import("./viewer.js").Point} Point
 * @typedef {{colour: readonly number[], width: number}} Tip the width is 0 but for the brush
 */

/** In CSS pixels. */
export const DOT_RADIUS = 4;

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
    const { x = 0, y = 0, points, polygon, radius = 0, object, box = object } = hint;
    if (points || polygon) {
      if (!pending) return;
      this.#path(pathOf(hint));
      pen.strokeStyle = pen.fillStyle = css(colour);
      pen.lineWidth = 2 * radius + 1;
      if (polygon) pen.fill("evenodd");
      else pen.stroke();
    } else if (box || hint.split || hint.merge) {
      this.#path(pathOf(hint));
      this.#outline();
      for (const point of hint.merge ?? []) this.#dot(point, colour);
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
   * Shows which hint would be removed.
   * @param {Hint} hint
   */
  highlight(hint) {
    const { pen, unit } = this;
    if (isDot(hint)) return this.ring({ x: hint.x ?? 0, y: hint.y ?? 0 });
    this.#path(pathOf(hint));
    pen.setLineDash([2 * unit, 6 * unit]);
    this.#outline();
    pen.setLineDash([]);
  }

  /** @param {Point} centre */
  ring({ x, y }) {
    this.pen.beginPath();
    this.pen.arc(x, y, 2 * DOT_RADIUS * this.unit, 0, 2 * Math.PI);
    this.#outline();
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
  tip({ x, y }, { colour, width }) {
    const { pen, unit } = this;
    const radius = width / 2;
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
