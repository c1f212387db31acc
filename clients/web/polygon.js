// A polygon while its corners are being placed.

/** @typedef {import("./viewer.js").Point} Point */

/** A click this near the first corner, in CSS pixels, closes the polygon. */
const CLOSING_REACH = 8;

export class PolygonDraft {
  /** @type {number[][]} */
  #corners = [];
  #viewer;
  #draw;

  /**
   * @param {import("./viewer.js").Viewer} viewer
   * @param {(corners: number[][]) => void} draw takes each finished polygon
   */
  constructor(viewer, draw) {
    this.#viewer = viewer;
    this.#draw = draw;
  }

  get started() {
    return this.#corners.length > 0;
  }

  /** @param {number[][]} corners */
  #set(corners) {
    this.#viewer.corners = this.#corners = corners;
    this.#viewer.redraw();
  }

  /**
   * A corner outside the image moves onto its edge. A double click closes the polygon too.
   * @param {Point} pixel
   */
  add(pixel) {
    const { x, y } = this.#viewer.clamp(pixel);
    const reach = (/** @type {number[]} */ corner) =>
      Math.hypot(corner[0] - x, corner[1] - y) * this.#viewer.scale;
    const last = this.#corners.at(-1);
    if (last && reach(last) === 0) this.close();
    else if (this.#corners.length > 2 && reach(this.#corners[0]) < CLOSING_REACH) this.close();
    else this.#set([...this.#corners, [x, y]]);
  }

  close() {
    if (this.#corners.length < 3) return;
    this.#draw(this.#corners);
    this.cancel();
  }

  takeBack() {
    this.#set(this.#corners.slice(0, -1));
  }

  cancel() {
    this.#set([]);
  }
}
