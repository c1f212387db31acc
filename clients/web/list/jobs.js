// The list of jobs, with its filters.

import { callJson, hasLabels, jobName } from "../common/api.js";
import { byId, find, make, offer, percent } from "../common/dom.js";
import { Refusal, explain } from "../common/errors.js";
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

/** more holds filters as they were typed, and like the id of the frame that orders the list. */
const DEFAULTS = {
  show: "review",
  sort: "review",
  vehicle: "",
  class: "",
  model_version: "",
  more: "",
  like: "",
};
/** @typedef {keyof typeof DEFAULTS} Filter */

/** The choice of order that stands for like. */
const ALIKE = "like";

/** @type {Record<string, string>} */
const REASONS = {
  uncertain: "uncertain",
  new: "new scene",
  rare_class: "rare class",
  random: "at random",
};

/** @param {string} name */
const select = (name) => find(`#filters [name=${name}]`, HTMLSelectElement);

/** @param {string} name */
const input = (name) => find(`#filters [name=${name}]`, HTMLInputElement);

/**
 * Reads NAME=VALUE pairs, with spaces or & between. A value runs on until the next pair.
 * @param {string} text
 * @returns {[string, string][]}
 */
function typedFilters(text) {
  const pairs = text.trim().split(/[\s&]+(?=[^\s&=]+=)/);
  return pairs.filter(Boolean).map((pair) => {
    const [name, ...value] = pair.split("=");
    if (!value.length) throw new Error("Write each filter as NAME=VALUE.");
    return [name.trim(), value.join("=").trim()];
  });
}

/** @param {Job} job */
function rankOf({ reason, distance }) {
  return typeof distance === "number" ? `distance ${distance.toFixed(2)}` : REASONS[reason ?? ""];
}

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
    make("span", stateOf(job) || "quiet", stateOf(job) || (rankOf(job) ?? "")),
  ];
}

/**
 * @param {string} name
 * @param {[string, string][]} choices each a value and its text
 * @param {string} chosen offered too, since a link may name what no job has
 */
function offerFilter(name, choices, chosen) {
  const texts = new Map(choices);
  if (chosen && !texts.has(chosen)) texts.set(chosen, chosen);
  offer(
    select(name),
    [...texts].map(([value, text]) => new Option(text, value)),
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
  /** @type {{vehicles: string[], classes: string[], models: {name: string, version: string}[]}} */
  #choices = { vehicles: [], classes: [], models: [] };
  #filters = { ...DEFAULTS };
  #loading = new AbortController();
  #current = "";
  #whenEmpty = "";

  #filtered;

  /** @param {() => void} filtered called when the user changes a filter */
  constructor(filtered) {
    const form = find("#filters", HTMLFormElement);
    this.#filtered = filtered;
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("change", () => {
      const given = new URLSearchParams([...new FormData(form)].map((pair) => pair.map(String)));
      if (given.get("sort") === ALIKE) given.set("like", this.#filters.like);
      attempt(() => this.#choose(given));
    });
    byId("more-jobs").addEventListener("click", () => attempt(() => this.#more()));
  }

  /** @param {URLSearchParams} filters */
  #choose(filters) {
    this.filters = filters;
    this.#filtered();
    return this.refresh();
  }

  /**
   * Orders the list by likeness to a job's frame.
   * @param {string} id
   */
  showAlike(id) {
    return this.#choose(new URLSearchParams({ ...this.#filters, like: id }));
  }

  /** Those that differ from the defaults. */
  get filters() {
    const defaults = Object.values(DEFAULTS);
    const changed = Object.entries(this.#filters).filter(([, value], i) => value !== defaults[i]);
    return new URLSearchParams(changed);
  }

  set filters(given) {
    const filters = (this.#filters = { ...DEFAULTS });
    for (const name of /** @type {Filter[]} */ (Object.keys(filters)))
      filters[name] = given.get(name) ?? "";
    if (filters.like || filters.sort === ALIKE) filters.sort = "";
    for (const name of /** @type {const} */ (["show", "sort"])) {
      select(name).value = filters[name];
      filters[name] = select(name).value ||= DEFAULTS[name];
    }
    if (filters.like) select("sort").value = ALIKE;
    input("more").value = filters.more;
    this.#offerChoices();
  }

  #offerChoices() {
    const { vehicles, classes, models } = this.#choices;
    /** @type {(names: string[]) => [string, string][]} */
    const plain = (names) => names.map((name) => [name, name]);
    offerFilter("vehicle", plain(vehicles), this.#filters.vehicle);
    offerFilter("class", plain(classes), this.#filters.class);
    offerFilter(
      "model_version",
      models.map(({ name, version }) => [version, `${name} ${version.slice(0, 6)}`]),
      this.#filters.model_version,
    );
  }

  /** The daemon's filters for all that is chosen but what to show, and its order. */
  selection() {
    const { vehicle, class: name, model_version, more } = this.#filters;
    const chosen = Object.entries({ vehicle, class: name, model_version });
    return new URLSearchParams([...chosen.filter(([, value]) => value), ...typedFilters(more)]);
  }

  /**
   * @param {string | null} cursor
   * @returns {Promise<{jobs: Job[], next_cursor: string | null}>}
   */
  async #fetch(cursor) {
    const { show, sort, like } = this.#filters;
    const query = new URLSearchParams(`${SHOWN[show].query}&${this.selection()}&limit=${PAGE}`);
    query.set(like ? "like" : "sort", like || sort);
    if (cursor) query.set("cursor", cursor);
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
    let expired = false;
    const page = await this.#fetch(cursor).catch((error) => {
      expired = error instanceof Refusal && error.code === "cursor_expired";
      if (!signal.aborted && !expired) throw error;
    });
    if (expired) return this.refresh();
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
    const { show, vehicle, class: name, model_version, more } = this.#filters;
    const narrowed = vehicle || name || model_version || more;
    const none = narrowed ? "No jobs match these filters." : SHOWN[show].none;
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
    if (changed) row.button.replaceChildren(...describe((row.job = { ...row.job, ...job })));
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
