// A collection as a table.

import { call, download } from "../api.js";
import { ask, choice, ticked } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { some } from "../format.js";
import { icon } from "../icons.js";
import { behind, go } from "../route.js";
import { crumbs, empty, heading, loader, searchBox } from "../states.js";
import { outline } from "../store.js";
import { pager } from "../table.js";
import { feedNotice, scanNotice, searchOffer } from "./additions.js";
import { chooseColumns, columnsOf, documentTable, isTerm } from "./columns.js";
import { asJson, chips, editFilter } from "./filters.js";
import { follow, pause } from "./live.js";

/** @typedef {import("./columns.js").Row} Row */
/** @typedef {import("./columns.js").Column} Column */
/** @typedef {{plan: import("./additions.js").Plan, search: boolean, feed: boolean, indexed: string[]}} Abilities */

/** Each collection's last rows, which name its fields while a filter matches nothing. @type {Map<string, Row[]>} */
const samples = new Map();

/** @param {URLSearchParams} params */
const viewOf = (params) => ({
  filters: params.getAll("where").map(asJson),
  any: params.has("any"),
  sort: params.get("sort"),
  descending: params.has("desc"),
  words: params.get("q"),
});

/** @param {import("../route.js").Visit} visit */
export function collection({ params, signal, onChange }) {
  const place = { plugin: params.get("plugin") ?? "", collection: params.get("name") ?? "" };
  const [view, key] = [{ ...place, ...viewOf(params) }, JSON.stringify(place)];
  const [cursor, hidden, isLive] = [params.get("after"), params.getAll("hide"), params.has("live")];
  const [notices, area, total] = [h("div", { class: "notices" }), h("div", { class: "sheet" }), h("span")];
  const sample = () => samples.get(key) ?? [];
  const shownColumns = () => columnsOf(sample()).filter(({ name }) => !hidden.includes(name));
  const count = counter(total, view, signal);
  /** @type {Abilities | undefined} */
  let abilities;
  /** @type {Set<string> | undefined} */
  let seen;

  const refresh = loader(area, signal, "Reading", async (reading) => {
    abilities = /** @type {Abilities} */ (await call("explain", view, reading));
    const { plan, search, feed } = abilities;
    const advice = h("div", {}, !view.words && scanNotice(place, plan), isLive && !feed && feedNotice(place));
    if (advice.textContent !== notices.textContent) fill(notices, [...advice.children]);
    if (view.words && !search) return searchOffer(place, columnsOf((await call("page", place, reading)).rows));

    /** @type {{rows: Row[], cursor: string | null}} */
    const { rows, cursor: next } = await call("page", { ...view, cursor: cursor ?? "" }, reading);
    if (rows.length) samples.set(key, rows);
    const before = seen;
    seen = new Set(rows.map((row) => JSON.stringify(row)));
    if (!rows.length) return nothing(Boolean(view.words || view.filters.length || cursor));
    if (!next && !cursor) fill(total, some(rows.length, "document"));
    else if (view.words) fill(total, "Best matches first");
    else void count();
    const table = documentTable(rows, shownColumns(), params, (row) => before?.has(JSON.stringify(row)) === false);
    return [table, pager(cursor, next, total)];
  });
  onChange(refresh);
  void refresh().then(() => (isLive ? follow(place, () => abilities?.feed === true, refresh, signal) : undefined));

  /** @param {number} [which] */
  const filter = (which) => editFilter(params, sample(), abilities?.indexed ?? [], which);
  const toolbar = h(
    "div",
    { class: "toolbar" },
    searchBox("Search the text", view.words, (words) => go(behind({ q: words.trim() || null, after: null }))),
    h("button", { "data-key": "filter", click: () => filter() }, icon("filter"), "Filter"),
    h(
      "button",
      { "data-key": "columns", click: () => chooseColumns(columnsOf(sample()), hidden) },
      icon("columns"),
      "Columns",
      hidden.length > 0 && h("small", {}, `${hidden.length} hidden`),
    ),
    h(
      "button",
      { "data-key": "live", "aria-pressed": String(isLive), click: () => go(behind({ live: isLive ? null : "1", after: null })) },
      h("span", { class: "dot" }),
      "Live",
    ),
  );
  const actions = [
    h("button", { click: () => exportView(view, hidden.length ? shownColumns() : null) }, icon("download"), "Export"),
    !outline.readOnly && h("a", { class: "button primary", href: behind({ new: "1" }) }, icon("plus"), "New document"),
  ];
  return h(
    "div",
    { class: "page full" },
    heading(crumbs(place.plugin, place.collection), null, actions),
    toolbar,
    chips(params, filter),
    notices,
    area,
  );
}

/**
 * Counts after the rows are shown, and never twice at once.
 * @param {HTMLElement} total
 * @param {object} view
 * @param {AbortSignal} signal
 */
function counter(total, view, signal) {
  let [isCounting, isStale] = [false, false];
  return async () => {
    isStale = true;
    if (isCounting) return;
    isCounting = true;
    if (!total.textContent) fill(total, "Counting…");
    while (isStale) {
      isStale = false;
      const began = performance.now();
      fill(
        total,
        await call("count", view, signal).then(
          (count) => some(count, "document"),
          () => "They could not be counted",
        ),
      );
      // A live table would otherwise keep the database counting.
      await pause(4 * (performance.now() - began));
    }
    isCounting = false;
  };
}

/** @param {boolean} isNarrowed */
function nothing(isNarrowed) {
  if (!isNarrowed) return empty("No documents yet", "They appear here when the plugin stores some.");
  const all = h("a", { class: "button", href: behind({ where: null, any: null, q: null, after: null }) }, "Show all documents");
  return empty("No documents match", "A value must have the same type and case as the document's.", all);
}

/** @param {object} view @param {Column[] | null} chosen Null for whole documents. */
function exportView(view, chosen) {
  const formats = h(
    "div",
    { class: "choices" },
    choice("format", "csv", true, "CSV, for a spreadsheet", "radio"),
    choice("format", "jsonl", false, "JSON Lines", "radio"),
  );
  const columns = (chosen ?? []).filter(isTerm).map(({ name }) => name);
  const about = `Every page of this view, in its order, with ${columns.length ? `the id and ${some(columns.length, "column")}` : "all fields"}.`;
  /** @param {AbortSignal} signal */
  const action = (signal) => download("export", { ...view, columns, csv: ticked(formats).includes("csv") }, signal);
  return ask({ title: "Export", body: [h("p", {}, about), formats], verb: "Download", action });
}
