/** `JSON.stringify`, except that it refuses what it would lose. */

import { invalid, overLimit } from "./failures.js";

/** Such as "Object", "Array" or "Map". An instance of a program's own class is an "Object". */
function kindOf(value: object): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** Names a value's kind in a message. */
export function describe(value: unknown): string {
  if (value === null || value === undefined || typeof value === "number") return String(value);
  if (typeof value !== "object") return `a ${typeof value}`;
  return `an instance of ${value.constructor?.name ?? kindOf(value)}`;
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}…` : text);
}

/** With U+FFFD for half a character. */
export const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, "\uFFFD");

function survives(value: unknown): boolean {
  switch (typeof value) {
    case "number":
      return Number.isFinite(value);
    case "object":
      return value === null || Array.isArray(value) || kindOf(value) === "Object";
    default:
      return typeof value === "string" || typeof value === "boolean" || value === undefined;
  }
}

/** `value` is what `toJSON` has made of the member, if it has one. */
function checkMember(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const isInvalidDate = value === null && this[key] instanceof Date;
  if (survives(value) && !isInvalidDate) return value;
  const what = isInvalidDate ? "an invalid date" : describe(value);
  throw invalid(`${key ? quoted(key) : "the value"} is ${what}, which JSON cannot hold`);
}

/** Whether a value is plain data, as most are. `JSON.stringify` is several times as fast without a replacer. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return survives(value);
  // A cycle ends here.
  if (depth > 32 || "toJSON" in value) return false;
  if (Array.isArray(value)) return value.every((element) => isPlain(element, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) {
    if (!isPlain((value as Record<string, unknown>)[key], depth + 1)) return false;
  }
  return true;
}

export function encode(value: unknown): string {
  if (value === undefined) throw invalid("the value is undefined, which JSON cannot hold");
  try {
    return isPlain(value, 0) ? JSON.stringify(value) : JSON.stringify(value, checkMember);
  } catch (cause) {
    if (cause instanceof TypeError && "code" in cause) throw cause;
    if (cause instanceof RangeError) throw overLimit(`the value is too deep or too large: ${cause.message}`);
    throw invalid(`the value cannot be written as JSON: ${cause instanceof Error ? cause.message : cause}`);
  }
}
