// Keyboard shortcuts. One table drives them and the help.

import { byId, make } from "./dom.js";
import { attempt } from "./messages.js";

/**
 * @typedef {object} Shortcut
 * @property {string[]} keys
 * @property {string} [help] one with none is not listed
 * @property {(index: number, repeated: boolean) => unknown} run told which of its keys it was
 * @property {boolean} [repeats] it runs again and again while its key is held
 */

/** @param {KeyboardEvent} event */
function nameOf(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  if (event.ctrlKey || event.metaKey) return `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}`;
  return event.key === " " ? "Space" : key;
}

/** Leaves the keys to the page once a control has been worked with the pointer. */
function releaseFocus() {
  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true));
  addEventListener("keydown", () => (byPointer = false));
  /** @param {string} selector */
  const blur = (selector) => {
    const control = document.activeElement;
    if (byPointer && control instanceof HTMLElement && control.matches(selector)) control.blur();
  };
  addEventListener("click", () => blur(":is(button, input):not(dialog *, [type=search])"));
  addEventListener("change", () => blur("select:not(dialog *)"));
  addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement && target.type === "search") target.blur();
  });
}

/**
 * Outside dialogs, every control but a search box leaves the letters to the page.
 * @param {Shortcut[]} shortcuts
 * @param {Record<string, (down: boolean) => void>} held keys that act while they are down
 * @param {() => boolean} paused whether shortcuts must wait
 */
export function watchKeys(shortcuts, held, paused) {
  for (const { keys, help } of shortcuts) {
    if (!help) continue;
    byId("keys").append(make("dt", "", make("kbd", "", keys.join(" "))), make("dd", "", help));
  }
  releaseFocus();
  addEventListener("keydown", (event) => {
    const name = nameOf(event);
    const pressesControl = ["Space", "Enter"].includes(name) && event.target !== document.body;
    if (document.querySelector("dialog[open], [type=search]:focus") || pressesControl) return;
    const shortcut = shortcuts.find(({ keys }) => keys.includes(name));
    if (shortcut || name in held) event.preventDefault();
    if (shortcut && !paused() && (shortcut.repeats || !event.repeat))
      attempt(() => shortcut.run(shortcut.keys.indexOf(name), event.repeat));
    held[name]?.(true);
  });
  addEventListener("keyup", (event) => held[nameOf(event)]?.(false));
  addEventListener("blur", () => Object.values(held).forEach((hold) => hold(false)));
}
