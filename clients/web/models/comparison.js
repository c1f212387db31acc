// A training's model beside another: figures by class, pictures of the scored frames, promotion.

import { call, callJson, jobPath } from "../common/api.js";
import { make } from "../common/dom.js";
import { Refusal } from "../common/errors.js";
import { button, field, post, table, titleOf } from "./parts.js";

/**
 * @typedef {import("../common/dialogs.js").OpenDialog} OpenDialog
 * @typedef {import("./dialog.js").Training} Training
 * @typedef {{before: number | null, after: number | null}} Figures
 *
 * @typedef {object} Scores
 * @property {Figures} accuracy
 * @property {Figures} miou
 * @property {{name: string, pixels: number, iou: Figures, worse: boolean}[]} classes
 *
 * @typedef {object} Verdict
 * @property {import("./parts.js").Reference} against
 * @property {"ok" | "worse" | "unknown"} verdict
 * @property {string[]} reasons
 * @property {{job: string, accuracy: Figures}[]} frames
 * @property {Scores | null} finer
 *
 * @typedef {Scores & Verdict} Comparison
 */

const WAIT_S = 20;

/** @param {Figures} figures */
const changeOf = ({ before, after }) => (after ?? 0) - (before ?? 0);

/** @param {Figures} figures */
const signed = (figures) => `${changeOf(figures) < 0 ? "" : "+"}${changeOf(figures).toFixed(1)}`;

/**
 * @param {Scores} scores
 * @param {string[]} headings
 */
function scoreTable({ accuracy, miou, classes }, headings) {
  /** @type {(name: string, figures: Figures, worse?: boolean) => (Node | string)[]} */
  const row = (name, figures, worse) => [
    name,
    ...[figures.before, figures.after].map((value) => value?.toFixed(1) ?? ""),
    make("span", worse ? "error" : "", signed(figures)),
  ];
  const rows = classes.map(({ name, iou, worse }) => row(`IoU of ${name}`, iou, worse));
  const element = table(headings, [row("Accuracy", accuracy), row("Mean IoU", miou), ...rows]);
  element.className = "scores";
  return element;
}

/**
 * @param {string} caption
 * @param {string} path of an image
 * @param {import("../common/api.js").Call} request
 */
async function picture(caption, path, request) {
  const bitmap = await createImageBitmap(await call(path, request));
  const canvas = Object.assign(make("canvas", ""), { width: bitmap.width, height: bitmap.height });
  canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
  return make("figure", "", canvas, make("figcaption", "quiet", caption));
}

/**
 * The frame that lost most is shown first.
 * @param {OpenDialog} dialog
 * @param {Training} training
 * @param {Comparison} comparison
 */
function pictures({ attempt, signal }, training, { frames, against }) {
  const sorted = [...frames].sort((a, b) => changeOf(a.accuracy) - changeOf(b.accuracy));
  const options = sorted.map(
    ({ job, accuracy }) => new Option(`${job.slice(0, 6)}: accuracy ${signed(accuracy)}`, job),
  );
  const [choice, figures] = [make("select", "", ...options), make("div", "pictures")];
  async function show() {
    const job = choice.value;
    /** @param {string | null} version */
    const by = (version) => `v1/versions/${version}/jobs/${job}/overlay.png`;
    figures.replaceChildren();
    const { hints } = await callJson(`${jobPath(job)}/corrections`, { signal });
    const approved = { method: "POST", body: JSON.stringify({ hints }), signal };
    const shown = await Promise.all([
      picture(`Before: ${titleOf(against)}`, by(against.version), { signal }),
      picture("After: the new model", by(training.version), { signal }),
      picture("Approved", `${jobPath(job)}/refine/overlay.png`, approved),
    ]);
    if (job === choice.value) figures.replaceChildren(...shown);
  }
  choice.addEventListener("change", () => attempt(show));
  attempt(show);
  return [field("Frame", choice), figures];
}

