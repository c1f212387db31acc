// Joins the parts of the page: the buttons, the keys and the address.

import { askForToken, call } from "./common/api.js";
import { onReconnect } from "./common/connection.js";
import { ask, byId, find, make } from "./common/dom.js";
import { downloadName } from "./common/files.js";
import { watchKeys } from "./common/keys.js";
import { attempt, onChoice, say, whileBusy } from "./common/messages.js";
import { Carrier } from "./frame/carry.js";
import { Editor } from "./frame/editor.js";
import { VIEWS } from "./frame/layers.js";
import { addBirdsEye } from "./frame/objects.js";
import { CLASS_KEYS } from "./frame/panels.js";
import { Session } from "./frame/session.js";
import { TOOLS } from "./frame/tools.js";
import { addClassesDialog } from "./labels/classes.js";
import { addImportDialog } from "./labels/import.js";
import { JobList } from "./list/jobs.js";
import { watchUploads } from "./list/upload.js";
import "./models/dialog.js";
import { addEraseDialog } from "./privacy/erase.js";

const ZOOM_STEP = 1.5;
const DOWNLOAD_START_MS = 60_000;

/** @type {Session} */
const session = new Session(render, () => ({ spread: editor.pen.spread, class: editor.pen.class }));
const editor = new Editor(session);
const carrier = new Carrier(session);
const viewer = editor.viewer;
addBirdsEye(session);
const jobs = new JobList(writeAddress);
/** The job that the page last showed, so that the address is written once for each. */
let shownId = "";

function render() {
  const { id, job, review } = session.frame;
  const saved = review?.corrections.saved;
  const corrections = saved?.saved_at || saved?.approved ? saved : null;
  editor.render();
  jobs.show(id, review ? { ...review.job, corrections } : job?.status === "done" ? undefined : job);
  if (id !== shownId) writeAddress();
  shownId = id;
  carrier.follow();
}

/** The address is ?FILTERS#JOB, and each change to either is a step in the browser's history. */
function writeAddress() {
  const [filters, id] = [String(jobs.filters), session.frame.id];
  if (location.search.slice(1) === filters && location.hash.slice(1) === id) return;
  history.pushState(null, "", location.pathname + (filters && `?${filters}`) + (id && `#${id}`));
}

/** @param {boolean} first the list has not been read yet */
async function followAddress(first) {
  const [before, id] = [String(jobs.filters), location.hash.slice(1)];
  jobs.filters = new URLSearchParams(location.search);
  const filters = String(jobs.filters);
  history.replaceState(null, "", location.pathname + (filters && `?${filters}`) + location.hash);
  const listing = (first || filters !== before) && jobs.refresh();
  await session.open(id);
  // The user may have chosen to stay.
  writeAddress();
  await listing;
}

/** Takes up everything that failed for want of a connection or a token. */
function resume() {
  editor.resume();
  return Promise.all([jobs.refresh(), session.resume()]);
}

/** @param {1 | -1} step */
async function goTo(step) {
  const id = await jobs.neighbour(step);
  if (id) await session.open(id);
  else say("action", `There is no ${step > 0 ? "next" : "previous"} job in the list.`);
}

async function nextToReview() {
  const id = await jobs.nextToReview();
  if (!id) say("action", "Approved. Nothing in this list is left to review.");
  return id;
}

/**
 * @template T
 * @param {() => Promise<T>} change a call that may change any job
 */
const changeJobs = (change) => session.aroundChange(change).finally(() => jobs.refresh());

const showAlike = () => session.frame.review && jobs.showAlike(session.frame.id);
const takeCornerBack = () => session.draft({ corners: session.frame.corners.slice(0, -1) });
const dropPolygon = () => session.draft({ corners: [] });
const redo = () => session.edit((corrections) => corrections.travel("redo"));

function undo() {
  if (session.frame.corners.length) takeCornerBack();
  else session.edit((corrections) => corrections.travel("undo"));
}

