// The list of jobs, with its filters.

import { callJson, jobName } from "./api.js";
import { attempt, byId, find, make, percent } from "./dom.js";

/** @typedef {import("./api.js").Job} Job */

const PAGE = 100;

/** @param {Job} job */
function stateOf(job) {
  if (job.status !== "done") return job.status;
  if (!job.corrections) return "";
  return job.corrections.approved ? "approved" : "corrected";
}

/** @param {Job} job */
function row(job) {
  const time = new Date(job.captured_at ?? job.created_at);
  const button = make(
    "button",
    "",
    make("span", "", jobName(job)),
    make("span", "", typeof job.uncertainty === "number" ? percent(job.uncertainty) : ""),
    make("span", "quiet", time.toLocaleString([], { dateStyle: "short", timeStyle: "medium" })),
    make("span", stateOf(job), stateOf(job)),
  );
  button.value = job.id;
  button.title = `Job ${job.id}. The percentage is the share of pixels expected to be wrong.`;
  return make("li", "", button);
}

export class JobList {
  /** @type {Job[]} */
  #jobs = [];
  /** @type {string | null} */
  #cursor = null;
  #query = new URLSearchParams();
  #current = "";
  #form = find("#filters", HTMLFormElement);

  constructor() {
    this.#form.addEventListener("change", () => attempt(() => this.refresh()));
    byId("refresh").addEventListener("click", () => attempt(() => this.refresh()));
    byId("more-jobs").addEventListener("click", () => attempt(() => this.#load(this.#cursor)));
  }

  refresh() {
    const filters = new FormData(this.#form);
    this.#query = new URLSearchParams(`${filters.get("show")}&limit=${PAGE}`);
    for (const name of ["sort", "vehicle", "class"]) {
      const value = String(filters.get(name)).trim();
      if (value) this.#query.set(name, value);
    }
    return this.#load(null);
  }

  /** @param {string | null} cursor */
  async #load(cursor) {
    const query = this.#query;
    const page = await callJson(
      `v1/jobs?${query}${cursor ? `&cursor=${encodeURIComponent(cursor)}` : ""}`,
    );
    if (query !== this.#query || (cursor && cursor !== this.#cursor)) return;
    this.#jobs = [...(cursor ? this.#jobs : []), ...page.jobs];
    this.#cursor = page.next_cursor;
    byId("jobs").replaceChildren(...this.#jobs.map(row));
    byId("no-jobs").hidden = this.#jobs.length > 0;
    byId("more-jobs").hidden = !this.#cursor;
    this.#mark();
  }

  #mark() {
    for (const button of byId("jobs").querySelectorAll("button")) {
      button.ariaCurrent = String(button.value === this.#current);
    }
  }

  /**
   * Marks the job as the open one and shows its state. It keeps its place until a refresh.
   * @param {Job} job
   */
  show(job) {
    const index = this.#jobs.findIndex(({ id }) => id === job.id);
    const moved = this.#current !== job.id;
    this.#current = job.id;
    if (index >= 0 && stateOf(job) !== stateOf(this.#jobs[index])) {
      this.#jobs[index] = job;
      byId("jobs").children[index].replaceWith(row(job));
    }
    this.#mark();
    if (moved) byId("jobs").children[index]?.scrollIntoView({ block: "nearest" });
  }

  /**
   * The id of the finished job after (1) or before (-1) the open one.
   * @param {1 | -1} step
   * @returns {Promise<string | undefined>}
   */
  async neighbour(step) {
    const index = this.#jobs.findIndex(({ id }) => id === this.#current);
    if (step > 0 && index === this.#jobs.length - 1 && this.#cursor) await this.#load(this.#cursor);
    const ahead = step > 0 ? this.#jobs.slice(index + 1) : this.#jobs.slice(0, index).reverse();
    return ahead.find((job) => job.status === "done")?.id;
  }
}
