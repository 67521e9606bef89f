// A table whose rows open with a click or the keyboard, and the links between its pages.

import { h } from "./dom.js";
import { behind, go } from "./route.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {string} label @param {(string | HTMLTableCellElement | false)[]} heads @param {HTMLElement[]} rows */
export function table(label, heads, rows) {
  const head = h(
    "tr",
    {},
    heads.map((it) => (typeof it === "string" ? h("th", {}, it) : it)),
  );
  return h(
    "div",
    { class: "scroll" },
    h("table", { "aria-label": label, keydown: moveFocus }, h("thead", {}, head), h("tbody", {}, rows)),
  );
}

/** @param {string} text */
export const numericHead = (text) => h("th", { class: "number" }, text);

/** @param {Child} text */
export const numeric = (text) => h("td", { class: "number" }, text);

/** Its first cell is the link. @param {string} href @param {Child} name @param {...Child} cells */
export function row(href, name, ...cells) {
  /** @param {MouseEvent & {target: Element}} event */
  const click = ({ target }) => {
    if (!target.closest("a, button") && getSelection()?.isCollapsed) go(href);
  };
  return h("tr", { class: "opens", click }, h("td", { class: "name" }, h("a", { href, "data-key": href }, name)), ...cells);
}

/** @param {KeyboardEvent & {target: Element}} event */
function moveFocus(event) {
  const from = event.target.closest("tbody tr");
  const [down, up] = [
    ["ArrowDown", "j"],
    ["ArrowUp", "k"],
  ].map((keys) => keys.includes(event.key));
  if (!from || !(down || up) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  (down ? from.nextElementSibling : from.previousElementSibling)?.querySelector("a")?.focus();
}

/** A cursor only leads forwards, so the way back is remembered. @type {Map<string, string | null>} */
const earlier = new Map();

/** @param {string | null} cursor This page's. @param {string | null | undefined} next @param {Child} summary */
export function pager(cursor, next, summary) {
  if (next) earlier.set(next, cursor);
  const back = step(
    "back",
    cursor && !earlier.has(cursor) ? "First page" : "Previous",
    cursor ? (earlier.get(cursor) ?? null) : undefined,
  );
  return h(
    "footer",
    { class: "pager" },
    h("span", {}, summary),
    (cursor || next) && [back, step("next", "Next", next ?? undefined)],
  );
}

/** @param {string} key @param {string} label @param {string | null | undefined} after */
const step = (key, label, after) =>
  h("button", { "data-key": key, disabled: after === undefined, click: () => go(behind({ after })) }, label);
