// A plugin's key-value pairs and settings, or the host's keys.

import { call } from "../api.js";
import { h } from "../dom.js";
import { relative, some } from "../format.js";
import { icon } from "../icons.js";
import { behind, go } from "../route.js";
import { crumbs, empty, heading, loader, searchBox } from "../states.js";
import { HOST, KV, outline } from "../store.js";
import { pager, row, table } from "../table.js";

/** @typedef {import("./record.js").Stored} Stored */

const SETTINGS = "settings:";

/** @param {import("../route.js").Visit} visit */
export function keys({ params, signal, onChange }) {
  const [plugin, prefix, after] = [params.get("plugin") ?? HOST, params.get("prefix") ?? "", params.get("after")];
  const area = h("div", { class: "sheet" });
  const refresh = loader(area, signal, "Reading", async (reading) => {
    /** @type {{items: Stored[], hasMore: boolean}} */
    const { items, hasMore } = await call("records", { plugin, collection: KV, prefix, after }, reading);
    if (!items.length)
      return prefix
        ? empty("No key starts with that", "Case matters.")
        : empty("No keys yet", "They appear here when some are stored.");
    const summary = `${some(items.length, "key")}${hasMore || after ? " on this page" : ""}`;
    return [
      table("Keys", ["Key", "Value", "Updated", "Expires"], items.map(line)),
      pager(after, hasMore ? items.at(-1)?.id : null, summary),
    ];
  });
  onChange(refresh);
  void refresh();

  /** @param {string} label @param {string} start */
  const tab = (label, start) =>
    h(
      "a",
      { href: behind({ prefix: start || null, after: null }), "data-key": label, "aria-current": prefix === start && "true" },
      label,
    );
  const toolbar = h(
    "div",
    { class: "toolbar" },
    searchBox("Keys that start with", prefix, (start) => go(behind({ prefix: start || null, after: null }))),
    plugin !== HOST && h("div", { class: "tabs" }, tab("All", ""), tab("Settings", SETTINGS)),
  );
  const create = !outline.readOnly && h("a", { class: "button primary", href: behind({ new: "1" }) }, icon("plus"), "New key");
  return h(
    "div",
    { class: "page full" },
    heading(plugin === HOST ? "Host keys" : crumbs(plugin, "Key-value"), null, create),
    toolbar,
    area,
  );
}

/** @param {Stored} stored */
function line({ id, text, secret, problem, updatedAt, expiresAt }) {
  const masked = secret && h("span", { class: "badge" }, icon("lock"), "secret ••••••");
  const value = h("td", { class: "wide code" }, masked, problem && h("span", { class: "bad-text" }, problem), text);
  return row(
    behind({ open: id }),
    id,
    value,
    [updatedAt, expiresAt].map((time) => h("td", { class: "muted", title: time }, time && relative(time))),
  );
}
