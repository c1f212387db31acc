// The few ways in which the page is touched. Text only ever becomes text nodes.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`The page has no ${selector}.`);
  return found;
}

/** @param {string} id */
export const byId = (id) => find(`#${id}`, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * A control with its label, for a group of the class "fields".
 * @param {string} text
 * @param {HTMLElement} control
 */
export const field = (text, control) => make("label", "", text, control);

/** @param {string} text */
export function tick(text) {
  const box = Object.assign(make("input", ""), { type: "checkbox" });
  return { box, label: make("label", "tick", box, ` ${text}`) };
}

/** @param {readonly number[]} colour */
export const css = (colour) => `rgb(${colour.join(" ")})`;

/** @param {readonly number[]} colour */
export function swatch(colour) {
  const element = make("span", "swatch");
  element.style.background = css(colour);
  return element;
}

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(share < 0.095 ? 1 : 0)}%`;

/**
 * Opens a dialog, and gives the value of the button that closed it; "" for Escape.
 * @param {string} id
 * @returns {Promise<string>}
 */
export function ask(id) {
  const dialog = find(`#${id}`, HTMLDialogElement);
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

/**
 * Marks the button with this value as the one chosen in its group.
 * @param {string} id
 * @param {string} value
 */
export function press(id, value) {
  for (const button of byId(id).querySelectorAll("button")) {
    button.ariaPressed = String(button.value === value);
  }
}

/**
 * Puts these after a select's first option, which stands for none, and keeps its choice.
 * @param {HTMLSelectElement} select
 * @param {HTMLOptionElement[]} options
 */
export function offer(select, options) {
  const [chosen, old] = [select.value, [...select.options].slice(1)];
  // Replacing them would close a list that the user has open.
  if (old.length === options.length && old.every(({ value }, i) => value === options[i].value))
    return;
  select.replaceChildren(select.options[0], ...options);
  select.value = options.some(({ value }) => value === chosen) ? chosen : "";
}

/** @param {Record<string, unknown>} states whether each button, by its id, can be pressed */
export function enable(states) {
  for (const [id, on] of Object.entries(states)) find(`#${id}`, HTMLButtonElement).disabled = !on;
}
