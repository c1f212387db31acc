// Turns the mouse, a pen and fingers into clicks, drags, pans and zooms.

import { attempt } from "../common/messages.js";

/**
 * @typedef {import("./viewer.js").Point} Point
 *
 * @typedef {object} Press
 * @property {Point} place on the canvas
 * @property {boolean} secondary with the right button, or with Alt
 * @property {boolean} double the second press of a double click
 *
 * @typedef {object} Gesture one with no drag pans the picture instead
 * @property {() => unknown} [click]
 * @property {(place: Point) => unknown} [drag]
 * @property {(completed: boolean) => unknown} [end]
 */

/** A press that strays less than this, in CSS pixels, is a click. */
const CLICK_SLACK = { mouse: 4, touch: 12 };
/** A press this soon after a click, and within half of the slack, makes a double click. */
const DOUBLE_CLICK_MS = 400;
const WHEEL_LINE_PX = 30;
/** Turning the wheel this far zooms by a factor of e. */
const WHEEL_ZOOM_PX = 500;

/**
 * @param {Point} first
 * @param {Point} second
 */
const gap = (first, second) => Math.hypot(first.x - second.x, first.y - second.y);

/** @param {PointerEvent} event */
const slackOf = (event) => CLICK_SLACK[event.pointerType === "touch" ? "touch" : "mouse"];

/** @param {Point[]} fingers */
function spanOf([first, second]) {
  const middle = { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2 };
  return { middle, size: Math.max(gap(first, second), 1) };
}

export class Pointer {
  /** Space is down. */
  panning = false;
  /**
   * The place of each finger on the glass.
   * @type {Map<number, Point>}
   */
  #fingers = new Map();
  /** @type {{id: number, gesture: Gesture, start: Point, last: Point, moved: boolean} | null} */
  #active = null;
  #lastClick = { place: { x: 0, y: 0 }, time: -Infinity };
  #viewer;
  #begin;

  /**
   * @param {import("./viewer.js").Viewer} viewer
   * @param {(press: Press) => Gesture} begin
   */
  constructor(viewer, begin) {
    this.#viewer = viewer;
    this.#begin = begin;
    const canvas = viewer.canvas;
    canvas.addEventListener("pointerdown", (event) => this.#down(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#up(event));
    canvas.addEventListener("pointercancel", (event) => this.#up(event));
    canvas.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") viewer.point({});
    });
    // A key between two clicks makes them two.
    addEventListener("keydown", ({ repeat }) => repeat || (this.#lastClick.time = -Infinity));
    // Chromium would take a quick pinch for a fling, and spend the next tap on stopping it.
    canvas.addEventListener("touchstart", (event) => event.preventDefault());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
      viewer.zoom(Math.exp((-event.deltaY * unit) / WHEEL_ZOOM_PX), this.#placeOf(event));
    });
  }

  /** @param {MouseEvent} event */
  #placeOf(event) {
    const { left, top } = this.#viewer.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const [id, place] = [event.pointerId, this.#placeOf(event)];
    // A hand that rests on the glass while a pen draws is no finger.
    if (event.button > 2 || (this.#active && !this.#fingers.has(this.#active.id))) return;
    this.#viewer.canvas.setPointerCapture(id);
    if (event.pointerType === "touch") this.#fingers.set(id, place);
    else this.#fingers.clear();
    // The first finger of a pinch has drawn nothing.
    this.#end(false);
    if (this.#fingers.size > 1) return;

    const secondary = event.button === 2 || event.altKey;
    const double =
      event.timeStamp - this.#lastClick.time < DOUBLE_CLICK_MS &&
      gap(place, this.#lastClick.place) < slackOf(event) / 2;
    const pans = event.button === 1 || this.panning;
    const gesture = pans ? {} : this.#begin({ place, secondary, double });
    this.#active = { id, gesture, start: place, last: place, moved: false };
    this.#move(event);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [place, active] = [this.#placeOf(event), this.#active];
    if (this.#fingers.has(event.pointerId)) this.#moveFinger(event.pointerId, place);
    if (active?.id === event.pointerId) {
      active.moved ||= gap(place, active.start) >= slackOf(event);
      if (active.gesture.drag) active.gesture.drag(place);
      else if (active.moved) this.#viewer.pan(place.x - active.last.x, place.y - active.last.y);
      if (active.moved) active.last = place;
    }
    if (event.pointerType !== "touch") this.#viewer.point({ place });
  }

  /**
   * With two fingers, what lies between them stays between them.
   * @param {number} id
   * @param {Point} place
   */
  #moveFinger(id, place) {
    const before = [...this.#fingers.values()];
    this.#fingers.set(id, place);
    if (before.length < 2) return;
    const [from, to] = [spanOf(before), spanOf([...this.#fingers.values()])];
    this.#viewer.zoom(to.size / from.size, from.middle);
    this.#viewer.pan(to.middle.x - from.middle.x, to.middle.y - from.middle.y);
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const active = this.#active;
    this.#fingers.delete(event.pointerId);
    if (active?.id !== event.pointerId) return;
    const completed = event.type === "pointerup";
    this.#end(completed);
    if (!completed || active.moved) return;
    this.#lastClick = { place: active.start, time: event.timeStamp };
    if (event.pointerType === "touch")
      this.#viewer.point({ tapped: this.#viewer.pixelAt(active.start) });
    if (active.gesture.click) attempt(active.gesture.click);
  }

  /** @param {boolean} completed */
  #end(completed) {
    const end = this.#active?.gesture.end;
    this.#active = null;
    if (end) attempt(() => end(completed));
  }
}
