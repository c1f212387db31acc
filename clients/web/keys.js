// Keyboard shortcuts. One table drives them and the help.

import { attempt, byId, make } from "./dom.js";

/** @typedef {[keys: string[], help: string, run: (index: number) => unknown]} Shortcut */

/** @param {KeyboardEvent} event */
function nameOf(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  if (event.ctrlKey || event.metaKey) return `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}`;
  return event.key === " " ? "Space" : key;
}

/** @param {KeyboardEvent} event */
function isTyping({ target }) {
  const field = "input:not([type=range], [type=checkbox]), select";
  return (
    document.querySelector("dialog[open]") || (target instanceof Element && target.matches(field))
  );
}

/**
 * run is told which of its keys was pressed. A shortcut with no help is not listed.
 * @param {Shortcut[]} shortcuts
 * @param {Record<string, (down: boolean) => void>} held keys that act while they are down
 */
export function watchKeys(shortcuts, held) {
  for (const [keys, help] of shortcuts) {
    if (!help) continue;
    byId("keys").append(make("dt", "", make("kbd", "", keys.join(" "))), make("dd", "", help));
  }
  // A control that was used with the pointer would otherwise keep the keys for itself.
  addEventListener("click", ({ detail, target }) => {
    if (detail && target instanceof Element)
      /** @type {HTMLElement | null} */ (
        target.closest("button, [type=range], [type=checkbox]")
      )?.blur();
  });
  addEventListener("keydown", (event) => {
    const name = nameOf(event);
    const pressesControl = ["Space", "Enter"].includes(name) && event.target !== document.body;
    if (isTyping(event) || pressesControl) return;
    const shortcut = shortcuts.find(([keys]) => keys.includes(name));
    if (shortcut || name in held) event.preventDefault();
    // A key that is held down must not approve frame after frame.
    if (shortcut && !(event.repeat && name === "A"))
      attempt(() => shortcut[2](shortcut[0].indexOf(name)));
    held[name]?.(true);
  });
  addEventListener("keyup", (event) => held[nameOf(event)]?.(false));
  addEventListener("blur", () => Object.values(held).forEach((hold) => hold(false)));
}
