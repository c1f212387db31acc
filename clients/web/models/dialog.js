// The Models dialog: starting and following trainings, and the versions that each name has served.

import { callJson } from "../common/api.js";
import { addDialog } from "../common/dialogs.js";
import { make } from "../common/dom.js";
import { showComparison } from "./comparison.js";
import { button, field, nameOf, post, table, titleOf, when } from "./parts.js";
import { versionsPanel } from "./versions.js";

/**
 * @typedef {import("../common/dialogs.js").OpenDialog} OpenDialog
 *
 * @typedef {object} Training
 * @property {string} id
 * @property {"queued" | "running" | "done" | "failed" | "cancelled"} status
 * @property {string} name
 * @property {import("./parts.js").Reference} from
 * @property {import("./parts.js").Reference | null} teacher
 * @property {string} created_at
 * @property {number} progress
 * @property {string | null} stage
 * @property {string | null} version
 * @property {boolean} served
 * @property {Record<string, number> | null} frames
 * @property {import("./comparison.js").Comparison[]} comparisons
 * @property {{detail: string} | null} error
 */

const POLL_S = 1;
const LISTED = 20;
const VERDICTS = { ok: "no worse than", worse: "worse than", unknown: "not scored against" };

/** @param {Training} training */
const isUnfinished = ({ status }) => status === "queued" || status === "running";

/** @param {Training} training */
function stateOf(training) {
  if (training.status === "running")
    return make(
      "span",
      "",
      Object.assign(make("progress", ""), { value: training.progress }),
      ` ${training.stage ?? ""}`,
    );
  if (training.status === "failed") return make("span", "error", training.error?.detail ?? "");
  if (training.status !== "done") return training.status;
  const { verdict, against } = training.comparisons[training.comparisons.length - 1];
  const served = training.served ? "served" : "not served";
  return make(
    "span",
    verdict === "worse" ? "error" : "",
    `${served}, ${VERDICTS[verdict]} ${against.name}`,
  );
}

/**
 * @param {OpenDialog} dialog
 * @param {string[]} names of the served models, the default first
 * @param {() => unknown} started
 */
function startForm({ attempt }, names, started) {
  const from = make("select", "", ...names.map((name) => new Option(name)));
  const name = Object.assign(make("input", ""), { required: true, placeholder: "tuned" });
  const form = make(
    "form",
    "inline",
    field("Train from", from),
    field("Name", name),
    make("button", "primary", "Train on the approved jobs"),
  );
  form.id = "start-training";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() =>
      post("v1/trainings", { from: from.value, name: name.value.trim() }).then(started),
    );
  });
  return form;
}

/** @param {OpenDialog} dialog */
async function showOverview(dialog) {
  const left = new AbortController();
  const signal = AbortSignal.any([dialog.signal, left.signal]);
  const back = () => showOverview(dialog);
  const list = Object.assign(make("div", ""), { id: "trainings" });
  const served = await callJson("v1/models", { signal });
  /** @type {string[]} */
  const names = [...new Set([served.default, ...served.models.map(nameOf)])];
  const versions = versionsPanel(dialog, names);
  let [shown, polling, asked, answered] = ["", false, 0, 0];

  /** @param {Training} training */
  function actionFor(training) {
    if (isUnfinished(training))
      return button("Cancel", dialog, () =>
        post(`v1/trainings/${training.id}/cancel`).then(refresh),
      );
    if (!training.version) return "";
    return button("Compare and promote", dialog, () => {
      left.abort();
      return showComparison(dialog, training, names, back);
    });
  }

  async function refresh() {
    const turn = ++asked;
    /** @type {{trainings: Training[]}} */
    const { trainings } = await callJson(`v1/trainings?limit=${LISTED}`, { signal });
    if (turn < answered) return; // a newer list is on the screen
    answered = turn;
    const rows = trainings.map((each) => [
      each.name,
      titleOf(each.from),
      when(each.created_at),
      stateOf(each),
      actionFor(each),
    ]);
    // Rows are replaced only with their status, so that a button stays under the pointer.
    const statuses = JSON.stringify(trainings.map(({ id, status }) => [id, status]));
    if (statuses === shown)
      list
        .querySelectorAll("tbody tr")
        .forEach((row, i) => row.children[3].replaceChildren(rows[i][3]));
    else
      list.replaceChildren(
        rows.length
          ? table(["Name", "From", "Started", "State", ""], rows)
          : make("p", "quiet", "No training yet. Approve some jobs, then start one."),
      );
    shown = statuses;
    versions.offer(trainings.filter((each) => each.served).map(nameOf));
    const oldest = trainings.filter(isUnfinished).pop();
    if (oldest && !polling) follow(oldest.id);
  }

  /** @param {string} id */
  async function follow(id) {
    polling = true;
    try {
      await callJson(`v1/trainings/${id}?wait=${POLL_S}`, { signal });
      polling = false;
      await refresh();
    } catch (error) {
      polling = false;
      if (!signal.aborted) dialog.attempt(() => Promise.reject(error));
    }
  }

  await Promise.all([refresh(), versions.refresh()]);
  dialog.body.replaceChildren(
    startForm(dialog, names, refresh),
    list,
    make("h3", "", "Versions"),
    versions.element,
  );
}

addDialog("models", "Models", "Models and trainings", showOverview);
