// The text around the picture: classes, legend, what is under the pointer, and the frame's state.

import { jobName } from "./api.js";
import { byId, find, make, percent, swatch } from "./dom.js";

/** @typedef {import("./review.js").Review} Review */

/** The keys that choose the first ten classes. */
export const CLASS_KEYS = [..."1234567890"];

/** @param {Review} review */
export function showFrame({ job, result, colours }) {
  const buttons = result.classes.map((name, index) => {
    const key = make("kbd", "", CLASS_KEYS[index] ?? "");
    const parts = [key, swatch(colours[index]), make("span", "name", name), make("span", "belief")];
    return Object.assign(make("button", "", ...parts), { value: name });
  });
  byId("classes").replaceChildren(...buttons);
  const facts = [jobName(job), `${result.width}×${result.height}`, `model ${result.model.name}`];
  byId("about").textContent = [...facts, `job ${job.id}`].join(" · ");
  byId("welcome").hidden = true;
  document.title = `${jobName(job)} · stereomrf`;
  for (const group of document.querySelectorAll("fieldset")) group.disabled = false;
}

/** @param {import("./layers.js").Layer["legend"]} legend */
export function showLegend(legend) {
  const entries = legend.map(({ name, colour }) =>
    make("span", "", swatch(colour.slice(0, 3)), name),
  );
  byId("legend").replaceChildren(...entries);
}

/** @param {Review} review */
export function showState({ hints, past, future, unsaved, saved }) {
  const approved = saved.approved && !unsaved;
  const enabled = { undo: past.length, redo: future.length, clear: hints.length, save: unsaved };
  for (const [id, on] of Object.entries(enabled)) find(`#${id}`, HTMLButtonElement).disabled = !on;
  byId("approve").textContent = approved ? "Withdraw" : "Approve";

  const count = `${hints.length || "No"} correction${hints.length === 1 ? "" : "s"}`;
  const state = (unsaved && "unsaved") || (approved && "approved") || (hints.length && "saved");
  byId("state").textContent = state ? `${count}, ${state}` : count;
  byId("state").className = state || "quiet";
}

/**
 * @param {Review} review
 * @param {import("./viewer.js").Point | null} pixel
 */
export function showHover(review, pixel) {
  const found = pixel && review.inspect(pixel.x, pixel.y);
  const unknown = review.result.camera?.baseline_m ? "unknown" : "no calibration";
  const texts = {
    class: found && (found.name ?? "none"),
    distance: found && (Number.isNaN(found.metres) ? unknown : `${found.metres.toFixed(2)} m`),
    disparity: found && (found.disparity ? `${found.disparity.toFixed(2)} px` : "unknown"),
    pixel: pixel && `${pixel.x}, ${pixel.y}`,
  };
  for (const [name, text] of Object.entries(texts)) byId(`hover-${name}`).textContent = text;
  byId("classes")
    .querySelectorAll("button")
    .forEach((button, index) => {
      const [bar, belief] = [button.lastElementChild, found?.beliefs[index]];
      if (!(bar instanceof HTMLElement)) return;
      bar.textContent = belief === undefined ? "" : percent(belief);
      bar.style.setProperty("--share", percent(belief ?? 0));
    });
}
