// The list of jobs, with its filters.

import { callJson, hasLabels, jobName } from "../common/api.js";
import { byId, find, make, offer, percent } from "../common/dom.js";
import { explain } from "../common/errors.js";
import { attempt } from "../common/messages.js";

/** @typedef {import("../common/api.js").Job} Job */

const PAGE = 100;
const LONGEST_NAME = 120;

/**
 * The choices of "Show". approved is the state that a job must be in to stay in the list.
 * @type {Record<string, {query: string, none: string, approved?: boolean}>}
 */
const SHOWN = {
  review: {
    query: "status=done&labelled=true&approved=false",
    none: "Nothing is left to review.",
    approved: false,
  },
  approved: { query: "approved=true", none: "No frame is approved yet.", approved: true },
  failed: { query: "status=failed,cancelled", none: "No job has failed." },
  all: { query: "", none: "" },
};
const DEFAULTS = { show: "review", sort: "-uncertainty", vehicle: "", class: "" };

/** @param {string} name */
const select = (name) => find(`#filters [name=${name}]`, HTMLSelectElement);

/** @param {Job} job */
function stateOf(job) {
  if (job.status !== "done") return job.status;
  if (!hasLabels(job)) return "depth only";
  if (!job.corrections) return "";
  return job.corrections.approved ? "approved" : "corrected";
}

/** @param {Job} job */
function describe(job) {
  const [name, half] = [jobName(job), LONGEST_NAME / 2];
  const time = new Date(job.captured_at ?? job.created_at);
  const when = time.toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
  return [
    make(
      "span",
      "",
      name.length > LONGEST_NAME ? `${name.slice(0, half)}…${name.slice(-half)}` : name,
    ),
    make("span", "", typeof job.uncertainty === "number" ? percent(job.uncertainty) : ""),
    make("span", "quiet", job.vehicle ? `${job.vehicle} · ${when}` : when),
    make("span", stateOf(job), stateOf(job)),
  ];
}

/**
 * @param {string} name
 * @param {string[]} values
 * @param {string} chosen offered too, since a link may name what no job has
 */
function offerFilter(name, values, chosen) {
  const names = [...new Set([...values, chosen])].filter(Boolean);
  offer(
    select(name),
    names.map((value) => new Option(value, value)),
  );
  select(name).value = chosen;
}

export class JobList {
  /**
   * In the daemon's order. One that no longer passes the filters is hidden but keeps its place,
   * so that "next" goes on from there. A row is reused, lest it vanish under a press.
   * @type {Map<string, {job: Job, button: HTMLButtonElement}>}
   */
  #rows = new Map();
  /** @type {string | null} */
  #cursor = null;
  /** @type {{vehicles: string[], classes: string[]}} */
  #choices = { vehicles: [], classes: [] };
  #filters = { ...DEFAULTS };
  #loading = new AbortController();
  #current = "";
  #whenEmpty = "";

