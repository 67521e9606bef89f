// Builds elements. A string only ever becomes a text node or an attribute's value, so no data is read as markup.

/** @typedef {Node | string | false | null | undefined} Part */
/** @typedef {Part | Part[] | (Part | Part[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * A function listens for the event of its name. False and null leave an attribute out.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces what an element holds.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).flatMap((child) => (child ? [child] : [])));
  return element;
}

/**
 * Runs a change, and then gives the focus to whatever has taken the place of the element that had it.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const key = document.activeElement?.getAttribute("data-key");
  change();
  if (key && document.activeElement === document.body) focusKey(key);
}

/** @param {string} key */
function focusKey(key) {
  const keyed = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-key]"));
  [...keyed].find((element) => element.dataset.key === key)?.focus();
}

/** A form that never leaves the page. @param {Attributes} attributes @param {() => unknown} action @param {...Child} children */
export function form(attributes, action, ...children) {
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    action();
  };
  return h("form", { ...attributes, submit }, ...children);
}

/** @param {string} label @param {HTMLElement} control */
export function labelled(label, control) {
  control.setAttribute("aria-label", label);
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/** @param {[value: string, label: string][]} choices @param {string} chosen @param {Attributes} [attributes] */
export const select = (choices, chosen, attributes = {}) =>
  h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
