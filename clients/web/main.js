// The page's state, and what each control does to it.

import { askForToken, call, jobName } from "./api.js";
import { ask, attempt, byId, find, make, onChoice, press, say } from "./dom.js";
import { JobList } from "./jobs.js";
import { watchKeys } from "./keys.js";
import { VIEWS } from "./layers.js";
import { anchorsOf } from "./marker.js";
import { CLASS_KEYS, showFrame, showHover, showLegend, showState } from "./panels.js";
import { watchPointer } from "./pointer.js";
import { PolygonDraft } from "./polygon.js";
import { loadReview } from "./review.js";
import { watchUploads } from "./upload.js";
import { Viewer } from "./viewer.js";

/**
 * @typedef {import("./review.js").Review} Review
 * @typedef {import("./review.js").Hint} Hint
 */

/** How near the pointer a correction must be to be removed, in CSS pixels. */
const PICKING_REACH = 12;
const LIGHTENED_GAMMA = 1.8;

const viewer = new Viewer(find("#canvas", HTMLCanvasElement));
const jobs = new JobList();
const opacity = find("#opacity", HTMLInputElement);
const gamma = find("#gamma", HTMLInputElement);
const spread = find("#spread", HTMLInputElement);
const radius = find("#radius", HTMLInputElement);
const downloads = find("#download", HTMLSelectElement);
const polygon = new PolygonDraft(viewer, (corners) =>
  addHint({ polygon: corners, spread: spread.checked, class: chosen.class }),
);

const chosen = { view: "labels", tool: "click", class: "", panning: false };
/** @type {Review | null} */
let review = null;
/** @type {import("./viewer.js").Point | null} */
let hovered = null;
/** The job that was asked for last. A slower load of an earlier one is dropped. */
let wanted = "";

/** @param {string | undefined} name */
const colourOf = (name = "") => review?.colours[review.result.classes.indexOf(name)] ?? [0, 0, 0];

const showPhoto = () => review && viewer.setPhoto(review.photo, gamma.valueAsNumber);

function showTip() {
  const size = chosen.tool === "brush" ? radius.valueAsNumber : 0;
  viewer.tip = { colour: colourOf(chosen.class), radius: size };
  viewer.redraw();
}

/** @param {number} value */
function showOpacity(value) {
  viewer.opacity = opacity.valueAsNumber = value;
  viewer.redraw();
}

async function paint() {
  const [painted, view] = [review, chosen.view];
  if (!painted) return;
  const { pixels, lines, legend } = await VIEWS[view].paint(painted);
  if (painted !== review || view !== chosen.view) return;
  viewer.setLayer(pixels, lines);
  showLegend(legend);
}

function showProgress() {
  if (!review) return;
  const { hints, saved, job } = review;
  const applied = new Set(review.applied);
  viewer.marks = hints.map((hint) => ({
    hint,
    colour: colourOf(hint.class),
    pending: !applied.has(hint),
  }));
  viewer.redraw();
  showState(review);
  showHover(review, hovered);
  jobs.show(saved.version || saved.approved ? { ...job, corrections: saved } : job);
}

/**
 * Changes the open review, then brings the labels up to date, whether or not the change succeeds.
 * @param {(review: Review) => unknown} action
 */
async function change(action) {
  const changed = review;
  if (!changed) return;
  say("");
  try {
    await action(changed);
  } finally {
    const before = changed.labelling;
    showProgress();
    await changed.refine();
    showProgress();
    if (changed.labelling !== before && VIEWS[chosen.view].followsHints) await paint();
  }
}

/** @param {Hint} hint */
const addHint = (hint) => attempt(() => change((open) => open.edit([...open.hints, hint])));
const undo = () => (polygon.started ? polygon.takeBack() : change((open) => open.travel("undo")));
const redo = () => change((open) => open.travel("redo"));
const save = () => change((open) => open.save());

/** Removes the correction that is nearest the pointer; of two as near, the later. */
function removeHovered() {
  if (!review || !hovered) return;
  const { x, y } = hovered;
  const gaps = review.hints.map((hint) =>
    anchorsOf(hint).reduce(
      (least, at) => Math.min(least, Math.hypot(at[0] - x, at[1] - y) - (hint.radius ?? 0)),
      Infinity,
    ),
  );
  const least = Math.min(...gaps);
  if (least * viewer.scale > PICKING_REACH)
    return say("To remove a correction, point at its dot, its stroke or one of its corners.");
  return change((open) => open.edit(open.hints.filter((_, i) => i !== gaps.lastIndexOf(least))));
}

async function mayLeave() {
  if (!review?.unsaved) return true;
  const answer = await ask("unsaved");
  if (answer === "save") await save();
  return Boolean(answer);
}

/** @param {string | undefined} id */
async function openJob(id) {
  if (!id) return say("There is no further job in the list.");
  if (!(await mayLeave())) return;
  wanted = id;
  say("");
  // The old frame takes no hints while the new one loads, for they would be lost.
  viewer.canvas.inert = true;
  const loaded = await loadReview(id).finally(() => (viewer.canvas.inert = wanted !== id));
  if (wanted !== id) return;
  review = loaded;
  hovered = null;
  history.replaceState(null, "", `#${encodeURIComponent(id)}`);
  showFrame(loaded);
  const classes = loaded.result.classes;
  chooseClass(classes.includes(chosen.class) ? chosen.class : classes[0]);
  polygon.cancel();
  showPhoto();
  viewer.setLayer();
  viewer.fit();
  say(loaded.result.warnings.join(" "));
  showProgress();
  await paint();
}

async function approveAndGoOn() {
  await change((open) => open.approve(true));
  if (review) await openJob(await jobs.neighbour(1));
}

