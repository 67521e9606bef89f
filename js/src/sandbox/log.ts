/** `ctx.log` and `console`. */

import type { LogAccess } from "../types.js";
import { type Level, type Native, wellFormed } from "./native.js";

const LINE_UNITS = 8192;

/** Never throws: a log line is not worth failing a call for. */
export function show(value: unknown): string {
  try {
    if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
    return JSON.stringify(value, (_, member) => (member instanceof Error ? String(member) : member)) ?? "";
  } catch {
    return "[cannot be shown]";
  }
}

export function logs(native: Native): { log: LogAccess; console: object } {
  const at =
    (level: Level) =>
    (...values: unknown[]): void =>
      native.log(level, wellFormed(values.map(show).join(" ").slice(0, LINE_UNITS)));
  const log = Object.freeze({ debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") });
  return { log, console: { ...log, log: log.info, trace: log.debug } };
}
