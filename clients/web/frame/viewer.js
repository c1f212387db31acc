// The canvas: a photo with a layer over it and the hints on top, zoomed and panned.

import { Marker } from "./marker.js";

/**
 * @typedef {import("./hints.js").Hint} Hint
 * @typedef {{x: number, y: number}} Point
 *
 * @typedef {object} Marks what is drawn over the picture
 * @property {{hint: Hint, colour: readonly number[], pending: boolean}[]} hints
 * @property {number[][]} corners of the unfinished polygon
 * @property {Hint} [highlighted]
 * @property {import("./marker.js").Tip} [tip] absent where the pointer draws nothing
 */

const MAX_SCALE = 40;
const MARGIN = 12;

/**
 * @param {OffscreenCanvas} canvas
 * @param {ImageData} pixels
 */
function hold(canvas, pixels) {
  const { width, height } = pixels;
  Object.assign(canvas, { width, height }).getContext("2d")?.putImageData(pixels, 0, 0);
}

export class Viewer {
  /** @type {ImageBitmap | null} */
  photo = null;
  #shown = new OffscreenCanvas(1, 1);
  #layer = new OffscreenCanvas(1, 1);
  #lines = new OffscreenCanvas(1, 1);
  /** Of the layer. Its lines stay as they are. */
  opacity = 1;
  photoAlone = false;
  /** @type {Marks} */
  marks = { hints: [], corners: [] };
  /**
   * A mouse stays at its place on the canvas while the picture moves under it. A finger has left
   * the glass, so the pixel that it tapped is kept.
   * @type {{place?: Point, tapped?: Point}}
   */
  #pointer = {};

  /** An image pixel's size, and the image's corner, in the canvas's CSS pixels. */
  scale = 1;
  left = 0;
  top = 0;
  #fitted = true;
  #drawing = false;

  #onPoint;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} onPoint called whenever another pixel may be under the pointer
   */
  constructor(canvas, onPoint) {
    this.canvas = canvas;
    this.#onPoint = onPoint;
    new ResizeObserver(() => (this.#fitted ? this.fit() : this.redraw())).observe(canvas);
  }

  /** @param {{place?: Point, tapped?: Point}} pointer */
  point(pointer) {
    this.#pointer = pointer;
    this.#onPoint();
  }

  /** The pixel under the pointer, which may lie outside the image. */
  get #pointed() {
    const { place, tapped } = this.#pointer;
    return place ? this.pixelAt(place) : tapped;
  }

  /** The pixel of the image under the pointer. */
  get hovered() {
    const pixel = this.#pointed;
    return pixel && this.holds(pixel) ? pixel : null;
  }

  /**
   * Starts on another frame, or on none.
   * @param {ImageBitmap | null} photo
   */
  setPhoto(photo) {
    this.photo = photo;
    this.#pointer.tapped = undefined;
    this.setLayer();
    this.fit();
  }

  /** @param {number} gamma above 1 lightens the shadows */
  setGamma(gamma) {
    const photo = this.photo;
    if (!photo) return;
    const { width, height } = photo;
    const pen = Object.assign(this.#shown, { width, height }).getContext("2d");
    pen?.drawImage(photo, 0, 0);
    if (pen && gamma !== 1) {
      const levels = Uint8ClampedArray.from(
        { length: 256 },
        (_, i) => 255 * (i / 255) ** (1 / gamma),
      );
      const pixels = pen.getImageData(0, 0, width, height);
      const bytes = pixels.data;
      for (let i = 0; i < bytes.length; i++) bytes[i] = levels[bytes[i]];
      pen.putImageData(pixels, 0, 0);
    }
    this.redraw();
  }

  setLayer(pixels = new ImageData(1, 1), lines = new ImageData(1, 1)) {
    hold(this.#layer, pixels);
    hold(this.#lines, lines);
    this.redraw();
  }

  #centre() {
    return { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 };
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
    this.#onPoint();
  }

  /**
   * @param {number} factor
   * @param {Point} about the place on the canvas that stays still
   */
  zoom(factor, about = this.#pointer.place ?? this.#centre()) {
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
    this.#onPoint();
  }

  /**
   * The image pixel at a place on the canvas. It may lie outside the image.
   * @param {Point} place
   */
  pixelAt(place) {
    const x = Math.floor((place.x - this.left) / this.scale);
    const y = Math.floor((place.y - this.top) / this.scale);
    return { x, y };
  }

  /** @param {Point} pixel */
  holds({ x, y }) {
    const { width, height } = this.photo ?? { width: 0, height: 0 };
    return x >= 0 && y >= 0 && x < width && y < height;
  }

  /**
   * The nearest pixel of the image.
   * @param {Point} pixel
   */
  clamp({ x, y }) {
    const { width, height } = this.photo ?? { width: 1, height: 1 };
    return { x: Math.max(Math.min(x, width - 1), 0), y: Math.max(Math.min(y, height - 1), 0) };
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
    pen.drawImage(this.#shown, 0, 0);
    if (this.photoAlone) return;
    pen.globalAlpha = this.opacity;
    pen.drawImage(this.#layer, 0, 0);
    pen.globalAlpha = 1;
    pen.drawImage(this.#lines, 0, 0);

    pen.translate(0.5, 0.5);
    const marker = new Marker(pen, this.scale);
    const { hints, corners, highlighted, tip } = this.marks;
    const { tapped } = this.#pointer;
    const mouse = (!tapped && this.#pointed) || null;
    for (const { hint, colour, pending } of hints) marker.hint(hint, colour, pending);
    if (highlighted) marker.highlight(highlighted);
    if (tip && corners.length) marker.corners(corners, mouse, tip.colour);
    if (tip && mouse) marker.tip(mouse, tip);
    if (tapped) marker.ring(tapped);
  }
}
