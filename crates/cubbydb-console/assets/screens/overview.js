// Who holds what. The names come at once, and the exact totals when they have been counted.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { number, size, some } from "../format.js";
import { icon } from "../icons.js";
import { link } from "../route.js";
import { bar, busyButton, empty, failed, heading, loader, notice, tile } from "../states.js";
import { HOST, KV, QUEUE, loadOutline, outline, parts } from "../store.js";

/** @typedef {{records: number, bytes: number, expired: number}} Usage */
/** @typedef {Usage & Partial<import("./queues.js").Counts>} PartUsage */
/** @typedef {Usage & {indexBytes: number, collections: Record<string, Usage>, queues?: Record<string, PartUsage>, kv: Usage}} PluginStats */
/** @typedef {Usage & {plugins: Record<string, PluginStats>, namespaces: Record<string, Usage>}} Stats */
/** @typedef {{problems: {place: string | null, message: string, suggestion: string}[], notes: string[]}} Check */

const pending = () => h("span", { class: "pending", role: "img", "aria-label": "Counting" });

/** @param {import("../route.js").Visit} visit */
export function overview({ signal }) {
  const [verdict, totals, area] = [h("div"), h("div"), h("div", { class: "stack" })];
  const count = loader(totals, signal, "", async (counting) => {
    fill(totals);
    const [stats] = await Promise.all([call("stats", {}, counting), loadOutline(counting)]);
    fill(area, contents(stats));
    return null;
  });
  fill(area, contents(null));
  void count();
  const check = async () => fill(verdict, findings(await call("check", {}, signal)));
  const button = busyButton({}, [icon("check"), "Run a check"], check, (error) => fill(verdict, failed(error)));
  return h(
    "div",
    { class: "page" },
    heading("Overview", "What the plugins and the host keep in this store.", button),
    verdict,
    totals,
    area,
  );
}

/** @param {Check} check */
function findings({ problems, notes }) {
  const lines = [...problems.map((it) => `${it.place ? `${it.place}: ` : ""}${it.message}; ${it.suggestion}`), ...notes];
  const title = problems.length ? `The check found ${some(problems.length, "problem")}.` : "No problem was found.";
  return notice(problems.length ? "bad" : "good", [
    title,
    lines.length > 0 &&
      h(
        "ul",
        {},
        lines.map((text) => h("li", {}, text)),
      ),
  ]);
}

/** @param {Stats | null} stats */
function contents(stats) {
  const plugins = Object.values(stats?.plugins ?? {});
  const queues = plugins.flatMap((plugin) => Object.values(plugin.queues ?? {}));
  const usages = [
    ...plugins.flatMap((it) => [it.kv, ...Object.values(it.collections)]),
    ...queues,
    ...Object.values(stats?.namespaces ?? {}),
  ];
  const largest = usages.reduce((most, usage) => Math.max(most, usage.bytes), 1);
  const dead = queues.reduce((sum, queue) => sum + (queue.dead ?? 0), 0);
  const waiting = queues.reduce((sum, queue) => sum + queue.records, 0) - dead;
  const { disk, backend } = outline;
  const tiles = [
    tile(
      "Records",
      stats ? number(stats.records) : pending(),
      stats?.expired ? `and ${number(stats.expired)} expired` : `in ${some(outline.plugins.length, "plugin")} and the host`,
    ),
    tile("Data", stats ? size(stats.bytes) : pending(), "ids and values"),
    tile(backend, size(disk.bytes), disk.freeBytes ? `on disk, ${size(disk.freeBytes)} unused` : "on disk"),
    tile(
      "Queued",
      stats ? number(waiting) : pending(),
      stats && (dead ? h("a", { class: "bad-text", href: link("queues") }, some(dead, "dead letter")) : "no dead letters"),
    ),
  ];
  const none = empty("No plugins yet", ["Install one with ", h("code", {}, "cubbydb plugin install"), ", or start the host."]);
  const cards = outline.plugins.map((plugin) => pluginCard(plugin, stats?.plugins[plugin.id], largest));
  return [
    h("div", { class: "tiles" }, tiles),
    !cards.length && none,
    h("div", { class: "cards packed" }, cards, hostCard(stats, largest)),
  ];
}

/** @param {import("../sidebar.js").Entry} to @param {PartUsage | undefined} usage @param {number} largest */
function line(to, usage, largest) {
  return h(
    "a",
    { class: "usage", href: to.href },
    h(
      "span",
      { class: "what" },
      icon(to.icon),
      h("span", {}, to.name),
      usage?.dead ? h("span", { class: "badge bad" }, `${number(usage.dead)} dead`) : null,
    ),
    bar((usage?.bytes ?? 0) / largest),
    h("span", { class: "number" }, usage ? number(usage.records) : pending()),
    h("span", { class: "number muted" }, usage && size(usage.bytes)),
  );
}

/** @param {import("../store.js").Plugin} plugin @param {PluginStats | undefined} stats @param {number} largest */
function pluginCard(plugin, stats, largest) {
  /** @param {import("../store.js").Part} part */
  const usage = ({ collection, name }) => {
    if (collection === KV) return stats?.kv;
    return collection.startsWith(QUEUE) ? stats?.queues?.[name] : stats?.collections[name];
  };
  const title = h(
    "h2",
    {},
    plugin.id,
    h("small", {}, plugin.version),
    !plugin.installed && h("span", { class: "badge" }, "removed"),
  );
  return h(
    "section",
    { class: "card", "aria-label": `${plugin.id} usage` },
    h("header", {}, title, h("span", { class: "muted" }, stats && `${some(stats.records, "record")} · ${size(stats.bytes)}`)),
    parts(plugin).map((part) => line(part, usage(part), largest)),
    stats && quotaUse(new Map(Object.entries(outline.quotas)).get(plugin.id), stats),
  );
}

/** @param {import("../store.js").Quota | undefined} quota @param {PluginStats} stats */
function quotaUse(quota, stats) {
  if (!quota) return null;
  const bytes = stats.bytes + (quota.countsIndexes ? stats.indexBytes : 0);
  return [meter(stats.records, quota.records, number, " records"), meter(bytes, quota.bytes, size, "")];
}

/** @param {number} used @param {number | null} cap @param {(value: number) => string} spell @param {string} unit */
function meter(used, cap, spell, unit) {
  if (cap === null) return null;
  const share = cap ? used / cap : 1;
  const tone = share >= 1 ? "bad" : share >= 0.8 ? "warning" : "";
  return h(
    "div",
    { class: "quota" },
    h("span", {}, `Quota: ${spell(used)} of ${spell(cap)}${unit}`),
    bar(share, tone),
    h("span", { class: "number" }, `${Math.floor(share * 100)}%`),
  );
}

/** @param {Stats | null} stats @param {number} largest */
function hostCard(stats, largest) {
  const lines = Object.entries(stats?.namespaces ?? {}).map(([name, usage]) => {
    const href = link("keys", { plugin: HOST, prefix: name ? `${name}:` : null });
    return line({ name: name ? `${name}:` : "(no namespace)", href, icon: "key" }, usage, largest);
  });
  const instead = h("p", { class: "muted" }, stats ? "The host has no keys." : pending());
  return h(
    "section",
    { class: "card", "aria-label": "Host usage" },
    h("header", {}, h("h2", {}, "Host", h("small", {}, "by namespace"))),
    lines.length ? lines : instead,
  );
}