  /** @param {() => void} filtered called when the user changes a filter */
  constructor(filtered) {
    const form = find("#filters", HTMLFormElement);
    form.addEventListener("change", () => {
      this.filters = new URLSearchParams([...new FormData(form)].map((pair) => pair.map(String)));
      filtered();
      attempt(() => this.refresh());
    });
    byId("more-jobs").addEventListener("click", () => attempt(() => this.#more()));
  }

  /** Those that differ from the defaults. */
  get filters() {
    const defaults = Object.values(DEFAULTS);
    const changed = Object.entries(this.#filters).filter(([, value], i) => value !== defaults[i]);
    return new URLSearchParams(changed);
  }

  set filters(given) {
    /** @param {"show" | "sort"} name */
    const choose = (name) => {
      select(name).value = given.get(name) ?? "";
      return (select(name).value ||= DEFAULTS[name]);
    };
    const [vehicle, name] = [given.get("vehicle") ?? "", given.get("class") ?? ""];
    this.#filters = { show: choose("show"), sort: choose("sort"), vehicle, class: name };
    this.#offerChoices();
  }

  #offerChoices() {
    offerFilter("vehicle", this.#choices.vehicles, this.#filters.vehicle);
    offerFilter("class", this.#choices.classes, this.#filters.class);
  }

  /**
   * @param {string | null} cursor
   * @returns {Promise<{jobs: Job[], next_cursor: string | null}>}
   */
  #fetch(cursor) {
    const { show, ...rest } = this.#filters;
    const query = new URLSearchParams(SHOWN[show].query);
    for (const [name, value] of Object.entries({ ...rest, cursor, limit: String(PAGE) })) {
      if (value) query.set(name, value);
    }
    return callJson(`v1/jobs?${query}`, { signal: this.#loading.signal });
  }

  async #whyEmpty() {
    const { jobs } = await callJson("v1/jobs?limit=1", { signal: this.#loading.signal });
    return jobs.length ? "" : "There are no jobs yet. Open a pair, or have a car upload some.";
  }

  /** Gives whether the list could be read. If not, the reason stands in its place. */
  async refresh() {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    try {
      // This comes first because it needs the role annotate, and the list does not.
      this.#choices = await callJson("v1/job-filters", { signal });
      this.#offerChoices();
      const page = await this.#fetch(null);
      this.#whenEmpty = page.jobs.length ? "" : await this.#whyEmpty();
      this.#fill(page.jobs, page.next_cursor);
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      this.#whenEmpty = explain(error);
      this.#fill([], null);
      return false;
    }
  }

  async #more() {
    const [cursor, { signal }] = [this.#cursor, this.#loading];
    const page = await this.#fetch(cursor).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!page || cursor !== this.#cursor) return false;
    this.#fill([...this.#jobs(), ...page.jobs], page.next_cursor);
    return true;
  }

  #jobs() {
    return [...this.#rows.values()].map(({ job }) => job);
  }

  /**
   * @param {Job[]} jobs
   * @param {string | null} cursor
   */
  #fill(jobs, cursor) {
    const [old, list] = [this.#rows, byId("jobs")];
    this.#rows = new Map(
      jobs.map((job) => [job.id, { job, button: old.get(job.id)?.button ?? make("button", "") }]),
    );
    for (const [id, { button }] of old) if (!this.#rows.has(id)) button.remove();
    [...this.#rows.values()].forEach(({ job, button }, index) => {
      button.value = job.id;
      button.title = `Job ${job.id}. The percentage is the share of pixels expected to be wrong.`;
      button.replaceChildren(...describe(job));
      if (list.children[index] !== button) list.insertBefore(button, list.children[index] ?? null);
    });
    this.#cursor = cursor;
    this.#mark();
  }

  /** @param {Job} job */
  #belongs(job) {
    const approved = SHOWN[this.#filters.show].approved;
    return approved === undefined || approved === Boolean(job.corrections?.approved);
  }

  #mark() {
    for (const { job, button } of this.#rows.values()) {
      button.ariaCurrent = String(job.id === this.#current);
      button.hidden = !this.#belongs(job);
    }
    const { show, vehicle, class: name } = this.#filters;
    const none = vehicle || name ? "No jobs match these filters." : SHOWN[show].none;
    byId("no-jobs").textContent = this.#whenEmpty || none;
    byId("no-jobs").hidden = Boolean(this.#cursor) || this.#jobs().some((j) => this.#belongs(j));
    byId("more-jobs").hidden = !this.#cursor;
  }

  /**
   * Marks the open job, and shows its state once that is known.
   * @param {string} id
   * @param {Job} [job]
   */
  show(id, job) {
    const [row, moved] = [this.#rows.get(id), id !== this.#current];
    const changed = row && job && stateOf(job) !== stateOf(row.job);
    if (changed) row.button.replaceChildren(...describe((row.job = job)));
    this.#current = id;
    if (changed || moved) this.#mark();
    if (moved) row?.button.scrollIntoView({ block: "nearest" });
  }

  /**
   * The id of the job after (1) or before (-1) the open one.
   * @param {1 | -1} step
   * @param {(job: Job) => boolean} wanted
   * @returns {Promise<string | undefined>}
   */
  async neighbour(step, wanted = () => true) {
    const jobs = this.#jobs();
    const index = jobs.findIndex(({ id }) => id === this.#current);
    const ahead = step > 0 ? jobs.slice(index + 1) : jobs.slice(0, Math.max(index, 0)).reverse();
    const found = ahead.find((job) => this.#belongs(job) && wanted(job));
    if (found || step < 0 || !this.#cursor) return found?.id;
    return (await this.#more()) ? this.neighbour(step, wanted) : undefined;
  }

  /** The next frame that awaits approval. Past the end, the list is read again from its start. */
  async nextToReview() {
    /** @param {Job} job */
    const waiting = (job) => hasLabels(job) && !job.corrections?.approved;
    const next = await this.neighbour(1, waiting);
    if (next) return next;
    if (!(await this.refresh())) throw new Error("The list of jobs could not be read.");
    return this.#jobs().find(waiting)?.id ?? this.neighbour(1, waiting);
  }
}
