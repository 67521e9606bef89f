// A collection's columns, which come from its documents.

import { ask, choice, ticked } from "../dialogs.js";
import { h } from "../dom.js";
import { behind, go } from "../route.js";
import { row, table } from "../table.js";

/** @typedef {{column: string, kind: string, text: string}} Cell */
/** @typedef {{id: string, cells: Cell[]}} Row */
/** @typedef {{name: string, kind: string}} Column */

const MOST = 80;

/** Only a term can be filtered, ordered by or chosen for an export. @param {Column} column */
export const isTerm = ({ name }) => !/["(]/.test(name);

/** In the order in which they first appear, with a nested field beside its siblings. @param {Row[]} rows @returns {Column[]} */
export function columnsOf(rows) {
  /** @type {Map<string, Column>} */
  const columns = new Map();
  for (const { column, kind } of rows.flatMap(({ cells }) => cells)) {
    if ((columns.get(column)?.kind ?? "null") === "null") columns.set(column, { name: column, kind });
  }
  const all = [...columns.values()].slice(0, MOST);
  const roots = all.map(root);
  return all.toSorted((one, other) => roots.indexOf(root(one)) - roots.indexOf(root(other)));
}

/** @param {Column} column */
const root = ({ name }) => name.split(".")[0];

/** @param {Row[]} rows @param {Column[]} columns @param {URLSearchParams} params @param {(row: Row) => boolean} isFresh */
export function documentTable(rows, columns, params, isFresh) {
  /** @param {Row} shown */
  const line = (shown) => {
    const cells = new Map(shown.cells.map((it) => [it.column, it]));
    const made = row(
      behind({ open: shown.id }),
      shown.id,
      columns.map(({ name }) => cell(cells.get(name))),
    );
    made.classList.toggle("fresh", isFresh(shown));
    return made;
  };
  return table("Documents", ["id", ...columns.map((column) => head(column, params))], rows.map(line));
}

/** A click orders upwards, then downwards, and then not at all. @param {Column} column @param {URLSearchParams} params */
function head(column, params) {
  const { name, kind } = column;
  const last = name.lastIndexOf(".") + 1;
  const label = [h("span", { class: "muted" }, name.slice(0, last)), name.slice(last)];
  if (!isTerm(column) || params.has("q") || kind === "array" || kind === "object") return h("th", { class: kind }, label);
  const order = params.get("sort") === name && (params.has("desc") ? "descending" : "ascending");
  const href = behind({ sort: order === "descending" ? null : name, desc: order === "ascending" ? "1" : null, after: null });
  return h("th", { class: kind, "aria-sort": order }, h("a", { href, "data-key": `sort ${name}` }, label));
}

/** @param {Cell | undefined} value */
function cell(value) {
  if (!value) return h("td");
  const { kind, text } = value;
  const isShortList = kind === "array" && /^\["[^"\\]*"(,"[^"\\]*")*\]$/.test(text);
  const content = isShortList
    ? text
        .slice(2, -2)
        .split('","')
        .map((item) => h("span", { class: "badge" }, item))
    : text;
  return h("td", { class: kind, title: text.length > 32 && text }, content);
}

/** @param {Column[]} columns @param {string[]} hidden */
export function chooseColumns(columns, hidden) {
  const names = [...new Set([...columns.map(({ name }) => name), ...hidden])];
  const body = h(
    "div",
    { class: "choices" },
    names.map((name) => choice("column", name, !hidden.includes(name), name)),
  );
  const action = () => go(behind({ hide: names.filter((name) => !ticked(body).includes(name)) }));
  return ask({ title: "Columns", body, verb: "Show these", action });
}
