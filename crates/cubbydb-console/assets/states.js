// Loading, empty and failed, and the parts that every screen has.

import { Failure } from "./api.js";
import { fill, form, h, keepingFocus } from "./dom.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {unknown} error */
function explained(error) {
  const message = sentence(error instanceof Error ? error.message : String(error));
  return error instanceof Failure && error.suggestion ? `${message} ${sentence(error.suggestion)}` : message;
}

/** @param {"info" | "good" | "warning" | "bad"} tone @param {Child} text @param {...Child} actions */
export function notice(tone, text, ...actions) {
  const sign = icon(tone === "good" ? "check" : tone === "info" ? "info" : "alert");
  return h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, sign, h("div", {}, text), ...actions);
}

/** @param {unknown} error @param {() => unknown} [retry] */
export const failed = (error, retry) =>
  notice("bad", explained(error), retry && h("button", { type: "button", click: retry }, "Try again"));

/** @param {string} title @param {Child} text @param {...Child} actions */
export const empty = (title, text, ...actions) =>
  h("div", { class: "empty" }, icon("box"), h("h3", {}, title), h("p", {}, text), ...actions);

/** @param {Child} text @param {...Child} actions */
export const loading = (text, ...actions) =>
  h("div", { class: "loading", role: "status" }, h("span", { class: "spinner" }), text, ...actions);

/** @param {Child} title @param {Child} [about] @param {...Child} actions */
export function heading(title, about, ...actions) {
  return h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), about && h("p", {}, about)),
    h("div", { class: "actions" }, ...actions),
  );
}

/**
 * Enter searches, and so does emptying it.
 * @param {string} label
 * @param {string | null} value
 * @param {(text: string) => unknown} search
 */
export function searchBox(label, value, search) {
  const box = h("input", {
    type: "search",
    value,
    "aria-label": label,
    placeholder: label,
    autocomplete: "off",
    "data-key": "search",
  });
  box.addEventListener("input", () => box.value === "" && search(""));
  return form({ class: "search" }, () => search(box.value), icon("search"), box, h("kbd", {}, "/"));
}

/** @param {string} plugin @param {string} name */
export const crumbs = (plugin, name) => [h("span", { class: "muted" }, `${plugin} / `), name];

/** @param {string} label @param {Child} value @param {Child} [note] */
export const tile = (label, value, note) =>
  h("div", { class: "tile" }, h("span", {}, label), h("strong", {}, value), h("small", {}, note));

/** @param {number} share From 0 to 1. @param {string} [tone] */
export function bar(share, tone = "") {
  const filled = h("span");
  filled.style.width = share > 0 ? `max(3px, ${Math.min(share, 1) * 100}%)` : "0";
  return h("span", { class: `bar ${tone}` }, filled);
}

/**
 * Gives a function that fills `area` with what `load` gives. What is there stays until the new is ready. Leaving the
 * screen, loading again and "Stop" all abort the request, which ends its work in the server.
 * @param {HTMLElement} area
 * @param {AbortSignal} visit
 * @param {Child} activity
 * @param {(signal: AbortSignal) => Promise<Child>} load
 */
export function loader(area, visit, activity, load) {
  let running = new AbortController();
  let isShown = false;
  const stop = () => {
    running.abort();
    fill(area, notice("info", "Stopped.", h("button", { click: run }, "Start again")));
  };
  async function run() {
    running.abort();
    running = new AbortController();
    const signal = AbortSignal.any([visit, running.signal]);
    if (!isShown) fill(area, loading(activity, h("button", { click: stop }, "Stop")));
    const [content, isLoaded] = await load(signal).then(
      (loaded) => /** @type {const} */ ([loaded, true]),
      (error) => /** @type {const} */ ([failed(error, run), false]),
    );
    if (signal.aborted) return;
    isShown = isLoaded;
    const scrolled = area.querySelector(".scroll");
    const place = { left: scrolled?.scrollLeft, top: scrolled?.scrollTop };
    keepingFocus(() => fill(area, content));
    area.querySelector(".scroll")?.scrollTo(place);
  }
  return run;
}

/**
 * A button that is busy until its action ends. A failure goes to `report`.
 * @param {import("./dom.js").Attributes} attributes
 * @param {Child} label
 * @param {() => Promise<unknown>} action
 * @param {(error: unknown) => void} [report]
 */
export function busyButton(attributes, label, action, report = (error) => toast(explained(error), "bad")) {
  const click = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await action().catch(report);
    button.ariaBusy = null;
  };
  const button = h("button", { type: "button", ...attributes, click }, label);
  return button;
}

/** @param {string} text @param {"good" | "bad"} [tone] */
export function toast(text, tone = "good") {
  document.querySelector(".toast")?.remove();
  const shown = h("div", { class: "toast", popover: "manual" }, notice(tone, text));
  document.body.append(shown);
  shown.showPopover();
  setTimeout(() => shown.remove(), tone === "good" ? 3500 : 10_000);
}
