// The dialog in which a team defines its own classes, as a model that is made from another.

import { callJson } from "../common/api.js";
import { addDialog } from "../common/dialogs.js";
import { field, make, tick } from "../common/dom.js";

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {boolean} default
 * @property {string[]} classes
 * @property {string[]} colors
 * @property {{classes: string[], colors: string[]} | null} finer
 */

const ALL_LEFT = "*";
/** Hues that no street class has. */
const SPARE_COLOURS = ["#00e5ff", "#ff6f00", "#b388ff", "#00c853", "#ffff8d", "#8d6e63", "#ff80ab"];

/**
 * @param {Record<string, string | boolean>} properties
 * @returns {HTMLInputElement}
 */
const input = (properties) => Object.assign(make("input", ""), properties);

/**
 * @param {string} label
 * @param {string[]} names
 */
const optionGroup = (label, names) =>
  Object.assign(make("optgroup", "", ...names.map((name) => new Option(name, name))), { label });

class ClassRow {
  /**
   * @param {Model} parent
   * @param {string} name
   * @param {string} colour
   */
  constructor(parent, name, colour) {
    const finer = parent.finer?.classes.filter((each) => !parent.classes.includes(each)) ?? [];
    this.colour = input({ type: "color", value: colour, ariaLabel: "Colour" });
    this.name = input({ value: name, required: true, ariaLabel: "Class", placeholder: "Name" });
    this.from = make("select", "", new Option("", ""), optionGroup("Classes", parent.classes));
    if (finer.length) this.from.append(optionGroup("Finer classes", finer));
    this.from.append(new Option("all that are left", ALL_LEFT));
    Object.assign(this.from, { value: name, required: true, ariaLabel: "Starts from" });
    const remove = Object.assign(make("button", "", "Remove"), { type: "button" });
    const words = make("span", "quiet", "starts from");
    this.element = make("div", "class-row", this.colour, this.name, words, this.from, remove);
    remove.addEventListener("click", () => this.element.remove());
    this.name.addEventListener("input", () => {
      if (finer.includes(this.name.value)) this.from.value = this.name.value;
    });
  }

  toJSON() {
    return { name: this.name.value, color: this.colour.value, from: this.from.value };
  }
}

/** The rows, which begin as a model's own classes. */
class ClassTable {
  element = make("div", "class-table");
  /** @type {ClassRow[]} */
  #rows = [];

  get rows() {
    return this.#rows.filter(({ element }) => element.isConnected);
  }

  /** @param {Model} parent */
  reset(parent) {
    this.#rows = parent.classes.map((name, i) => new ClassRow(parent, name, parent.colors[i]));
    this.element.replaceChildren(...this.#rows.map(({ element }) => element));
  }

  /** @param {Model} parent */
  add(parent) {
    const taken = this.rows.map(({ colour }) => colour.value);
    const spare = SPARE_COLOURS.find((colour) => !taken.includes(colour));
    const hashed = `#${((this.#rows.length * 0x9e3779) % 0x1000000).toString(16).padStart(6, "0")}`;
    const row = new ClassRow(parent, "", spare ?? hashed);
    this.#rows.push(row);
    this.element.append(row.element);
    row.name.focus();
  }
}

/**
 * @param {import("../common/dialogs.js").ChangeJobs} changeJobs
 */
export function addClassesDialog(changeJobs) {
  addDialog("own-classes", "Classes", "Your own classes", async ({ body, signal, attempt }) => {
    /** @type {{models: Model[]}} */
    const { models } = await callJson("v1/models", { signal });
    const options = models.map(({ name, default: first }) => new Option(name, name, first, first));
    const [from, table] = [make("select", "", ...options), new ClassTable()];
    const parent = () => models[from.selectedIndex];
    const name = input({ name: "model", required: true, placeholder: "our-streets" });
    const relabel = tick(
      "Label that model's jobs again with the new one, unless they are corrected",
    );
    const add = Object.assign(make("button", "add", "Add a class"), { type: "button" });
    const outcome = Object.assign(make("p", "approved"), { role: "status" });
    const form = make(
      "form",
      "",
      make(
        "p",
        "quiet",
        "This makes a model with your classes at once, with no training. A class that shares its ",
        "start with another labels nothing at first: correct a few frames with it, then train.",
      ),
      make(
        "div",
        "fields",
        field("New model's name", name),
        field("Made from", from),
        relabel.label,
      ),
      table.element,
      make("div", "row", add, make("button", "primary", "Make the model")),
    );
    body.append(form, outcome);
    table.reset(parent());
    from.addEventListener("change", () => table.reset(parent()));
    add.addEventListener("click", () => table.add(parent()));

    async function run() {
      const path = `v1/models/${encodeURIComponent(name.value.trim())}`;
      const wanted = JSON.stringify({ from: from.value, classes: table.rows });
      outcome.textContent = "";
      /** @type {Model} */
      const made = await callJson(`${path}/classes`, { method: "PUT", body: wanted });
      outcome.textContent = `The model ${made.name} has ${made.classes.length} classes. `;
      const query = new URLSearchParams({ model: from.value });
      const jobs =
        relabel.box.checked &&
        (await changeJobs(() => callJson(`${path}/relabel?${query}`, { method: "POST" })));
      outcome.append(jobs ? `Jobs queued for it: ${jobs.queued}.` : "Choose it to open a pair.");
    }
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(run);
    });
  });
}
