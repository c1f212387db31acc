// The text around the picture: classes, legend, what is under the pointer, and the frame's state.

import { jobName } from "../common/api.js";
import { byId, enable, find, make, percent, swatch } from "../common/dom.js";
import { explain } from "../common/errors.js";

/**
 * @typedef {import("./review.js").Review} Review
 * @typedef {import("./session.js").Session} Session
 */

/** The keys that choose the first ten classes. */
export const CLASS_KEYS = [..."1234567890"];
/** Below this disparity, in pixels, the matcher's error is as large as the distance itself. */
const LEAST_DISPARITY = 1;

/** @param {Review | undefined} review */
export function showClasses(review) {
  // The last frame's classes stay while the next one loads, so that the panel keeps still.
  if (!review) return;
  const buttons = review.classes.map((name, index) => {
    const key = make("kbd", "", CLASS_KEYS[index] ?? "");
    const colour = swatch(review.colours[index]);
    const button = make("button", "", key, colour, make("span", "name", name));
    button.append(make("span", "belief"));
    return Object.assign(button, { value: name });
  });
  byId("classes").replaceChildren(...buttons);
}

/** @param {import("./layers.js").Layer["legend"]} legend */
export function showLegend(legend) {
  const entries = legend.map(({ name, colour }) =>
    make("span", "", swatch(colour.slice(0, 3)), name),
  );
  byId("legend").replaceChildren(...entries);
}

/**
 * What stands in the picture's place while there is none, and the facts under it.
 * @param {Session["frame"]} frame
 */
function showFrame({ id, job, review, failure }) {
  byId("welcome").hidden = Boolean(id);
  byId("opening").hidden = Boolean(!id || review || failure);
  byId("failure").hidden = !failure;
  const ended = job && job.status !== "done";
  byId("failure-title").textContent = ended
    ? "This job has no result"
    : "This job cannot be opened";
  byId("failure-reason").textContent = failure ? explain(failure) : "";
  byId("failure-actions").hidden = !ended;

  const { width, height, model } = review?.result ?? {};
  const facts = [job && jobName(job), job?.vehicle, width && `${width}×${height}`];
  facts.push(model && `model ${model.name}`, id && `job ${id}`);
  byId("about").textContent = byId("about").title = facts.filter(Boolean).join(" · ");
  document.title = job ? `${jobName(job)} · stereomrf` : "stereomrf";
}

/** @param {Session} session */
function stateOf({ frame: { review, writing }, unsaved }) {
  if (writing) return "saving";
  if (unsaved) return "unsaved";
  if (review?.corrections.saved.approved) return "approved";
  return review?.corrections.saved.saved_at ? "saved" : "";
}

/** @param {Session} session */
export function showState(session) {
  const { review, corners } = session.frame;
  const { hints = [], past = [], future = [] } = review?.corrections ?? {};
  const [state, correctable] = [stateOf(session), Boolean(review?.correctable)];
  showFrame(session.frame);
  for (const group of document.querySelectorAll("fieldset")) {
    group.disabled = group.classList.contains("needs-labels") ? !correctable : !review;
  }
  find("#download-labels", HTMLOptGroupElement).disabled = !correctable;
  enable({
    "view-labels": correctable,
    "view-uncertainty": correctable,
    "view-objects": correctable,
    undo: past.length || corners.length,
    redo: future.length,
    clear: hints.length,
    "close-polygon": session.canClosePolygon,
    "drop-polygon": corners.length,
    save: state === "unsaved",
    approve: state !== "approved",
  });
  byId("withdraw").hidden = state !== "approved";

  const count = `${hints.length || "No"} correction${hints.length === 1 ? "" : "s"}`;
  const text = correctable ? [count, state].filter(Boolean).join(", ") : "Depth only";
  byId("state").textContent = review ? text : "";
  byId("state").className = state || "quiet";
}

/**
 * @param {Review} review
 * @param {ReturnType<Review["inspect"]>} found
 */
function distanceOf(review, { name, disparity }) {
  const camera = review.result.camera;
  if (!camera?.baseline_m) return "no calibration";
  if (name === "sky") return "infinite";
  const [metres, farthest] = [disparity, LEAST_DISPARITY - camera.doffs].map((px) =>
    review.metres(px),
  );
  if (Number.isNaN(metres)) return "unknown";
  if (metres > farthest) return `over ${Number(farthest.toPrecision(2))} m`;
  return `${Number(metres.toPrecision(3))} m`;
}

/**
 * @param {Review | undefined} review
 * @param {import("./viewer.js").Point | null} pixel
 */
export function showReadings(review, pixel) {
  const found = review && pixel && review.inspect(pixel);
  const texts = {
    class: found && (found.name ?? "none"),
    distance: found && distanceOf(review, found),
    disparity:
      found && (Number.isNaN(found.disparity) ? "unknown" : `${found.disparity.toFixed(2)} px`),
    pixel: found && `${pixel.x}, ${pixel.y}`,
  };
  for (const [name, text] of Object.entries(texts)) byId(`hover-${name}`).textContent = text ?? "";
  byId("classes")
    .querySelectorAll(".belief")
    .forEach((bar, index) => {
      const belief = found?.beliefs[index];
      if (!(bar instanceof HTMLElement)) return;
      bar.textContent = belief === undefined ? "" : percent(belief);
      bar.style.setProperty("--share", percent(belief ?? 0));
    });
}
