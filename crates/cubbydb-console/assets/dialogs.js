// Dialogs. The browser keeps the focus inside one, and closes it on Escape.

import { fill, form, h } from "./dom.js";
import { failed } from "./states.js";

/** @typedef {import("./dom.js").Child} Child */

/** It is removed when it closes. @param {string} kind @param {string} label @param {...Child} children */
export function modal(kind, label, ...children) {
  const dialog = h("dialog", { class: kind, "aria-label": label }, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks, and then runs `action`. The dialog shows its failure, and stays for another try. Gives whether it was done.
 * @param {{title: string, body: Child, verb: string, danger?: boolean, cancel?: string | false, action?: (signal: AbortSignal) => unknown}} question
 * @returns {Promise<boolean>}
 */
export function ask({ title, body, verb, danger = false, cancel = "Cancel", action }) {
  const problem = h("div");
  const confirm = h("button", { class: danger ? "danger solid" : "primary" }, verb);
  const leave = cancel && h("button", { type: "button", autofocus: danger, click: () => dialog.close() }, cancel);
  const closed = new AbortController();
  /** @type {Promise<boolean>} */
  let outcome = Promise.resolve(false);
  const attempt = async () => {
    try {
      await action?.(closed.signal);
      dialog.close();
      return true;
    } catch (error) {
      fill(problem, failed(error));
      return false;
    } finally {
      confirm.ariaBusy = null;
    }
  };
  const submit = () => {
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = "true";
    fill(problem);
    outcome = attempt();
  };
  const dialog = modal("ask", title, form({}, submit, h("h2", {}, title), body, problem, h("footer", {}, leave, confirm)));
  // A write goes on after the dialog is closed, and its caller still hears of it.
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      closed.abort();
      resolve(outcome);
    });
  });
}

/**
 * @param {string} name
 * @param {string} value
 * @param {boolean} checked
 * @param {Child} label
 * @param {"checkbox" | "radio"} [type]
 */
export const choice = (name, value, checked, label, type = "checkbox") =>
  h("label", { class: "choice" }, h("input", { type, name, value, checked }), h("span", {}, label));

/** The values of the choices in `area` that are ticked. @param {HTMLElement} area */
export const ticked = (area) => [...area.querySelectorAll("input")].filter((input) => input.checked).map((input) => input.value);
