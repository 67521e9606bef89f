/** What EmDash makes of the values that the core refuses. What neither takes is passed on, for the core to say why. */

import { BOUNDS, isPlain } from "../../context/checks.js";
import { wellFormed } from "../../context/json.js";
import { KEY_BYTES, PAGE_ITEMS } from "../../context/limits.js";

type Members = Record<string, unknown>;

const NOTHING = { in: [] };

/** `JSON.stringify` escapes a surrogate only if it is alone. An escaped backslash is matched so as to be skipped. */
const LONE_ESCAPE = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;

export const isObject = (value: unknown): value is Members => typeof value === "object" && value !== null;

/** As `JSON.stringify` has it, with U+FFFD for half a character. */
export function document(value: unknown): unknown {
  const json: string | undefined = JSON.stringify(value);
  return json && JSON.parse(json.replace(LONE_ESCAPE, (escape) => (escape === "\\\\" ? escape : "\uFFFD")));
}

/**
 * The text under which EmDash stores an id. Its SQLite driver binds every number as a real, so there
 * 7 is `"7.0"`, and has to stay so for the plugin to find what it stored before the move.
 */
export function storedId(id: unknown, isPostgres: boolean): unknown {
  if (typeof id === "string") return wellFormed(id);
  if (typeof id === "bigint" || (isPostgres && typeof id === "boolean")) return String(id);
  if (typeof id !== "number" && typeof id !== "boolean") return id;
  return !isPostgres && Number.isInteger(Number(id)) ? `${Number(id)}.0` : String(id);
}

/** Whether a record could have this id or key. */
export function isPossible(id: unknown): id is string {
  return typeof id === "string" && id !== "" && !id.includes("\0") && Buffer.byteLength(id) <= KEY_BYTES;
}

function operand(value: unknown): unknown {
  if (typeof value === "string") return wellFormed(value);
  if (typeof value === "bigint") return Number(value);
  return value instanceof Date ? value.toJSON() : value;
}

/** In SQL nothing equals null, and no document holds NaN or an infinity. */
const canEqual = (value: unknown): boolean =>
  value !== null && value !== undefined && (typeof value !== "number" || Number.isFinite(value));

function range(given: Members): unknown {
  const bounds: Members = {};
  for (const name of BOUNDS) {
    const bound = operand(given[name]);
    if (bound === null || Number.isNaN(bound)) return NOTHING;
    bounds[name] = typeof bound === "number" ? Math.max(-Number.MAX_VALUE, Math.min(bound, Number.MAX_VALUE)) : bound;
  }
  return { ...bounds, ...negations(given) };
}

/** EmDash has neither operator. Ignoring one, as it would beside a bound, would match too much. */
function negations({ ne, notIn }: Members): Members {
  return {
    ...(ne !== undefined && { ne: operand(ne) }),
    ...(notIn !== undefined && { notIn: Array.isArray(notIn) ? notIn.map(operand) : notIn }),
  };
}

/** EmDash takes the first kind of operator that it knows, in this order, and ignores the rest. */
function filter(given: unknown): unknown {
  if (typeof given === "number" && !canEqual(given)) return NOTHING;
  if (!isObject(given)) return operand(given);
  if (Array.isArray(given["in"])) return { in: given["in"].map(operand).filter(canEqual) };
  if (typeof given["startsWith"] === "string") return { startsWith: wellFormed(given["startsWith"]) };
  if (BOUNDS.some((name) => name in given)) return range(given);
  return isPlain(given) ? { ...given, ...negations(given) } : given;
}

function each(given: unknown, change: (value: unknown) => unknown): Members {
  return Object.fromEntries(Object.entries(given ?? {}).map(([name, value]) => [name, change(value)]));
}

/** A branch that is no plain object stays as it is, for the core to refuse: as `{}` it would match everything. */
const branch = (given: unknown): unknown => (isPlain(given) ? each(given, filter) : given);

export function where(given: unknown): Members {
  const branches = isObject(given) && given["$or"];
  return { ...each(given, filter), ...(Array.isArray(branches) && { $or: branches.map(branch) }) };
}

export function query(given: unknown): Members {
  const options: Members = Object(given);
  const limit = options["limit"] ?? undefined;
  return {
    where: where(options["where"]),
    orderBy: each(options["orderBy"], (direction) => (direction === "desc" ? "desc" : "asc")),
    limit: limit === undefined ? undefined : Math.max(1, Math.min(Math.floor(Number(limit)), PAGE_ITEMS)),
    cursor: options["cursor"] || undefined,
  };
}

export function update(given: unknown): unknown {
  if (!isObject(given)) return given;
  const { where: guard, set } = given;
  return { ...given, where: isObject(guard) ? where(guard) : guard, set: isObject(set) ? document(set) : set };
}

/** A write's last argument, which EmDash ignores. Here it can give a time to live. */
export const expiry = (given: unknown): { ttlMs?: unknown } => (isObject(given) ? { ttlMs: given["ttlMs"] } : {});
