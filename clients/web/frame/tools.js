// What a press and a drag do with each tool.

import { say } from "../common/messages.js";
import { hintAt } from "./hints.js";
import { DOT_RADIUS } from "./marker.js";
import { OBJECT_TOOLS, dragOverObjects } from "./objects.js";

/**
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {import("./pointer.js").Gesture} Gesture
 * @typedef {import("./pointer.js").Press} Press
 * @typedef {import("./viewer.js").Point} Point
 *
 * @typedef {object} Pen what the user has chosen to draw with
 * @property {string} tool one of TOOLS
 * @property {string} class
 * @property {number} radius of the brush; 0 paints single pixels
 * @property {boolean} spread
 */

export const TOOLS = ["look", "click", "brush", "box", "polygon", "erase", ...OBJECT_TOOLS];

/** How near the pointer a correction must be to be removed, in CSS pixels. */
const PICKING_REACH = 10;

export class Tools {
  #viewer;
  #session;

  /**
   * @param {import("./viewer.js").Viewer} viewer
   * @param {import("./session.js").Session} session
   */
  constructor(viewer, session) {
    this.#viewer = viewer;
    this.#session = session;
  }

  /**
   * @param {Press} press
   * @param {Pen} pen
   * @returns {Gesture}
   */
  begin(press, pen) {
    const pixel = this.#viewer.pixelAt(press.place);
    const inside = this.#viewer.holds(pixel);
    const frame = this.#session.frame;
    /** @param {() => void} action */
    const clicking = (action) => ({ click: () => frame === this.#session.frame && action() });
    // The second click of a double click only ever closes a polygon.
    const single = (/** @type {() => void} */ action) =>
      inside && !press.double ? clicking(action) : {};

    if (!frame.review?.correctable || pen.tool === "look") return {};
    if (OBJECT_TOOLS.includes(pen.tool))
      return press.secondary ? {} : this.#dragging(dragOverObjects(pen.tool));
    if (press.secondary) return pen.tool === "erase" ? {} : single(() => this.#deny(pixel));
    if (pen.tool === "click") return single(() => this.#add({ ...pixel, class: pen.class }));
    if (pen.tool === "erase") return single(() => this.erase(pixel));
    if (pen.tool === "polygon") return clicking(() => this.#placeCorner(pixel, press.double));
    return this.#dragging(pen.tool === "box" ? this.#box(pixel, pen) : this.#brush(press, pen));
  }

  /** @param {Hint} hint */
  #add(hint) {
    this.#session.edit((corrections) => corrections.add(hint));
  }

  /** @param {Point} pixel */
  #deny(pixel) {
    const name = this.#session.frame.review?.inspect(pixel).name;
    if (name) this.#add({ ...pixel, not: name });
  }

  /**
   * @param {(pixel: Point) => Hint | undefined} extend gives the shape so far, once there is one
   * @returns {Gesture}
   */
  #dragging(extend) {
    const session = this.#session;
    const frame = session.frame;
    return {
      drag: (place) =>
        frame === session.frame && session.draft({ stroke: extend(this.#viewer.pixelAt(place)) }),
      end: (completed) => {
        const stroke = session.frame.stroke;
        session.draft({ stroke: undefined });
        if (stroke && completed) this.#add(stroke);
      },
    };
  }

  /**
   * @param {Press} press
   * @param {Pen} pen
   */
  #brush(press, { radius, spread, class: name }) {
    /** @type {number[][]} */
    const points = [];
    let touched = false;
    return (/** @type {Point} */ { x, y }) => {
      const last = points.at(-1);
      if (!last || Math.hypot(x - last[0], y - last[1]) > radius / 4) points.push([x, y]);
      const nearest = this.#viewer.clamp({ x, y });
      touched ||= Math.hypot(nearest.x - x, nearest.y - y) <= radius / 2;
      if (!touched || (press.double && points.length === 1)) return;
      return { points: [...points], radius, spread, class: name };
    };
  }

  /**
   * @param {Point} start
   * @param {Pen} pen
   */
  #box(start, pen) {
    const from = this.#viewer.clamp(start);
    return (/** @type {Point} */ pixel) => {
      const to = this.#viewer.clamp(pixel);
      if (from.x === to.x || from.y === to.y) return;
      const object = [Math.min, Math.max].flatMap((end) => [end(from.x, to.x), end(from.y, to.y)]);
      return { object, class: pen.class };
    };
  }

  /**
   * A corner outside the image moves onto its edge. A click on the first corner's dot closes the
   * polygon, unless it is so thin that the click may as well be its last corner.
   * @param {Point} pixel
   * @param {boolean} double
   */
  #placeCorner(pixel, double) {
    const { x, y } = this.#viewer.clamp(pixel);
    const corners = this.#session.frame.corners;
    const gaps = corners.map((corner) => Math.hypot(corner[0] - x, corner[1] - y));
    const sides = corners
      .slice(1)
      .map((corner, i) => Math.hypot(corner[0] - corners[i][0], corner[1] - corners[i][1]));
    const reach = Math.min(DOT_RADIUS / this.#viewer.scale, Math.min(...sides) / 2);
    const atFirst = this.#session.canClosePolygon && gaps[0] <= reach;
    if (double || gaps.at(-1) === 0 || atFirst) this.#session.closePolygon();
    else this.#session.draft({ corners: [...corners, [x, y]] });
  }

  /**
   * The index of the correction that erase() would remove, or -1.
   * @param {Point | null} pixel
   */
  pick(pixel) {
    const hints = this.#session.frame.review?.corrections.hints;
    return hints && pixel ? hintAt(hints, pixel, PICKING_REACH / this.#viewer.scale) : -1;
  }

  /** @param {Point | null} pixel */
  erase(pixel) {
    const index = this.pick(pixel);
    if (index < 0) return say("action", "To remove a correction, point at it.");
    this.#session.edit((edited) => edited.edit(edited.hints.filter((_, i) => i !== index)));
  }
}
