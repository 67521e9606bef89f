// Every queue's counts, and one queue's dead letters.

import { call } from "../api.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { number, some } from "../format.js";
import { behind } from "../route.js";
import { busyButton, crumbs, empty, heading, loader, tile, toast } from "../states.js";
import { QUEUE, announceChange, outline, parts, placeName } from "../store.js";
import { numeric, numericHead, pager, row, table } from "../table.js";

/** @typedef {{ready: number, delayed: number, leased: number, dead: number}} Counts */
/** @typedef {{id: string, body: string, attempts: number, error: string | null}} Letter */

/** @param {import("../route.js").Visit} visit */
export function queues({ signal }) {
  const area = h("div", { class: "sheet" });
  const all = outline.plugins
    .filter((plugin) => plugin.installed)
    .flatMap(parts)
    .filter((part) => part.collection.startsWith(QUEUE));
  void loader(area, signal, "Counting", async (reading) => {
    if (!all.length) return empty("No plugin has a queue", "A plugin declares its queues in its manifest.");
    const lines = all.map(async (part) => {
      /** @type {Counts} */
      const { ready, delayed, leased, dead } = (await call("queue", { plugin: part.plugin, name: part.name }, reading)).counts;
      const last = dead ? h("span", { class: "badge bad" }, number(dead)) : "0";
      return row(part.href, placeName(part), [ready, delayed, leased].map(number).map(numeric), numeric(last));
    });
    return table("Queues", ["Queue", ...["Ready", "Delayed", "Leased", "Dead"].map(numericHead)], await Promise.all(lines));
  })();
  return h(
    "div",
    { class: "page" },
    heading("Queues", "Open one to see why its dead letters failed, and to send them again."),
    area,
  );
}

/** @param {import("../route.js").Visit} visit */
export function queue({ params, signal, onChange }) {
  const [plugin, name, after] = [params.get("plugin") ?? "", params.get("name") ?? "", params.get("after")];
  /** @param {string[]} [ids] Without them, every dead letter. */
  const requeue = async (ids) => {
    toast(`Requeued ${some(await call("requeue", { plugin, name, ids }), "message")}.`);
    announceChange();
  };
  /** @param {number} dead */
  const requeueAll = (dead) => {
    const body = h("p", {}, "They are due at once, with all their attempts, so the plugin's workers will run them again.");
    return ask({ title: `Requeue ${some(dead, "dead letter")}?`, body, verb: "Requeue", action: () => requeue() });
  };
  /** @param {Letter} letter */
  const line = ({ id, body, attempts, error }) => {
    const again =
      !outline.readOnly &&
      h(
        "td",
        { class: "action" },
        busyButton({}, "Requeue", () => requeue([id])),
      );
    const cause = h("td", { class: error ? "prose bad-text" : "prose muted" }, error ?? "No error was reported.");
    return row(behind({ open: id }), id, cause, h("td", { class: "code" }, body), numeric(number(attempts)), again);
  };

  const area = h("div", { class: "stack" });
  const refresh = loader(area, signal, "Reading", async (reading) => {
    /** @type {{counts: Counts, letters: Letter[], cursor: string | null}} */
    const { counts, letters, cursor } = await call("queue", { plugin, name, cursor: after ?? "" }, reading);
    const tiles = [
      tile("Ready", number(counts.ready), "due now"),
      tile("Delayed", number(counts.delayed), "due later"),
      tile("Leased", number(counts.leased), "with a worker"),
      tile("Dead", number(counts.dead), "out of attempts"),
    ];
    const heads = ["Id", "Last error", "Body", numericHead("Attempts"), !outline.readOnly && ""];
    const list = counts.dead
      ? [table("Dead letters", heads, letters.map(line)), pager(after, cursor, some(counts.dead, "dead letter"))]
      : empty("No dead letters", "A message comes here when its last attempt fails.");
    const all = !outline.readOnly && counts.dead > 0 && h("button", { click: () => requeueAll(counts.dead) }, "Requeue all");
    return [
      h("div", { class: "tiles" }, tiles),
      h("header", { class: "section" }, h("h2", {}, "Dead letters"), all),
      h("div", { class: "sheet" }, list),
    ];
  });
  onChange(refresh);
  void refresh();
  return h("div", { class: "page" }, heading(crumbs(plugin, name), null, busyButton({}, "Refresh", refresh)), area);
}
