// Work beside the correcting, such as models or imports. Each has a button in a menu and a
// dialog over the page, so the open frame and its unsaved corrections stay as they are.

import { ask, byId, make } from "./dom.js";
import { explain } from "./errors.js";
import { attempt, whileBusy } from "./messages.js";

/**
 * @typedef {object} OpenDialog
 * @property {HTMLElement} body empty at first
 * @property {AbortSignal} signal aborted when the dialog closes
 * @property {(action: () => unknown) => Promise<unknown>} attempt shows any failure in the dialog
 * @property {() => void} close
 */

/**
 * Runs a call that may change any job, the open one too; undefined where the user would rather not.
 * @typedef {<T>(change: () => Promise<T>) => Promise<T | undefined>} ChangeJobs
 */

/**
 * @param {string} id of the dialog; its button's is open-ID
 * @param {string} label of the button
 * @param {string} title
 * @param {(dialog: OpenDialog) => unknown} fill called each time that it opens
 * @param {"menu" | "frame-menu"} menu the second is for what shows the open frame
 */
export function addDialog(id, label, title, fill, menu = "menu") {
  const [body, failure] = [make("div", "body"), make("p", "error")];
  const closer = make("button", "", "Close");
  const heading = make("div", "heading", make("h2", "", title), closer);
  const dialog = Object.assign(make("dialog", "task", heading, body, failure), { id });
  const opener = Object.assign(make("button", "", label), { id: `open-${id}` });
  const close = () => dialog.close();
  failure.role = "alert";
  document.body.append(dialog);
  byId(menu).append(opener);
  closer.addEventListener("click", close);

  function open() {
    const opened = new AbortController();
    const { signal } = opened;
    /** @param {() => unknown} action */
    const tryInDialog = (action) => {
      failure.textContent = "";
      return whileBusy(action).catch((error) => {
        if (!signal.aborted) failure.textContent = explain(error);
      });
    };
    body.replaceChildren();
    ask(id).then(() => opened.abort());
    return tryInDialog(() => fill({ body, signal, attempt: tryInDialog, close }));
  }
  opener.addEventListener("click", () => attempt(open));
}