/**
 * @param {OpenDialog} dialog
 * @param {Training} training
 * @param {Comparison} comparison
 */
function describe(dialog, training, comparison) {
  const { against, verdict, reasons, frames, finer } = comparison;
  const other = titleOf(against);
  const scored = `on ${frames.length} approved frame${frames.length === 1 ? "" : "s"} that neither saw`;
  const summary = {
    ok: `No worse than ${other}, ${scored}.`,
    worse: `Worse than ${other}, ${scored}: ${reasons.join("; ")}.`,
    unknown:
      `Not scored against ${other}: every approved frame is like one that the models learned ` +
      "from. Approve frames of another drive, and score it again.",
  }[verdict];
  const line = Object.assign(make("p", verdict === "ok" ? "" : "error", summary), {
    id: "verdict",
  });
  if (!frames.length) return [line];
  const headings = ["In %", other, "New model", "Change"];
  const tables = [comparison, finer].flatMap((each) => (each ? [scoreTable(each, headings)] : []));
  return [line, ...tables, ...pictures(dialog, training, comparison)];
}

/**
 * @param {OpenDialog} dialog
 * @param {Training} training
 * @param {string[]} names of the served models
 * @param {() => unknown} back
 */
export async function showComparison(dialog, training, names, back) {
  const { signal } = dialog;
  const path = `v1/trainings/${training.id}`;
  const target = make("select", "", ...names.map((name) => new Option(name)));
  const [details, outcome] = [make("div", "body"), make("p", "")];
  const forcer = button("Promote all the same", dialog, () => promote(true));
  target.value = training.served ? training.from.name : training.name;
  target.selectedIndex = Math.max(target.selectedIndex, 0);
  outcome.id = "promoted";

  async function show() {
    const name = target.value;
    const { version } = await callJson(`v1/models/${encodeURIComponent(name)}`, { signal });
    if (name !== target.value) return;
    const wanted = version === training.version ? training.from.version : version;
    const comparison = training.comparisons.find(({ against }) => against.version === wanted);
    forcer.hidden = true;
    details.replaceChildren(
      ...(comparison
        ? describe(dialog, training, comparison)
        : [make("p", "quiet", `It has not been scored against what ${name} serves now.`)]),
    );
  }

  async function score() {
    details.replaceChildren(make("p", "quiet", "Scoring, after any training that is ahead…"));
    training = await post(`${path}/compare`, { against: target.value });
    while (training.status !== "done")
      training = await callJson(`${path}?wait=${WAIT_S}`, { signal });
    await show();
    if (training.error) throw new Error(training.error.detail);
  }

  /** @param {boolean} force */
  async function promote(force) {
    const name = target.value;
    outcome.textContent = "";
    try {
      await post(`${path}/promote`, { name, force });
      outcome.textContent = `${name} now serves this model. Go back to roll that back.`;
      forcer.hidden = true;
    } catch (error) {
      if (!(error instanceof Refusal) || !/worse_model|not_compared/.test(error.code)) throw error;
      const why = error.code === "worse_model" ? "is worse than" : "has no score against";
      outcome.textContent = `Not promoted: it ${why} what ${name} serves.`;
      forcer.hidden = name !== target.value;
    }
  }

  target.addEventListener("change", () => dialog.attempt(show));
  const { approved, unlabelled } = training.frames ?? {};
  const teacher = training.teacher ? `, labelled by ${titleOf(training.teacher)}` : "";
  dialog.body.replaceChildren(
    make(
      "div",
      "inline",
      button("Back", dialog, back),
      make(
        "p",
        "",
        `${training.name}, trained from ${titleOf(training.from)} on ${approved} approved jobs ` +
          `and ${unlabelled} others${teacher}`,
      ),
    ),
    make(
      "div",
      "inline",
      field("In place of", target),
      button("Score again", dialog, score),
      button("Promote", dialog, () => promote(false)),
      forcer,
    ),
    outcome,
    details,
  );
  await show();
}
