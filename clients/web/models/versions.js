// What a name has served, going back to one of those, and labelling old jobs again.

import { callJson } from "../common/api.js";
import { make } from "../common/dom.js";
import { button, field, post, short, table, titleOf, when } from "./parts.js";

/**
 * @typedef {object} ServedVersion
 * @property {string} version
 * @property {string | null} served_at
 * @property {string | null} served_by
 * @property {string} reason
 * @property {import("./parts.js").Reference | null} parent
 */

/**
 * @param {import("../common/dialogs.js").OpenDialog} dialog
 * @param {string[]} names to which offer adds
 */
export function versionsPanel(dialog, names) {
  const choice = make("select", "", ...names.map((name) => new Option(name)));
  const [list, outcome] = [make("div", ""), make("p", "quiet")];
  /** @param {string} name */
  const pathOf = (name) => `v1/models/${encodeURIComponent(name)}`;

  async function refresh() {
    const name = choice.value;
    /** @type {{versions: ServedVersion[]}} */
    const { versions } = await callJson(`${pathOf(name)}/versions`, { signal: dialog.signal });
    if (name !== choice.value) return;
    const rows = versions
      .reverse()
      .map(({ version, parent, ...entry }) => [
        short(version),
        parent ? titleOf(parent) : "",
        [entry.reason.replace("_", " "), entry.served_by].filter(Boolean).join(" by "),
        when(entry.served_at),
        version === versions[0].version
          ? "served now"
          : button("Roll back to this", dialog, () =>
              post(`${pathOf(name)}/rollback`, { version }).then(refresh),
            ),
      ]);
    list.replaceChildren(table(["Version", "Parent", "How", "Since", ""], rows));
  }

  async function relabel() {
    const name = choice.value;
    if (!confirm(`Label every job that is not corrected or approved again, with ${name}?`)) return;
    const { queued, corrected, up_to_date, unsuited } = await post(`${pathOf(name)}/relabel`);
    outcome.textContent =
      `${queued} queued. Left alone: ${corrected} corrected or approved, ${up_to_date} up to ` +
      `date, ${unsuited} with options that this model lacks.`;
  }

  /** @param {string[]} more names that are served */
  function offer(more) {
    for (const name of more.filter((each) => !names.includes(each))) {
      names.push(name);
      choice.append(new Option(name));
    }
  }

  choice.addEventListener("change", () => dialog.attempt(refresh));
  const controls = make(
    "div",
    "inline",
    field("Model", choice),
    button("Label old jobs again", dialog, relabel),
  );
  const element = Object.assign(make("div", "body", controls, outcome, list), { id: "versions" });
  return { element, refresh, offer };
}
