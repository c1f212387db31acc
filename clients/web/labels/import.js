// The dialog that brings labels in from a COCO or CVAT file.

import { callJson } from "../common/api.js";
import { addDialog } from "../common/dialogs.js";
import { field, make, tick } from "../common/dom.js";
import { sentence } from "../common/errors.js";

/**
 * @typedef {object} Report
 * @property {{name: string, ignored_shapes: number, error: {detail: string} | null}[]} frames
 * @property {number} saved
 * @property {number} unchanged
 * @property {number} failed
 */

const SHOWN_FAILURES = 20;

/** @param {Report} report */
function describe({ frames, saved, unchanged, failed }) {
  const ignored = frames.reduce((sum, frame) => sum + frame.ignored_shapes, 0);
  const failures = frames
    .flatMap(({ name, error }) => (error ? [`${name}: ${sentence(error.detail)}`] : []))
    .slice(0, SHOWN_FAILURES);
  return [
    make("p", "", `Frames: ${saved} saved, ${unchanged} unchanged, ${failed} not imported.`),
    ...(ignored ? [make("p", "quiet", `Boxes, points and lines left out: ${ignored}.`)] : []),
    ...failures.map((text) => make("p", "error", text)),
  ];
}

/**
 * @param {() => URLSearchParams} filters those that choose among jobs of one name
 * @param {import("../common/dialogs.js").ChangeJobs} changeJobs
 */
export function addImportDialog(filters, changeJobs) {
  addDialog("import", "Import", "Import labels", ({ body, attempt }) => {
    const file = Object.assign(make("input", ""), { type: "file", required: true });
    file.accept = ".json,.xml,.zip";
    const boxes = {
      approve: tick("Approve the frames"),
      overwrite: tick("Replace the labels of frames that are corrected or approved already"),
    };
    const [send, outcome] = [make("button", "primary", "Import"), make("div", "fields")];
    const chosen = [...filters()].map((pair) => pair.join("=")).join(", ");
    const form = make(
      "form",
      "",
      make(
        "p",
        "quiet",
        "COCO JSON, or a CVAT export in the format COCO, CVAT for images or Segmentation mask. ",
        "Each image's masks and polygons become the labels of the job with its name",
        chosen ? `, among those with ${chosen}.` : ".",
      ),
      make("div", "fields", field("File", file), boxes.approve.label, boxes.overwrite.label),
      make("div", "row", send),
    );
    outcome.role = "status";
    body.append(form, outcome);

    async function run() {
      const query = filters();
      for (const [name, { box }] of Object.entries(boxes)) query.set(name, String(box.checked));
      outcome.replaceChildren();
      send.disabled = true;
      const report = await changeJobs(() =>
        callJson(`v1/import?${query}`, { method: "POST", body: file.files?.[0] }),
      ).finally(() => (send.disabled = false));
      if (report) outcome.replaceChildren(...describe(report));
    }
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(run);
    });
  });
}
