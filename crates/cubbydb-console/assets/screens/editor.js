// Edits a record as text. A save names the revision that was seen, so it never overwrites a change unseen.

import { call } from "../api.js";
import { fill, h, labelled } from "../dom.js";
import { size } from "../format.js";
import { compact, pretty } from "../json.js";
import { busyButton, failed, notice, toast } from "../states.js";
import { HOST, announceChange, noun } from "../store.js";

/** @typedef {import("../store.js").Place} Place */
/** @typedef {import("./record.js").Stored} Stored */
/** @typedef {{id: string, text: string, revision: string | null, file?: string}} Draft */

/** Unsaved edits outlast their drawer, so that a stray Escape or Back loses nothing. @type {Map<string, Draft>} */
const drafts = new Map();
window.addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/** @param {Place} place @param {string | null} id */
const keyOf = ({ plugin, collection }, id) => JSON.stringify([plugin, collection, id]);

/** @param {Place} place @param {string | null} id */
export const hasDraft = (place, id) => drafts.has(keyOf(place, id));

/** More than a browser lays out without stalling. @param {string} text */
export const isLarge = (text) => text.length > 500_000;

/** A value of the host's is any text, and stays as it is. @param {Place} place @param {string} text */
export const readable = ({ plugin }, text) => (plugin === HOST || isLarge(text) ? text : pretty(text));

/**
 * @param {Place} place @param {string | null} id Null for a new record. @param {Stored | null} stored
 * @param {(saved?: string) => unknown} done Is given the id, unless the edit was given up.
 */
export function editor(place, id, stored, done) {
  const key = keyOf(place, id);
  const blank = noun(place) === "document" ? "{\n  \n}" : "";
  const draft = drafts.get(key) ?? {
    id: id ?? "",
    text: stored ? readable(place, stored.text ?? "") : blank,
    revision: stored?.revision ?? null,
  };
  const [problem, entry] = [h("div", { class: "stack" }), h("div", { class: "entry" })];
  /** @param {Partial<Draft>} change */
  const keep = (change) => drafts.set(key, Object.assign(draft, change));
  /** @param {string} [saved] */
  const finish = (saved) => {
    drafts.delete(key);
    done(saved);
  };

  // A text box would also turn every CR into LF.
  const needsFile = isLarge(draft.text) || draft.text.includes("\r");
  fill(entry, needsFile ? filePicker(draft, keep, problem) : textBox(place, draft, keep, () => save.click()));

  /** @param {string | null} revision */
  async function write(revision) {
    fill(problem);
    if (needsFile && !draft.file) throw new Error("choose a file first");
    const target = draft.id || (noun(place) === "document" ? crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36) : "");
    const text = place.plugin === HOST || needsFile ? draft.text : compact(draft.text);
    if (await call("save", { ...place, id: target, text, revision })) {
      toast("Saved.");
      announceChange();
      finish(target);
      return;
    }
    keep({});
    /** @type {Stored | null} */
    const theirs = await call("record", { ...place, id: target });
    const overwrite = busyButton(
      { class: "danger" },
      theirs ? "Replace theirs with mine" : "Create it again",
      () => write(theirs?.revision ?? null),
      report,
    );
    fill(problem, conflict(place, id === null, theirs, draft.text, overwrite));
  }
  /** @param {unknown} error */
  const report = (error) =>
    fill(problem, failed(error instanceof SyntaxError ? new Error(`this is not valid JSON: ${error.message}`) : error));
  const save = busyButton({ class: "primary" }, "Save", () => write(draft.revision), report);

  const isDocument = noun(place) === "document";
  const name = h("input", {
    value: draft.id,
    spellcheck: "false",
    placeholder: isDocument && "Leave it empty for a random one",
    input: (event) => keep({ id: event.target.value }),
  });
  const hint = h("span", { class: "spacer muted" }, !needsFile && "Ctrl+Enter saves");
  return [
    h("div", { class: "body" }, problem, id === null && labelled(isDocument ? "Id" : "Key", name), entry),
    h("footer", {}, hint, h("button", { click: () => finish() }, "Discard"), save),
  ];
}

/** @param {Place} place @param {Draft} draft @param {(change: Partial<Draft>) => void} keep @param {() => void} save */
function textBox(place, draft, keep, save) {
  /** @param {KeyboardEvent} event */
  const keydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && save();
  const box = h("textarea", {
    spellcheck: "false",
    autocomplete: "off",
    keydown,
    input: (event) => keep({ text: event.target.value }),
  });
  box.value = draft.text;
  box.setSelectionRange(0, 0);
  return labelled(place.plugin === HOST ? "Text" : "JSON", box);
}

/** @param {Draft} draft @param {(change: Partial<Draft>) => void} keep @param {HTMLElement} problem */
function filePicker(draft, keep, problem) {
  const chosen = h("p", { class: "muted" }, draft.file);
  const change = async () => {
    const file = picker.files?.[0];
    if (!file) return;
    try {
      keep({
        text: new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()),
        file: `${file.name}, ${size(file.size)}, is ready to save.`,
      });
      fill(chosen, draft.file);
    } catch {
      fill(problem, notice("bad", "That file cannot be read as UTF-8 text."));
    }
  };
  const picker = h("input", { type: "file", change });
  return [
    notice("info", "A text box cannot hold this value as it is. Download it, edit the file, and choose that here."),
    labelled("File", picker),
    chosen,
  ];
}

/**
 * Their version, with the lines marked that the draft lacks.
 * @param {Place} place
 * @param {boolean} isNew
 * @param {Stored | null} theirs
 * @param {string} mine
 * @param {HTMLElement} overwrite
 */
function conflict(place, isNew, theirs, mine, overwrite) {
  if (!theirs) return notice("warning", "Not saved: someone else has deleted it. Your text is still below.", overwrite);
  const what = isNew ? `a ${noun(place)} of that name exists` : "someone else has changed it since you opened it";
  const warning = notice(
    "warning",
    `Not saved: ${what}. Take what you need of their version into yours, or discard yours.`,
    overwrite,
  );
  if (theirs.text === null) return warning;
  const own = new Set(mine.split("\n").map(bare));
  const lines = readable(place, theirs.text).slice(0, 100_000).split("\n");
  const marked = lines.map((line) => (own.has(bare(line)) ? `${line}\n` : h("mark", {}, `${line}\n`)));
  return [
    warning,
    h("div", { class: "field" }, h("span", {}, "Their version"), h("pre", { class: "theirs", tabindex: 0 }, marked)),
  ];
}

/** @param {string} line */
const bare = (line) => line.trim().replace(/,$/, "");
