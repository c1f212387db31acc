// The canvas: a photo with a layer over it and the hints on top, zoomed and panned.

import { css } from "./dom.js";

/**
 * @typedef {import("./review.js").Hint} Hint
 * @typedef {{x: number, y: number}} Point
 */

const MAX_SCALE = 40;
const MARGIN = 12;

export class Viewer {
  /** @type {ImageBitmap | null} */
  photo = null;
  layer = new OffscreenCanvas(1, 1);
  opacity = 1;
  photoAlone = false;
  /** @type {{hint: Hint, colour: readonly number[], pending: boolean}[]} */
  marks = [];
  /**
   * What is being drawn, and the outline of the brush.
   * @type {{hint: Hint, colour: readonly number[]} | null}
   */
  draft = null;
  /** @type {(Point & {radius: number}) | null} */
  brush = null;

  /** An image pixel's size, and the image's corner, in the canvas's CSS pixels. */
  scale = 1;
  left = 0;
  top = 0;
  #fitted = true;
  #drawing = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.redraw())).observe(canvas);
  }

  /** @param {ImageData} pixels */
  setLayer(pixels) {
    this.layer.width = pixels.width;
    this.layer.height = pixels.height;
    this.layer.getContext("2d")?.putImageData(pixels, 0, 0);
    this.redraw();
  }

  #fittingScale() {
    const { clientWidth, clientHeight } = this.canvas;
    const { width, height } = this.photo ?? { width: 1, height: 1 };
    return Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
  }

  fit() {
    if (!this.photo) return;
    this.scale = this.#fittingScale();
    this.left = (this.canvas.clientWidth - this.scale * this.photo.width) / 2;
    this.top = (this.canvas.clientHeight - this.scale * this.photo.height) / 2;
    this.#fitted = true;
    this.redraw();
  }

  /**
   * @param {number} factor
   * @param {Point} about the place on the canvas that stays still
   */
  zoom(factor, about = { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 }) {
    const scale = Math.max(this.#fittingScale() / 2, Math.min(this.scale * factor, MAX_SCALE));
    const shrink = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((about.x - this.left) * shrink, (about.y - this.top) * shrink);
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.left += right;
    this.top += down;
    this.#fitted = false;
    this.redraw();
  }

  /**
   * The image pixel at a place on the canvas. It may lie outside the image.
   * @param {Point} place
   */
  pixelAt(place) {
    const x = Math.floor((place.x - this.left) / this.scale);
    const y = Math.floor((place.y - this.top) / this.scale);
    const { width, height } = this.photo ?? { width: 0, height: 0 };
    return { x, y, inside: x >= 0 && y >= 0 && x < width && y < height };
  }

  redraw() {
    if (this.#drawing) return;
    this.#drawing = true;
    requestAnimationFrame(() => {
      this.#drawing = false;
      this.#draw();
    });
  }

  #draw() {
    const { canvas, photo } = this;
    const pen = canvas.getContext("2d");
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (!pen || !photo) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.transform(this.scale, 0, 0, this.scale, this.left, this.top);
    pen.imageSmoothingEnabled = this.scale < 2;
    pen.drawImage(photo, 0, 0);
    if (this.photoAlone) return;
    pen.globalAlpha = this.opacity;
    pen.drawImage(this.layer, 0, 0);
    pen.globalAlpha = 1;

    pen.translate(0.5, 0.5);
    pen.lineCap = pen.lineJoin = "round";
    for (const { hint, colour, pending } of this.marks) this.#drawHint(pen, hint, colour, pending);
    if (this.draft) this.#drawHint(pen, this.draft.hint, this.draft.colour, true);
    if (this.brush) {
      pen.beginPath();
      pen.arc(this.brush.x, this.brush.y, this.brush.radius, 0, 2 * Math.PI);
      this.#outline(pen, "white");
    }
  }

  /**
   * Strokes the path so that it shows on any background.
   * @param {CanvasRenderingContext2D} pen
   * @param {string} colour
   */
  #outline(pen, colour) {
    pen.strokeStyle = "#000a";
    pen.lineWidth = 3.5 / this.scale;
    pen.stroke();
    pen.strokeStyle = colour;
    pen.lineWidth = 1.5 / this.scale;
    pen.stroke();
  }

  /**
   * A stroke is drawn only until the labels show it.
   * @param {CanvasRenderingContext2D} pen
   * @param {Hint} hint
   * @param {readonly number[]} colour
   * @param {boolean} pending
   */
  #drawHint(pen, hint, colour, pending) {
    const { x = 0, y = 0, points, radius = 1 } = hint;
    const box = hint.object ?? hint.box;
    const size = 4 / this.scale;
    pen.beginPath();
    if (points) {
      if (!pending) return;
      pen.moveTo(points[0][0], points[0][1]);
      for (const point of points) pen.lineTo(point[0], point[1] + 0.01);
      pen.strokeStyle = css(colour);
      pen.lineWidth = 2 * radius;
      pen.stroke();
      return;
    }
    if (box) {
      pen.rect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
    } else if (hint.not) {
      for (const slope of [-size, size]) {
        pen.moveTo(x - size, y - slope);
        pen.lineTo(x + size, y + slope);
      }
    } else {
      pen.arc(x, y, size, 0, 2 * Math.PI);
      pen.fillStyle = css(colour);
      pen.fill();
    }
    this.#outline(pen, "white");
  }
}
