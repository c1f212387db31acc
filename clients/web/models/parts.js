// What the Models dialog's views are made of.

import { callJson } from "../common/api.js";
import { make } from "../common/dom.js";

/** @typedef {{name: string, version: string}} Reference */

const SHORT_VERSION = 6;

/** @param {{name: string}} model */
export const nameOf = ({ name }) => name;

/** @param {string} version */
export const short = (version) => version.slice(0, SHORT_VERSION);

/** @param {Reference} model */
export const titleOf = ({ name, version }) => `${name} ${short(version)}`;

/** @param {string | null} time */
export const when = (time) =>
  time ? new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" }) : "";

/**
 * @param {string} path
 * @param {object} [body]
 */
export const post = (path, body) => callJson(path, { method: "POST", body: JSON.stringify(body) });

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => make("label", "", `${label} `, control);

/**
 * It cannot be pressed again while its action runs.
 * @param {string} label
 * @param {import("../common/dialogs.js").OpenDialog} dialog
 * @param {() => unknown} action
 */
export function button(label, dialog, action) {
  const element = Object.assign(make("button", "", label), { type: "button", value: label });
  element.addEventListener("click", async () => {
    element.disabled = true;
    await dialog.attempt(action);
    element.disabled = false;
  });
  return element;
}

/**
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
export function table(headings, rows) {
  const head = make("tr", "", ...headings.map((text) => make("th", "", text)));
  const body = rows.map((cells) => make("tr", "", ...cells.map((cell) => make("td", "", cell))));
  return make("table", "", make("thead", "", head), make("tbody", "", ...body));
}
