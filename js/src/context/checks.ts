/**
 * Refuses arguments that JSON would turn into other, valid ones. The bridge checks all the rest.
 *
 * Each check gives a copy of what it has read, so what is sent is what was checked.
 */

import { invalid } from "./failures.js";
import { describe, quoted } from "./json.js";

export type Params = Record<string, unknown>;
type Check = (value: unknown, what: string) => unknown;

export const BOUNDS = ["gt", "gte", "lt", "lte"];
const FIELD_LISTS = ["unset", "groupBy", "sum", "avg", "min", "max"];

/** An object literal from any realm, or an object with no prototype. */
export function isPlain(value: unknown): value is Params {
  if (typeof value !== "object" || value === null) return false;
  const prototype: object | null = Object.getPrototypeOf(value);
  if (prototype === null || prototype === Object.prototype) return true;
  return Object.getPrototypeOf(prototype) === null && Object.keys(prototype).length === 0;
}

function plain(value: unknown, what: string, check: (member: unknown, name: string) => unknown): Params {
  if (!isPlain(value)) throw invalid(`${what} must be a plain object, not ${describe(value)}`);
  const members = Object.entries(value);
  if (members.length !== Reflect.ownKeys(value).length || typeof value["toJSON"] === "function") {
    throw invalid(`${what} has a symbol, a hidden member or a toJSON method, so JSON would change it`);
  }
  return Object.fromEntries(members.map(([name, member]) => [name, check(member, name)]));
}

function scalar(value: unknown, what: string): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (Number.isFinite(value)) return value;
  throw invalid(`${what} cannot be ${describe(value)}`);
}

function filter(value: unknown, field: string): unknown {
  const what = `the filter on ${quoted(field)}`;
  if (typeof value !== "object" || value === null) return scalar(value, what);
  return plain(value, what, (operand, operator) => {
    if (operand === undefined && BOUNDS.includes(operator)) return undefined;
    const where = `${quoted(operator)} in ${what}`;
    if (!Array.isArray(operand)) return scalar(operand, where);
    return Array.from(operand, (item) => scalar(item, `a value of ${where}`));
  });
}

/** A branch of `$or`. Refusing one inside another also ends a cycle. */
function branch(value: unknown): unknown {
  return plain(value, 'a branch of "$or"', (member, name) => {
    if (name === "$or") throw invalid('"$or" cannot stand inside a branch of "$or"; list its branches beside the others');
    return filter(member, name);
  });
}

function condition(value: unknown, name: string): unknown {
  return name === "$or" ? list(value, '"$or"', branch) : filter(value, name);
}

function delta(value: unknown, field: string): unknown {
  return value === undefined ? undefined : plain(value, `the delta of ${quoted(field)}`, scalar);
}

function fields(value: unknown, what: string): unknown {
  return list(value, what, (field) => text(field, `a field of ${what}`));
}

/** The options that hold more than a scalar, by name. A name means the same in every call. */
const OPTIONS = new Map<string, Check>([
  ["where", (value, what) => plain(value, what, condition)],
  ["orderBy", (value, what) => plain(value, what, (order, field) => scalar(order, `the order of ${quoted(field)}`))],
  ["set", (value, what) => plain(value, what, (member) => member)],
  ["delta", (value, what) => plain(value, what, delta)],
  ["create", (value) => value],
  ["body", (value) => value],
  ...FIELD_LISTS.map((name): [string, Check] => [name, fields]),
]);

/** The parameters that come from a call's other arguments. */
const POSITIONAL = ["collection", "id", "key", "prefix", "expectedRevision", "data", "value"];

function option(value: unknown, name: string): unknown {
  return value === undefined ? undefined : (OPTIONS.get(name) ?? scalar)(value, quoted(name));
}

/** A call's object of options, as parameters. One that is `undefined` counts as left out. */
export function options(value: unknown = {}, positional = POSITIONAL): Params {
  return plain(value, "the options", (member, name) => {
    if (positional.includes(name)) throw invalid(`unknown option ${quoted(name)}`);
    return option(member, name);
  });
}

function parameter(value: unknown, name: string): unknown {
  return name === "data" || name === "value" ? value : option(value, name);
}

/** An item of `sendMany`. */
export function message(value: unknown): Params {
  return plain(value, "a message", option);
}

/** A step of `atomic`, whose parameters are those of the call of its name. */
export function step(value: unknown): Params {
  return plain(value, "a step", (member, name) =>
    name === "params" ? plain(member, "a step's params", parameter) : scalar(member, `${quoted(name)} of a step`),
  );
}

/** The options of a function that sends no message, each with its `typeof`. A misspelt one must not be ignored. */
export function known<T extends object>(given: T | undefined, types: Record<keyof T, string>): Partial<T> {
  return plain(given ?? {}, "the options", (value, name) => {
    if (!Object.hasOwn(types, name)) throw invalid(`unknown option ${quoted(name)}`);
    const type = types[name as keyof T];
    if (value !== undefined && typeof value !== type) throw invalid(`${quoted(name)} must be a ${type}`);
    return value;
  }) as Partial<T>;
}

/** Refuses all that follows a call's arguments, for a call that is never a loop's callback. */
export function nothingMore(rest: unknown[], call: string): void {
  if (rest.some((value) => value !== undefined)) throw invalid(`${call} takes no such argument`);
}

export function text(value: unknown, what: string): string {
  if (typeof value !== "string") throw invalid(`${what} must be a string, not ${describe(value)}`);
  return value;
}

/** A key that is to follow a prefix, which would hide that it is empty. */
export function key(value: unknown): string {
  if (value === "") throw invalid("a key must not be empty");
  return text(value, "a key");
}

export function prefix(value: unknown = ""): string {
  return text(value, "a prefix");
}

export function list<T>(value: unknown, what: string, check: (item: unknown) => T): T[] {
  if (!Array.isArray(value)) throw invalid(`${what} must be an array, not ${describe(value)}`);
  return Array.from(value, (item) => check(item));
}

/** The value that a compare-and-set of the provider expects. */
export function expected<T>(value: T): T {
  if (value === undefined) throw invalid("the expected value is missing; pass one, or null to store only if absent");
  return value;
}

export function revision(value: unknown): string | null {
  if (value === undefined) {
    throw invalid("the expected revision is missing; pass one, or null to create only if absent");
  }
  return value === null ? null : text(value, "the expected revision");
}