/** @param {string} choice where the file comes from, "/" and its name */
async function download(choice) {
  const open = review;
  if (!open) return;
  const [source, name] = choice.split("/");
  if (source === "export") await save();
  const path =
    source === "export" ? `v1/export/${name}?jobs=${open.job.id}` : `${open.path}/${name}`;
  const reply = await (source === "refine" ? open.withHints(`/${name}`) : call(path));
  const link = make("a", "");
  link.href = URL.createObjectURL(await reply.blob());
  link.download = `${jobName(open.job).replace(/\.\w+$/, "")}-${name}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {string} view */
function chooseView(view) {
  press("views", (chosen.view = view));
  showOpacity(VIEWS[view].opacity);
  return paint();
}

/** @param {string} tool */
function chooseTool(tool) {
  press("tools", (chosen.tool = tool));
  if (tool !== "polygon") polygon.cancel();
  showTip();
}

/** @param {string | undefined} name */
function chooseClass(name) {
  if (name) press("classes", (chosen.class = name));
  showTip();
}

/** @param {number} factor */
function resizeBrush(factor) {
  const size = radius.valueAsNumber * factor;
  radius.valueAsNumber = factor > 1 ? Math.ceil(size) : Math.floor(size);
  showTip();
}

function toggleLightening() {
  gamma.valueAsNumber = gamma.valueAsNumber > 1 ? 1 : LIGHTENED_GAMMA;
  showPhoto();
}

function dismiss() {
  polygon.cancel();
  say("");
}

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  undo,
  redo,
  save,
  clear: () => change((open) => open.edit([])),
  approve: () => change((open) => open.approve(open.unsaved || !open.saved.approved)),
  dismiss: () => say(""),
  "show-help": () => ask("help"),
  "set-token": async () => (await askForToken("")) && jobs.refresh(),
};
for (const [id, run] of Object.entries(BUTTONS))
  byId(id).addEventListener("click", () => attempt(run));

onChoice("views", chooseView);
onChoice("tools", chooseTool);
onChoice("classes", chooseClass);
onChoice("jobs", openJob);

opacity.addEventListener("input", () =>
  showOpacity((VIEWS[chosen.view].opacity = opacity.valueAsNumber)),
);
gamma.addEventListener("input", showPhoto);
radius.addEventListener("input", showTip);

downloads.addEventListener("change", () => {
  const choice = downloads.value;
  downloads.value = "";
  downloads.blur();
  attempt(() => download(choice));
});

watchPointer(viewer, {
  pen: () => ({
    tool: chosen.tool,
    panning: chosen.panning,
    radius: radius.valueAsNumber,
    spread: spread.checked,
    colour: colourOf(chosen.class),
  }),
  draw: (shape) => addHint({ ...shape, class: chosen.class }),
  corner: (pixel) => polygon.add(pixel),
  deny(pixel) {
    const name = review?.inspect(pixel.x, pixel.y).name;
    if (name) addHint({ ...pixel, not: name });
  },
  hover: (pixel) => review && showHover(review, (hovered = pixel)),
});

watchKeys(
  [
    [CLASS_KEYS, "", (index) => chooseClass(review?.result.classes[index])],
    [
      ["D"],
      "Choose the class under the pointer",
      () => hovered && chooseClass(review?.inspect(hovered.x, hovered.y).name),
    ],
    [
      ["Q", "W", "E", "R"],
      "Labels, disparity, uncertainty, boundaries",
      (index) => chooseView(Object.keys(VIEWS)[index]),
    ],
    [
      ["C", "B", "V", "G"],
      "Click, brush, box around an object, polygon",
      (index) => chooseTool(["click", "brush", "box", "polygon"][index]),
    ],
    [["Enter"], "Close the polygon", () => polygon.close()],
    [
      ["Delete", "Backspace"],
      "Remove the correction under the pointer",
      () => (polygon.started ? polygon.takeBack() : removeHovered()),
    ],
    [["O"], "Outlines alone", () => showOpacity(viewer.opacity ? 0 : VIEWS[chosen.view].opacity)],
    [["H"], "Lighten the shadows", toggleLightening],
    [["[", "]"], "Smaller and larger brush", (index) => resizeBrush(index ? 1.25 : 0.8)],
    [["-", "+", "="], "Zoom out and in", (index) => viewer.zoom(index ? 1.5 : 1 / 1.5)],
    [["F"], "Fit the image", () => viewer.fit()],
    [["L"], "Hide and show the list of jobs", () => document.body.classList.toggle("wide")],
    [["Z", "Ctrl+Z"], "Undo", undo],
    [["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", redo],
    [["S", "Ctrl+S"], "Save", save],
    [["A"], "Approve, and open the next job", approveAndGoOn],
    [
      ["N", "P"],
      "Next and previous job",
      async (index) => openJob(await jobs.neighbour(index ? -1 : 1)),
    ],
    [["?"], "", () => ask("help")],
    [["Escape"], "Drop the unfinished polygon", dismiss],
  ],
  {
    Space: (down) => (chosen.panning = down),
    X(down) {
      viewer.photoAlone = down;
      viewer.redraw();
    },
  },
);

watchUploads(async (id) => {
  await jobs.refresh();
  await openJob(id);
});

addEventListener("beforeunload", (event) => review?.unsaved && event.preventDefault());

const openLinkedJob = () => location.hash && openJob(decodeURIComponent(location.hash.slice(1)));
addEventListener("hashchange", () => attempt(openLinkedJob));

chooseTool(chosen.tool);
attempt(async () => {
  await chooseView(chosen.view);
  await jobs.refresh();
  await openLinkedJob();
});
