// Turns clicks, drags and the wheel into hints, pans and zooms.

/**
 * @typedef {import("./review.js").Hint} Hint
 * @typedef {import("./viewer.js").Point} Point
 *
 * @typedef {object} Pen what the user has chosen to draw with
 * @property {string} tool "click", "brush", "box" or "polygon"
 * @property {number} radius
 * @property {boolean} spread
 * @property {boolean} panning Space is down
 * @property {readonly number[]} colour
 *
 * @typedef {object} Handlers
 * @property {() => Pen} pen
 * @property {(shape: Hint) => void} draw
 * @property {(pixel: Point) => void} corner of a polygon; it may lie outside the image
 * @property {(pixel: Point) => void} deny
 * @property {(pixel: Point | null) => void} hover
 *
 * @typedef {{move: (place: Point) => void, end: () => void}} Gesture
 */

/** A press that strays less than this, in CSS pixels, is a click. */
const CLICK_SLACK = 4;

/** @param {MouseEvent} event */
const placeOf = (event) => ({ x: event.offsetX, y: event.offsetY });

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {Point} start
 * @param {(pixel: Point) => void} [click]
 * @param {boolean} anywhere a click outside the image counts too
 * @returns {Gesture}
 */
function panOrClick(viewer, start, click, anywhere = false) {
  let last = start;
  return {
    move(place) {
      if (last === start && Math.hypot(place.x - start.x, place.y - start.y) < CLICK_SLACK) return;
      viewer.pan(place.x - last.x, place.y - last.y);
      last = place;
    },
    end() {
      const { x, y, inside } = viewer.pixelAt(start);
      if (last === start && (inside || anywhere)) click?.({ x, y });
    },
  };
}

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {Pen} pen
 * @param {Handlers["draw"]} draw
 * @returns {Gesture}
 */
function brush(viewer, pen, draw) {
  /** @type {number[][]} */
  const points = [];
  const hint = { points, radius: pen.radius, spread: pen.spread };
  let touched = false;
  return {
    move(place) {
      const { x, y, inside } = viewer.pixelAt(place);
      const last = points.at(-1);
      if (last && Math.hypot(x - last[0], y - last[1]) < pen.radius / 4) return;
      touched ||= inside;
      points.push([x, y]);
      viewer.draft = { hint, colour: pen.colour };
    },
    end: () => touched && draw(hint),
  };
}

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {Point} start
 * @param {Pen} pen
 * @param {Handlers["draw"]} draw
 * @returns {Gesture}
 */
function box(viewer, start, pen, draw) {
  const from = viewer.clamp(viewer.pixelAt(start));
  const hint = { object: [0, 0, 0, 0] };
  return {
    move(place) {
      const to = viewer.clamp(viewer.pixelAt(place));
      hint.object = [Math.min, Math.max].flatMap((end) => [end(from.x, to.x), end(from.y, to.y)]);
      viewer.draft = { hint, colour: pen.colour };
    },
    end() {
      const [left, top, right, bottom] = hint.object;
      if (right > left && bottom > top) draw(hint);
    },
  };
}

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {PointerEvent} event
 * @param {Handlers} handlers
 */
function begin(viewer, event, handlers) {
  const [pen, start] = [handlers.pen(), placeOf(event)];
  if (event.button === 1 || pen.panning) return panOrClick(viewer, start);
  if (event.button === 2 || event.altKey) return panOrClick(viewer, start, handlers.deny);
  if (pen.tool === "brush") return brush(viewer, pen, handlers.draw);
  if (pen.tool === "box") return box(viewer, start, pen, handlers.draw);
  if (pen.tool === "polygon") return panOrClick(viewer, start, handlers.corner, true);
  return panOrClick(viewer, start, handlers.draw);
}

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {Handlers} handlers
 */
export function watchPointer(viewer, handlers) {
  const canvas = viewer.canvas;
  /** @type {Gesture | null} */
  let gesture = null;

  /** @param {MouseEvent} event */
  function move(event) {
    gesture?.move(placeOf(event));
    const pixel = (viewer.pointer = viewer.pixelAt(placeOf(event)));
    handlers.hover(pixel.inside ? pixel : null);
    viewer.redraw();
  }

  function stop() {
    gesture = viewer.draft = null;
    viewer.redraw();
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 2 || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    gesture = begin(viewer, event, handlers);
    move(event);
  });
  canvas.addEventListener("pointermove", (event) => event.isPrimary && move(event));
  canvas.addEventListener("pointerup", () => {
    gesture?.end();
    stop();
  });
  canvas.addEventListener("pointercancel", stop);
  canvas.addEventListener("pointerleave", () => {
    viewer.pointer = null;
    handlers.hover(null);
    viewer.redraw();
  });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const distance = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    viewer.zoom(Math.exp(-distance / 500), placeOf(event));
    move(event);
  });
}
