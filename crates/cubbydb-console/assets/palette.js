// Goes to any screen by a few letters of its name.

import { modal } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { go } from "./route.js";
import { SCREENS } from "./sidebar.js";
import { outline, parts, placeName } from "./store.js";

export function openPalette() {
  const all = [...SCREENS, ...outline.plugins.flatMap(parts).map((part) => ({ ...part, name: placeName(part) }))];
  const list = h("div", { id: "places", role: "listbox", "aria-label": "Screens" });
  let matches = all;
  let chosen = 0;

  /** @param {string | undefined} href */
  const visit = (href) => {
    dialog.close();
    if (href) go(href);
  };
  /** @param {import("./sidebar.js").Entry} to @param {number} place */
  const option = (to, place) =>
    h(
      "div",
      { id: `place-${place}`, role: "option", "aria-selected": String(place === chosen), click: () => visit(to.href) },
      icon(to.icon),
      to.name,
    );
  const draw = () => {
    fill(list, matches.map(option), !matches.length && h("p", { class: "muted" }, "Nothing has that name."));
    box.setAttribute("aria-activedescendant", `place-${chosen}`);
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  };
  const input = () => {
    const words = box.value.toLowerCase().split(/[\s/]+/);
    matches = all.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
    chosen = 0;
    draw();
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    if (!["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") visit(matches[chosen]?.href);
    chosen = (chosen + (event.key === "ArrowUp" ? matches.length - 1 : 1)) % Math.max(matches.length, 1);
    draw();
  };
  const box = h("input", {
    role: "combobox",
    "aria-label": "Go to",
    "aria-controls": "places",
    "aria-expanded": "true",
    placeholder: "Go to a collection, a queue or a screen",
    input,
    keydown,
  });
  const dialog = modal("palette", "Go to", h("div", {}, box, list));
  draw();
}
