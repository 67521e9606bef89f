// Starts the page, and shows the screen that the address names.

import { Failure, takeLogin } from "./api.js";
import { fill, h, keepingFocus } from "./dom.js";
import { icon } from "./icons.js";
import { openPalette } from "./palette.js";
import { behind, current, link } from "./route.js";
import { collection } from "./screens/collection.js";
import { find } from "./screens/find.js";
import { keys } from "./screens/keys.js";
import { overview } from "./screens/overview.js";
import { queue, queues } from "./screens/queues.js";
import { showRecord } from "./screens/record.js";
import { retention } from "./screens/retention.js";
import { upkeep } from "./screens/upkeep.js";
import { applyTheme, brand, sidebar } from "./sidebar.js";
import { empty, failed, loading } from "./states.js";
import { loadOutline } from "./store.js";

/** @type {Map<string, (visit: import("./route.js").Visit) => import("./dom.js").Child>} */
const SCREENS = new Map(Object.entries({ "": overview, collection, keys, queues, queue, retention, find, upkeep }));

const nav = h("nav", { "aria-label": "Screens", click: (event) => event.target.closest("a") && showMenu(false) });
const main = h("main", { tabindex: -1, click: () => showMenu(false) });
/** @type {HTMLButtonElement} */
const menu = h(
  "button",
  { class: "quiet", "aria-label": "Menu", click: () => showMenu(menu.ariaExpanded !== "true") },
  icon("menu"),
);
const skip = h("button", { class: "skip", click: () => main.focus() }, "Skip to the content");

let visit = new AbortController();
let shown = "";

/** @param {boolean} isOpen */
function showMenu(isOpen) {
  menu.ariaExpanded = String(isOpen);
  nav.classList.toggle("open", isOpen);
}

function drawSidebar() {
  const top = nav.querySelector(".links")?.scrollTop;
  keepingFocus(() => fill(nav, sidebar(openPalette)));
  nav.querySelector(".links")?.scrollTo({ top });
}

function show() {
  if (behind() !== shown) {
    shown = behind();
    visit.abort();
    visit = new AbortController();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const { screen, params } = current();
    const { signal } = visit;
    /** @param {() => unknown} refresh */
    const onChange = (refresh) => window.addEventListener("storechange", refresh, { signal });
    const content = SCREENS.get(screen)?.({ params, signal, onChange });
    keepingFocus(() => fill(main, content ?? empty("There is no such screen", h("a", { href: link("") }, "Go to the overview"))));
    document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · CubbyDB`;
    drawSidebar();
  }
  showRecord();
}

/** @param {...import("./dom.js").Child} content */
const gate = (...content) => fill(document.body, h("main", { class: "gate" }, brand(), ...content));

async function start() {
  visit.abort();
  gate(loading("Opening the store"));
  try {
    await loadOutline();
  } catch (error) {
    const advice = ["Open the link that ", h("code", {}, "cubbydb console"), " printed. Each start makes a new one."];
    gate(error instanceof Failure && error.status === 401 ? empty("You are not logged in", advice) : failed(error, start));
    return;
  }
  fill(document.body, skip, h("header", { class: "topbar" }, menu, brand()), nav, main);
  shown = "";
  show();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  if (!main.isConnected || document.querySelector("dialog[open]")) return;
  if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    openPalette();
  } else if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    main.querySelector("input")?.focus();
  }
}

window.addEventListener("hashchange", () => (takeLogin() || !main.isConnected ? start() : show()));
window.addEventListener("outlinechange", () => main.isConnected && drawSidebar());
window.addEventListener("keydown", shortcut);
applyTheme();
takeLogin();
await start();
