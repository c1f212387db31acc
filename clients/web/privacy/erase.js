// Erasing all of a vehicle's or a period's jobs. They are counted first, and the user confirms that.

import { call, callJson, jobPath } from "../common/api.js";
import { addDialog } from "../common/dialogs.js";
import { make } from "../common/dom.js";

/** @param {number} count */
const jobsOf = (count) => `${count} ${count === 1 ? "job" : "jobs"}`;

/**
 * @param {import("../common/dialogs.js").OpenDialog} dialog
 * @param {() => Promise<unknown>} erased
 */
async function fill({ body, signal, attempt }, erased) {
  /** @type {{vehicles: string[]}} */
  const { vehicles } = await callJson("v1/job-filters", { signal });
  const options = vehicles.map((name) => new Option(name, name));
  const vehicle = make("select", "", new Option("Any vehicle", ""), ...options);
  const [since, until] = ["since", "until"].map((name) =>
    Object.assign(make("input", ""), { name, type: "datetime-local" }),
  );
  const count = Object.assign(make("button", "", "Count the jobs"), { id: "erase-count" });
  const erase = Object.assign(make("button", "error"), { id: "erase-now", hidden: true });
  const outcome = Object.assign(make("p", ""), { role: "status" });
  const fields = make(
    "div",
    "fields",
    make("label", "", "Vehicle", vehicle),
    make("label", "", "Captured from", since),
    make("label", "", "Captured before", until),
  );
  const warning = "Images, results and corrections go for good. Times are in your own time zone.";
  body.append(make("p", "", warning), fields, outcome, make("div", "row", count, erase));

  function selection() {
    const query = new URLSearchParams(vehicle.value ? { vehicle: vehicle.value } : {});
    for (const { name, value, validity } of [since, until]) {
      // A date with no time of day gives no value, and would leave that end of the period open.
      if (validity.badInput) throw new Error("Give each time with its day, hour and minute.");
      if (value) query.set(name, new Date(value).toISOString());
    }
    if (!String(query)) throw new Error("Choose a vehicle, a period, or both.");
    return `v1/jobs?${query}`;
  }

  /** The path whose count is shown. */
  let counted = "";
  function forgetCount() {
    outcome.textContent = counted = "";
    erase.hidden = true;
  }
  fields.addEventListener("input", forgetCount);

  async function countJobs() {
    forgetCount();
    const path = selection();
    /** @type {{jobs: number, corrected: number}} */
    const found = await callJson(`${path}&dry_run=true`, { method: "DELETE", signal });
    if (path !== selection()) return;
    counted = path;
    outcome.textContent = `${jobsOf(found.jobs)}, ${found.corrected} corrected or approved.`;
    erase.textContent = `Erase ${jobsOf(found.jobs)} for good`;
    erase.hidden = !found.jobs;
  }

  // Closing the dialog must not stop an erasure half way, and after a failure it can be repeated.
  async function eraseJobs() {
    erase.disabled = count.disabled = true;
    try {
      /** @type {{jobs: number}} */
      const { jobs } = await callJson(counted, { method: "DELETE" });
      forgetCount();
      outcome.textContent = `Erased ${jobsOf(jobs)}.`;
    } finally {
      erase.disabled = count.disabled = false;
      await erased();
    }
  }
  count.addEventListener("click", () => attempt(countJobs));
  erase.addEventListener("click", () => attempt(eraseJobs));
}

/**
 * @param {import("../frame/session.js").Session} session its frame is closed if that is erased
 * @param {() => Promise<unknown>} refreshList
 */
export function addEraseDialog(session, refreshList) {
  async function erased() {
    const { id } = session.frame;
    const gone = id && (await call(jobPath(id)).catch((error) => error.status)) === 404;
    if (gone) await session.open("");
    await refreshList();
  }
  addDialog("erase", "Erase jobs", "Erase jobs", (dialog) => fill(dialog, erased));
}
