// Each retention rule, and what a sweep would remove.

import { call } from "../api.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { moment, number, sentence, some } from "../format.js";
import { behind } from "../route.js";
import { bar, busyButton, empty, heading, loader, notice, toast } from "../states.js";
import { announceChange, outline } from "../store.js";
import { numeric, numericHead, table } from "../table.js";

/** @typedef {{name: string, rule: string, examined: number, removed: number, undated: number}} Tally */
/** @typedef {{asOf: string, removed: number, expired: number, namespaces: Tally[], collections: Tally[], notes: string[]}} Report */

/** @type {[number, string][]} */
const HORIZONS = [
  [0, "Now"],
  [7, "In a week"],
  [30, "In 30 days"],
  [365, "In a year"],
];

/** @param {import("../route.js").Visit} visit */
export function retention({ params, signal, onChange }) {
  const days = HORIZONS.find(([ahead]) => String(ahead) === params.get("days"))?.[0] ?? 0;
  const area = h("div", { class: "stack" });
  const refresh = loader(area, signal, "Reading the records that have a rule", async (reading) => {
    /** @type {Report} */
    const plan = await call("plan", { days }, reading);
    const tallies = [...plan.collections, ...plan.namespaces.map((tally) => ({ ...tally, name: `${tally.name}:` }))];
    const when = days ? `A sweep on ${moment(plan.asOf)}` : "A sweep now";
    const summary = `${when} would remove ${plan.removed ? amount(plan) : "nothing"}.`;
    const sweep =
      !outline.readOnly && !days && plan.removed > 0 && busyButton({ class: "danger" }, "Sweep now…", () => confirmSweep(signal));
    const heads = ["Applies to", "Rule", numericHead("Records"), numericHead("To remove"), "", numericHead("Undated")];
    const rules = tallies.length
      ? table("Rules", heads, tallies.toSorted((one, other) => other.removed - one.removed).map(line))
      : empty("There are no rules", "Records stay until they expire or are deleted.");
    return [
      notice(plan.removed ? "warning" : "good", summary, sweep),
      plan.notes.map((note) => notice("info", sentence(note))),
      h("div", { class: "sheet" }, rules),
    ];
  });
  onChange(refresh);
  void refresh();
  const tabs = HORIZONS.map(([ahead, label]) =>
    h(
      "a",
      { href: behind({ days: ahead ? String(ahead) : null }), "data-key": label, "aria-current": ahead === days && "true" },
      label,
    ),
  );
  const about = "The rules come from the host's configuration. A record whose age cannot be told is undated, and stays.";
  return h("div", { class: "page" }, heading("Retention", about, h("div", { class: "tabs" }, tabs)), area);
}

/** @param {Report} report */
const amount = ({ removed, expired }) => some(removed, "record") + (expired ? `, ${number(expired)} of them expired` : "");

/** @param {Tally} tally */
function line({ name, rule, examined, removed, undated }) {
  const going = numeric(removed ? h("b", {}, number(removed)) : "0");
  const share = h("td", { class: "share" }, examined > 0 && bar(removed / examined, "warning"));
  return h(
    "tr",
    { class: !examined && "muted" },
    h("td", { class: "name" }, name),
    h("td", { class: "prose" }, rule),
    numeric(number(examined)),
    going,
    share,
    numeric(number(undated)),
  );
}

/** The screen may be hours old, so the question has a new count. @param {AbortSignal} signal */
async function confirmSweep(signal) {
  /** @type {Report} */
  const plan = await call("plan", {}, signal);
  const going = [...plan.collections, ...plan.namespaces].filter((tally) => tally.removed);
  const body = [
    h(
      "ul",
      {},
      going.map(({ name, removed }) => h("li", {}, `${number(removed)} from `, h("code", {}, name))),
    ),
    h("p", {}, "This cannot be undone."),
  ];
  const action = async () => {
    toast(`Removed ${amount(await call("sweep"))}.`);
    announceChange();
  };
  await ask({ title: `Remove ${amount(plan)}?`, body, verb: "Sweep", danger: true, action });
}
