// Filters, built without writing JSON. In the address each is "FIELD TEST VALUE", with the value as JSON.

import { ask } from "../dialogs.js";
import { h, labelled, select } from "../dom.js";
import { icon } from "../icons.js";
import { behind, go } from "../route.js";
import { columnsOf, isTerm } from "./columns.js";

/** Each test's words, and its condition with `?` for the value. */
const TESTS = new Map([
  ["is", { label: "is", condition: "?" }],
  ["anycase", { label: "is, in any case of A to Z,", condition: "?" }],
  ["ne", { label: "is not", condition: '{"ne":?}' }],
  ["startsWith", { label: "starts with", condition: '{"startsWith":?}' }],
  ["in", { label: "is one of", condition: '{"in":?}' }],
  ["gt", { label: "is above", condition: '{"gt":?}' }],
  ["gte", { label: "is at least", condition: '{"gte":?}' }],
  ["lt", { label: "is below", condition: '{"lt":?}' }],
  ["lte", { label: "is at most", condition: '{"lte":?}' }],
  ["empty", { label: "has no value", condition: "null" }],
  ["present", { label: "has a value", condition: '{"ne":null}' }],
]);

/** @param {string} filter */
function parse(filter) {
  const [field = "", test = "is", ...value] = filter.split(" ");
  return { field, test, value: value.join(" "), ...(TESTS.get(test) ?? { label: test, condition: "" }) };
}

/** A filter as the library reads it. @param {string} filter */
export function asJson(filter) {
  const { field, test, value, condition } = parse(filter);
  return `{${JSON.stringify(test === "anycase" ? `lower(${field})` : field)}:${condition.replace("?", () => value)}}`;
}

/** A number keeps its digits. @param {string} text @param {string} type */
function literal(text, type) {
  if (type === "string") return JSON.stringify(text);
  const [form, wanted] =
    type === "number" ? [/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i, "a number"] : [/^(true|false)$/, "true or false"];
  if (!form.test(text.trim())) throw new Error(`"${text}" is not ${wanted}`);
  return text.trim();
}

/** What was typed for a value, and as which type. @param {string} value @returns {[string, string]} */
function typed(value) {
  const items = value.match(/"(?:[^"\\]|\\.)*"|[^[\],]+/g) ?? [];
  if (value.includes('"') || !value) return [items.map((item) => JSON.parse(item)).join(", "), "string"];
  return [items.join(", "), /\d/.test(value) ? "number" : "boolean"];
}

/**
 * Adds a filter, or changes the one at `place`.
 * @param {URLSearchParams} params @param {import("./columns.js").Row[]} rows @param {string[]} indexed @param {number} [place]
 */
export function editFilter(params, rows, indexed, place) {
  const filters = params.getAll("where");
  const old = parse(filters[place ?? filters.length] ?? "");
  const [text, oldType] = typed(old.value);
  const kinds = new Map(
    columnsOf(rows)
      .filter(isTerm)
      .map(({ name, kind }) => [kind === "array" ? `${name}[]` : name, kind]),
  );
  const names = [...new Set([...indexed, ...kinds.keys()])];
  const fields = h(
    "datalist",
    { id: "fields" },
    names.map((name) => h("option", { value: name, label: indexed.includes(name) && "indexed" })),
  );
  const values = h("datalist", { id: "values" });
  const field = h("input", {
    list: "fields",
    value: old.field,
    required: true,
    autocomplete: "off",
    spellcheck: "false",
    placeholder: "Choose or type one",
  });
  const test = select(
    [...TESTS].map(([name, { label }]) => [name, label.replace(/,$/, "")]),
    old.test,
  );
  const value = h("input", { list: "values", value: text, autocomplete: "off" });
  const type = select(
    [
      ["string", "Text"],
      ["number", "Number"],
      ["boolean", "True or false"],
    ],
    oldType,
  );

  const adapt = () => {
    value.disabled = type.disabled = !TESTS.get(test.value)?.condition.includes("?");
    value.placeholder = test.value === "in" ? "Values, with commas between" : "";
    const seen = rows.flatMap(({ cells }) => cells.filter((cell) => cell.column === field.value && cell.text.length < 60));
    values.replaceChildren(...[...new Set(seen.map((cell) => cell.text))].map((it) => h("option", { value: it })));
  };
  field.addEventListener("input", () => {
    type.value = ["number", "boolean"].find((kind) => kind === kinds.get(field.value)) ?? "string";
    adapt();
  });
  test.addEventListener("change", adapt);
  adapt();

  const operand = () => {
    if (value.disabled) return "";
    if (test.value !== "in") return literal(value.value, type.value);
    return `[${value.value
      .split(",")
      .map((item) => literal(item.trim(), type.value))
      .join(",")}]`;
  };
  const action = () => {
    if (/\s/.test(field.value.trim())) throw new Error("a field with a space in its name cannot be filtered");
    const filter = `${field.value.trim()} ${test.value} ${operand()}`.trim();
    go(behind({ where: filters.toSpliced(place ?? filters.length, 1, filter), after: null }));
  };
  const body = h(
    "div",
    { class: "grid" },
    labelled("Field", field),
    labelled("Test", test),
    labelled("Value", value),
    labelled("Type", type),
    fields,
    values,
  );
  return ask({ title: place === undefined ? "Add a filter" : "Change the filter", body, verb: "Apply", action });
}

/** @param {URLSearchParams} params @param {(place: number) => unknown} edit */
export function chips(params, edit) {
  const filters = params.getAll("where");
  const isAny = params.has("any");
  const joiner = () =>
    h(
      "a",
      { class: "joiner", href: behind({ any: isAny ? null : "1", after: null }), title: "Switch between and and or" },
      isAny ? "or" : "and",
    );
  const shown = filters.flatMap((filter, place) => {
    const { field, label, value } = parse(filter);
    const remove = h(
      "a",
      { href: behind({ where: filters.toSpliced(place, 1), after: null }), "aria-label": `Remove the filter on ${field}` },
      icon("close"),
    );
    const words = h("button", { click: () => edit(place) }, h("b", {}, field), ` ${label} `, h("b", {}, value));
    return [place > 0 && joiner(), h("span", { class: "chip" }, words, remove)];
  });
  return filters.length > 0 && h("div", { class: "chips" }, shown);
}
