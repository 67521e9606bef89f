// Finds some text in every record, and exports or erases the hits.

import { call, download, lines } from "../api.js";
import { ask } from "../dialogs.js";
import { fill, form, h } from "../dom.js";
import { number, sentence, some } from "../format.js";
import { icon } from "../icons.js";
import { behind, go, link } from "../route.js";
import { busyButton, empty, heading, loader, notice } from "../states.js";
import { outline, placeName } from "../store.js";
import { row, table } from "../table.js";

/** @typedef {import("../store.js").Place & {id: string, excerpt: string}} Hit */
/** @typedef {{hits: Hit[], found: number, examined: number, unreadable: number}} Findings */

/** What the last erasure did, for the screen that follows it. @type {HTMLElement | undefined} */
let receipt;

/** @param {string} text @param {AbortSignal} signal @param {(soFar: Findings) => void} [progress] */
async function look(text, signal, progress) {
  /** @type {Findings} */
  const all = { hits: [], found: 0, examined: 0, unreadable: 0 };
  for await (const batch of lines("find", { text }, signal)) {
    all.hits.push(...batch.hits);
    all.found += batch.found;
    all.examined += batch.examined;
    all.unreadable += batch.unreadable;
    progress?.(all);
  }
  return all;
}

/** @param {import("../route.js").Visit} visit */
export function find({ params, signal, onChange }) {
  const text = params.get("text") ?? "";
  const area = h("div", { class: "stack" });
  const progress = h("span");
  const refresh = loader(area, signal, ["Looking through everything", progress], async (reading) => {
    const findings = await look(text, reading, ({ examined, found }) =>
      fill(progress, `${some(examined, "record")} read, ${number(found)} found`),
    );
    return results(text, findings, signal);
  });
  if (text) {
    onChange(refresh);
    void refresh();
  } else {
    fill(
      area,
      receipt ??
        empty(
          "Who is asking?",
          "Give an e-mail address, a phone number or a customer's id. Every document, key and message is read, without regard to case.",
        ),
    );
  }
  receipt = undefined;

  const box = h("input", {
    type: "search",
    value: text,
    required: true,
    autocomplete: "off",
    "aria-label": "Text to find",
    placeholder: "someone@example.com",
    "data-key": "text",
  });
  const submit = () => (box.value.trim() === text ? refresh() : go(link("find", { text: box.value.trim() })));
  const search = form(
    { class: "toolbar" },
    submit,
    h("div", { class: "search" }, icon("search"), box, h("kbd", {}, "/")),
    h("button", { class: "primary" }, "Find"),
  );
  return h(
    "div",
    { class: "page" },
    heading("Find a person", "See, export or erase all that the store holds about someone."),
    search,
    area,
  );
}

/** @param {string} text @param {Findings} findings @param {AbortSignal} signal */
function results(text, { hits, found, examined, unreadable }, signal) {
  const warning =
    unreadable > 0 && notice("warning", `${some(unreadable, "value")} could not be decrypted, so only the keys were searched.`);
  if (!found) return [warning, empty("No record holds that text", `${some(examined, "record")} in all.`)];
  const actions = [
    busyButton({}, [icon("download"), "Export"], () => download("export-found", { text }, signal)),
    !outline.readOnly && busyButton({ class: "danger" }, "Erase…", () => confirmErase(text, signal)),
  ];
  /** @param {Hit} hit */
  const line = (hit) =>
    row(
      behind({ open: hit.id, at: hit.plugin, in: hit.collection }),
      hit.id,
      h("td", { class: "muted" }, placeName(hit)),
      h("td", { class: "wide" }, marked(hit.excerpt, text)),
    );
  const title = h("h2", {}, `Found in ${some(found, "record")}`, h("small", {}, `of ${number(examined)}`));
  const cut =
    found > hits.length &&
    notice("info", `The first ${number(hits.length)} are listed. An export or an erasure takes all ${number(found)}.`);
  return [
    warning,
    h("header", { class: "section" }, title, h("div", { class: "actions" }, actions)),
    cut,
    h("div", { class: "sheet" }, table("Hits", ["Id", "Where", "Text"], hits.map(line))),
  ];
}

/** @param {string} excerpt @param {string} text */
function marked(excerpt, text) {
  const pattern = new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")})`, "iu");
  return excerpt.split(pattern).map((part, place) => (place % 2 ? h("mark", {}, part) : part));
}

/** The screen may be hours old, so the question has a new count. @param {string} text @param {AbortSignal} signal */
async function confirmErase(text, signal) {
  const { hits, found } = await look(text, signal);
  const places = hits.map(placeName);
  const list = [...new Set(places)].map((name) => h("li", {}, `${number(places.filter((it) => it === name).length)} in ${name}`));
  const body = [
    h("p", {}, "Each record that holds ", h("code", {}, text), " is deleted whole. This cannot be undone."),
    h("ul", {}, list, found > hits.length && h("li", {}, `${number(found - hits.length)} more`)),
    h(
      "p",
      { class: "muted" },
      "On SQLite the file is then compacted, and writers wait meanwhile. Earlier backups keep their copies.",
    ),
  ];
  const action = async () => {
    /** @type {{erased: number, notes: string[]}} */
    const { erased, notes } = await call("erase", { text });
    receipt = notice("good", [
      `Erased ${some(erased, "record")}.`,
      notes.length > 0 &&
        h(
          "ul",
          {},
          notes.map((note) => h("li", {}, sentence(note))),
        ),
    ]);
    // The address holds the text too.
    if (!signal.aborted) location.replace(link("find"));
  };
  await ask({ title: `Erase ${some(found, "record")}?`, body, verb: "Erase", danger: true, action });
}
