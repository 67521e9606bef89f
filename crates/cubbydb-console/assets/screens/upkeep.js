// A backup, a compaction, and the server's tokens.

import { call, download } from "../api.js";
import { ask } from "../dialogs.js";
import { fill, h, labelled, select } from "../dom.js";
import { moment, sentence, size } from "../format.js";
import { icon } from "../icons.js";
import { busyButton, empty, failed, heading, loader, notice, toast } from "../states.js";
import { announceChange, outline } from "../store.js";
import { table } from "../table.js";

/** @typedef {{id: string, scope: "plugin" | "host", plugin?: string, createdAt: string}} Token */

/** @param {import("../route.js").Visit} visit */
export function upkeep({ signal, onChange }) {
  const [outcome, tokens] = [h("div"), h("div", { class: "sheet" })];
  const disabled = outline.readOnly;
  const backUp = async () => {
    const { warnings } = await download("backup", {}, signal);
    const made = ["The backup is made, and your browser is saving it. ", h("code", {}, "cubbydb restore"), " reads it. "];
    fill(outcome, notice(warnings.length ? "warning" : "good", [made, warnings.map(sentence).join(" ")]));
  };
  const refresh = loader(tokens, signal, "Reading", async (reading) => {
    /** @type {Token[]} */
    const all = await call("tokens", {}, reading);
    if (!all.length)
      return empty("No tokens", [
        "A token lets a program reach one plugin's storage, or the host's keys, through ",
        h("code", {}, "cubbydb serve"),
        ".",
      ]);
    return table("Tokens", ["Id", "Reaches", "Created", !disabled && ""], all.map(line));
  });
  onChange(refresh);
  void refresh();

  const backup = busyButton({ disabled }, [icon("download"), "Download a backup"], backUp, (error) =>
    fill(outcome, failed(error)),
  );
  return h(
    "div",
    { class: "page" },
    heading(
      "Upkeep",
      disabled
        ? "This console is read-only, so it changes nothing and makes no backup."
        : "Keep the store safe and small, and choose who reaches it.",
    ),
    outcome,
    h(
      "div",
      { class: "cards" },
      task("Backup", "The whole store in one file. Writers go on while it is made.", backup),
      task(
        "Compact",
        "Gives the space of deleted records back to the disk.",
        h("button", { disabled, click: () => compact(outcome) }, "Compact…"),
      ),
    ),
    h(
      "header",
      { class: "section" },
      h("h2", {}, "Tokens"),
      !disabled && h("button", { click: createToken }, icon("plus"), "New token"),
    ),
    tokens,
  );
}

/** @param {string} title @param {string} about @param {HTMLElement} button */
const task = (title, about, button) =>
  h("section", { class: "card task" }, h("h2", {}, title), h("p", { class: "muted" }, about), button);

/** @param {HTMLElement} outcome */
function compact(outcome) {
  const action = async () => {
    const { before, after, notes } = await call("compact");
    fill(
      outcome,
      notice(
        "good",
        [`The database took ${size(before.bytes)}, and now takes ${size(after.bytes)}.`, ...notes.map(sentence)].join(" "),
      ),
    );
  };
  return ask({
    title: "Compact the database?",
    body: h("p", {}, "No record is lost, but writers wait until it is done."),
    verb: "Compact",
    action,
  });
}

/** @param {Token} token */
function line({ id, plugin, createdAt }) {
  const reach = plugin === undefined ? "the host's keys" : `the plugin ${plugin}`;
  const action = async () => {
    await call("revoke-token", { id });
    toast("Revoked 1 token.");
    announceChange();
  };
  const body = h("p", {}, "Within a second, whatever uses ", h("code", {}, id), ` can no longer reach ${reach}.`);
  const revoke = h(
    "button",
    { class: "danger", click: () => ask({ title: "Revoke 1 token?", body, verb: "Revoke", danger: true, action }) },
    "Revoke",
  );
  return h(
    "tr",
    {},
    h("td", { class: "name" }, id),
    h("td", {}, reach),
    h("td", { class: "muted" }, moment(createdAt)),
    !outline.readOnly && h("td", { class: "action" }, revoke),
  );
}

async function createToken() {
  const plugins = outline.plugins
    .filter((plugin) => plugin.installed)
    .map(({ id }) => /** @type {[string, string]} */ ([id, `The plugin ${id}`]));
  const scope = select([...plugins, ["", "The host's keys"]], plugins[0]?.[0] ?? "");
  const shown = h("input", { readonly: true, class: "code", focus: (event) => event.target.select() });
  const action = async () => {
    shown.value = (await call("create-token", scope.value ? { scope: "plugin", plugin: scope.value } : { scope: "host" })).token;
    announceChange();
  };
  if (!(await ask({ title: "New token", body: labelled("It reaches", scope), verb: "Create", action }))) return;
  const body = [h("p", {}, "Only its hash is stored, so it cannot be shown again."), labelled("Token", shown)];
  await ask({ title: "Copy the token now", body, verb: "Done", cancel: false });
}
