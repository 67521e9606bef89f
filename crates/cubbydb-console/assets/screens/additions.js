// What the host can add to a collection: an index, a search or a feed. The plugin sees none of them.

import { call } from "../api.js";
import { ask, choice, ticked } from "../dialogs.js";
import { h } from "../dom.js";
import { busyButton, empty, notice, toast } from "../states.js";
import { announceChange, outline } from "../store.js";
import { isTerm } from "./columns.js";

/** @typedef {import("../store.js").Place} Place */
/** @typedef {{scans: boolean, sorts: boolean, suggestion: string[] | null}} Plan */

/** @param {Place} place @param {object} additions @param {string} what */
async function add(place, additions, what) {
  await call("add", { ...place, additions });
  toast(`Added ${what}.`);
  announceChange();
}

/** @param {Place} place @param {Plan} plan */
export function scanNotice(place, { scans, sorts, suggestion }) {
  if (!scans && !(sorts && suggestion)) return null;
  const cost = scans
    ? "This query scans: it reads documents that it then turns down."
    : "This query scans every match to put them in order.";
  if (!suggestion?.length) return notice("warning", cost);
  const index = h("code", {}, suggestion.join(", "));
  const offer = !outline.readOnly && busyButton({}, "Add the index", () => add(place, { indexes: [suggestion] }, "the index"));
  return notice("warning", [cost, " An index on ", index, " would serve it."], offer);
}

/** @param {Place} place */
export function feedNotice(place) {
  const offer = !outline.readOnly && busyButton({}, "Add a feed", () => add(place, { changes: true }, "a change feed"));
  return notice("info", "This collection has no change feed, so the page is read again every few seconds.", offer);
}

/** @param {Place} place @param {import("./columns.js").Column[]} columns */
export function searchOffer(place, columns) {
  const texts = columns.filter((column) => isTerm(column) && ["string", "array", "object"].includes(column.kind));
  const choose = () => {
    const fields = h(
      "div",
      { class: "choices" },
      texts.map(({ name }) => choice("field", name, true, name)),
    );
    const body = [h("p", {}, "The words of these fields are indexed now, and with each later write."), fields];
    return ask({
      title: "Add a text search",
      body,
      verb: "Add the search",
      action: () => add(place, { search: { fields: ticked(fields) } }, "the search"),
    });
  };
  const offer = !outline.readOnly && texts.length > 0 && h("button", { class: "primary", click: choose }, "Add a search…");
  return empty(
    "This collection has no text search",
    "The host can add one, and the plugin need not change. Filters work without it.",
    offer,
  );
}