/** @param {string} choice where the file comes from, "/" and its name */
async function download(choice) {
  const review = session.frame.review;
  const [source, name] = choice.split("/");
  if (!review) return;
  if (source === "refine" && !(await session.withoutPolygon(() => true))) return;
  if (source === "export" && !(await session.save())) return;
  const path =
    source === "export" ? `v1/export/${name}?jobs=${review.job.id}` : `${review.path}/${name}`;
  const file = await (source === "refine" ? review.corrected(name) : call(path));
  const href = URL.createObjectURL(file);
  Object.assign(make("a", ""), { href, download: downloadName(review.job, name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
}

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  undo,
  redo,
  clear: () => session.edit((corrections) => corrections.edit([])),
  carry: () => carrier.carry(),
  "close-polygon": () => session.closePolygon(),
  "drop-polygon": dropPolygon,
  save: () => session.save(),
  approve: () => session.approve(),
  withdraw: () => session.withdraw(),
  alike: showAlike,
  previous: () => goTo(-1),
  next: () => goTo(1),
  "zoom-in": () => viewer.zoom(ZOOM_STEP),
  "zoom-out": () => viewer.zoom(1 / ZOOM_STEP),
  fit: () => viewer.fit(),
  "retry-job": () => session.retry().then(() => jobs.refresh()),
  "delete-job": () => session.remove().then(() => jobs.refresh()),
  refresh: resume,
  "set-token": async () => (await askForToken("")) && resume(),
  "show-help": () => ask("help"),
};
for (const [id, run] of Object.entries(BUTTONS))
  byId(id).addEventListener("click", () => attempt(run));

onChoice("jobs", (id) => session.open(id));

const downloads = find("#download", HTMLSelectElement);
downloads.addEventListener("change", () => {
  const choice = downloads.value;
  downloads.value = "";
  attempt(() => download(choice));
});

watchKeys(
  [
    { keys: CLASS_KEYS, run: (index) => editor.chooseClass(session.frame.review?.classes[index]) },
    {
      keys: [",", "."],
      help: "Previous and next class",
      run: (index) => editor.stepClass(index ? 1 : -1),
      repeats: true,
    },
    {
      keys: ["D"],
      help: "Choose the class under the pointer",
      run: () =>
        viewer.hovered && editor.chooseClass(session.frame.review?.inspect(viewer.hovered).name),
    },
    {
      keys: ["Q", "W", "E", "R", "T"],
      help: "Labels, disparity, uncertainty, boundaries, objects",
      run: (index) => editor.chooseView(Object.keys(VIEWS)[index]),
    },
    {
      keys: ["I", "C", "B", "V", "G", "K", "U", "M"],
      help: "Look, click, brush, box, polygon, erase, split, merge",
      run: (index) => editor.chooseTool(TOOLS[index]),
    },
    { keys: ["Enter"], help: "Close the polygon", run: () => session.closePolygon() },
    { keys: ["Escape"], help: "Drop the unfinished polygon", run: dropPolygon },
    {
      keys: ["Delete", "Backspace"],
      help: "Take back a corner, or remove the correction under the pointer",
      run(_, repeated) {
        if (session.frame.corners.length) takeCornerBack();
        else if (!repeated) editor.tools.erase(viewer.hovered);
      },
      repeats: true,
    },
    { keys: ["O"], help: "Outlines alone", run: () => editor.toggleFill() },
    { keys: ["H"], help: "Lighten the shadows", run: () => editor.toggleLightening() },
    {
      keys: ["[", "]"],
      help: "Smaller and larger brush",
      run: (index) => editor.resizeBrush(index ? 1 : -1),
      repeats: true,
    },
    {
      keys: ["-", "+", "="],
      help: "Zoom out and in",
      run: (index) => viewer.zoom(index ? ZOOM_STEP : 1 / ZOOM_STEP),
      repeats: true,
    },
    { keys: ["F"], help: "Fit the image", run: () => viewer.fit() },
    {
      keys: ["L"],
      help: "Hide and show the list of jobs",
      run: () => document.body.classList.toggle("wide"),
    },
    { keys: ["Z", "Ctrl+Z"], help: "Undo", run: undo, repeats: true },
    { keys: ["Ctrl+Y", "Ctrl+Shift+Z"], help: "Redo", run: redo, repeats: true },
    { keys: ["J"], help: "Carry over earlier frames' corrections", run: () => carrier.carry() },
    { keys: ["S", "Ctrl+S"], help: "Save", run: () => session.save() },
    {
      keys: ["A"],
      help: "Approve, and open the next frame to review",
      run: () => session.approveAndGoOn(nextToReview),
    },
    { keys: ["N", "P"], help: "Next and previous job", run: (index) => goTo(index ? -1 : 1) },
    { keys: ["Y"], help: "List the frames that look like this one", run: showAlike },
    { keys: ["?"], run: () => ask("help") },
  ],
  {
    Space: (down) => (editor.pointer.panning = down),
    X(down) {
      viewer.photoAlone = down;
      viewer.redraw();
    },
  },
  () => Boolean(session.frame.stroke),
);

addClassesDialog(changeJobs);
addImportDialog(() => jobs.selection(), changeJobs);
addEraseDialog(session, () => jobs.refresh());
watchUploads((id) => Promise.all([jobs.refresh(), session.open(id)]));
onReconnect(() => whileBusy(resume));
addEventListener("popstate", () => attempt(() => followAddress(false)));
addEventListener("beforeunload", (event) => {
  if (session.unsaved || session.frame.writing) event.preventDefault();
});

editor.render();
attempt(() => followAddress(true));
