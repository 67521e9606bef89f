// One document, key or message, in a drawer over its screen.

import { call, saveAs } from "../api.js";
import { ask, modal } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { moment, relative, size } from "../format.js";
import { icon } from "../icons.js";
import { coloured } from "../json.js";
import { behind, current, go } from "../route.js";
import { busyButton, empty, loader, notice, toast } from "../states.js";
import { HOST, KV, QUEUE, announceChange, noun, outline, placeName } from "../store.js";
import { editor, hasDraft, isLarge, readable } from "./editor.js";

/** @typedef {import("../store.js").Place} Place */
/** @typedef {{id: string, revision: string, text: string | null, secret: boolean, problem: string | null, createdAt: string | null, updatedAt: string | null, expiresAt: string | null}} Stored */

const PREVIEW = 20_000;

/** @type {{dialog: HTMLDialogElement, address: string} | undefined} */
let shown;

/** @param {{screen: string, params: URLSearchParams}} route @returns {Place} */
function placeOf({ screen, params }) {
  const name = params.get("name") ?? KV;
  return {
    plugin: params.get("at") ?? params.get("plugin") ?? "",
    collection: params.get("in") ?? (screen === "queue" ? QUEUE + name : name),
  };
}

/** Makes the drawer agree with the address. */
export function showRecord() {
  if (shown?.address === location.hash) return;
  shown?.dialog.close();
  shown = undefined;
  const { params } = current();
  const [place, id] = [placeOf(current()), params.get("open")];
  if (id === null && !params.has("new")) return;

  const closed = new AbortController();
  const area = h("div", { class: "record" });
  const title = h("div", {}, h("p", { class: "muted" }, placeName(place)), h("h2", {}, id ?? `New ${noun(place)}`));
  const close = h("button", { class: "quiet", "aria-label": "Close", click: () => dialog.close() }, icon("close"));
  const dialog = modal(
    "drawer",
    id === null ? `New ${noun(place)}` : `The ${noun(place)}`,
    h("div", {}, h("header", {}, title, close), area),
  );
  shown = { dialog, address: location.hash };
  dialog.addEventListener("close", () => {
    closed.abort();
    if (shown?.dialog !== dialog) return;
    if (hasDraft(place, id)) toast("Your edit is not saved. This tab keeps it until you come back to it.", "bad");
    shown = undefined;
    go(behind());
  });

  if (id === null) {
    fill(
      area,
      editor(place, null, null, (made) => (made === undefined ? dialog.close() : location.replace(behind({ open: made })))),
    );
    area.querySelector("input")?.focus();
    return;
  }
  const load = loader(area, closed.signal, "Reading", async (signal) => {
    /** @type {Stored | null} */
    const stored = await call("record", { ...place, id }, signal);
    if (hasDraft(place, id)) return editor(place, id, stored, load);
    if (!stored) return empty(`There is no such ${noun(place)}`, "It may have been deleted, or have expired.");
    const edit = () =>
      fill(area, editor(place, id, stored, load))
        .querySelector("textarea")
        ?.focus();
    const remove = async () => ((await confirmDelete(place, stored)) ? dialog.close() : load());
    return viewer(place, stored, edit, remove);
  });
  void load();
}

/** @param {Place} place @param {Stored} stored @param {() => unknown} edit @param {() => unknown} remove */
function viewer(place, stored, edit, remove) {
  const { text, createdAt, updatedAt, expiresAt } = stored;
  const file = text === null ? null : new Blob([text]);
  const facts = [
    createdAt && fact("Created", time(createdAt)),
    updatedAt && fact("Updated", time(updatedAt)),
    fact("Expires", expiresAt ? time(expiresAt) : "Never"),
    file && fact("Size", size(file.size)),
  ];
  /** @param {Blob} blob */
  const save = (blob) => {
    const url = URL.createObjectURL(blob);
    saveAs(url, `${stored.id.slice(0, 100)}.${place.plugin === HOST ? "txt" : "json"}`);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  };
  const copy = () => navigator.clipboard.writeText(text ?? "").then(() => toast("Copied."));
  const footer = h(
    "footer",
    {},
    !outline.readOnly && h("button", { class: "danger", click: remove }, "Delete"),
    h("span", { class: "spacer" }),
    file && [isSecureContext && busyButton({}, "Copy", copy), h("button", { click: () => save(file) }, "Download")],
    !outline.readOnly &&
      noun(place) !== "message" &&
      h("button", { class: "primary", click: edit }, text === null ? "Replace" : "Edit"),
  );
  return [h("div", { class: "body" }, h("dl", {}, facts), value(place, stored)), footer];
}

/** @param {string} label @param {import("../dom.js").Child} content */
const fact = (label, content) => h("div", {}, h("dt", {}, label), h("dd", {}, content));

/** @param {string} when */
const time = (when) => [h("time", { datetime: when, title: when }, moment(when)), h("small", {}, relative(when))];

/** @param {Place} place @param {Stored} stored */
function value(place, { text, secret, problem }) {
  if (secret) return notice("info", "This setting is a secret. Its value is never sent to the browser, but you can replace it.");
  if (text === null) return notice("bad", `It cannot be read: ${problem}`);
  if (isLarge(text))
    return [
      notice("info", "This is only the start. Download it to see all of it."),
      h("pre", { tabindex: 0 }, text.slice(0, PREVIEW)),
    ];
  const laidOut = readable(place, text);
  return h("pre", { tabindex: 0 }, laidOut.length < 5 * PREVIEW ? coloured(laidOut) : laidOut);
}

/** Deletes only what was seen. @param {Place} place @param {Stored} stored */
async function confirmDelete(place, { id, revision }) {
  let isDeleted = false;
  const action = async () => {
    isDeleted = await call("delete", { ...place, id, revision });
    if (isDeleted) toast(`Deleted 1 ${noun(place)}.`);
    else toast("Nothing was deleted, as someone else has changed it. This is how it is now.", "bad");
    announceChange();
  };
  const body = h("p", {}, h("code", {}, id), ` will be deleted from ${placeName(place)}. This cannot be undone.`);
  await ask({ title: `Delete 1 ${noun(place)}?`, body, verb: "Delete", danger: true, action });
  return isDeleted;
}
