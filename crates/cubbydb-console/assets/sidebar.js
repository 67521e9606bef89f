// The way to every screen.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { current, link } from "./route.js";
import { HOST, KV, outline, part, parts } from "./store.js";

/** @typedef {{name: string, href: string, icon: import("./icons.js").Icon}} Entry */

/** @type {Entry[]} */
export const SCREENS = [
  { name: "Overview", href: link(""), icon: "overview" },
  { name: "Find a person", href: link("find"), icon: "search" },
  part(HOST, KV),
  { name: "Queues", href: link("queues"), icon: "queue" },
  { name: "Retention", href: link("retention"), icon: "clock" },
  { name: "Upkeep", href: link("upkeep"), icon: "sliders" },
];

const THEME = "cubbydb-theme";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

/** Back at the system's own, the choice is forgotten, so that the page follows the system again. */
function switchTheme() {
  if (localStorage.getItem(THEME)) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyTheme();
}

export const brand = () => h("a", { class: "brand", href: link("") }, h("img", { src: "assets/icon.svg", alt: "" }), "CubbyDB");

/** @param {() => void} jump Opens the palette. */
export function sidebar(jump) {
  const { screen, params } = current();
  const shown = link(screen, { plugin: params.get("plugin"), name: params.get("name") });
  /** @param {Entry} to */
  const entry = (to) =>
    h(
      "a",
      { href: to.href, "data-key": `nav ${to.href}`, "aria-current": to.href === shown && "page" },
      icon(to.icon),
      h("span", {}, to.name),
    );
  /** @param {import("./store.js").Plugin} plugin */
  const group = (plugin) =>
    h(
      "section",
      { "aria-label": plugin.id },
      h("h2", {}, plugin.id, !plugin.installed && " (removed)"),
      parts(plugin).map(entry),
    );
  const shortcut = navigator.userAgent.includes("Mac") ? "⌘ K" : "Ctrl K";
  return [
    brand(),
    h("button", { class: "jump", click: jump }, "Go to…", h("kbd", {}, shortcut)),
    h("div", { class: "links" }, SCREENS.map(entry), outline.plugins.map(group)),
    h(
      "footer",
      {},
      h("span", {}, outline.backend),
      outline.readOnly && h("span", { class: "badge warning" }, "Read-only"),
      h(
        "button",
        { class: "quiet", "aria-label": "Switch between light and dark", title: "Light or dark", click: switchTheme },
        icon("theme"),
      ),
    ),
  ];
}
