/** A typed view of one namespace of a provider. */

import * as check from "./context/checks.js";
import { invalid } from "./context/failures.js";
import { encode, quoted } from "./context/json.js";
import type { StorageProvider } from "./types.js";

/** Values as JSON under `NAME:`. Keys are named without that prefix. */
export interface Namespace<T> {
  /** The caller's own copy of the value. */
  get(key: string): Promise<T | null>;
  set(key: string, value: T): Promise<void>;
  delete(key: string): Promise<void>;
  list(prefix?: string): Promise<string[]>;
}

export interface NamespaceOptions {
  /** The fields to revive as `Date`s, such as `"origin.accessedAt"`. A path applies to each item of an array. */
  dates?: readonly string[];
}

function revive(value: unknown, path: string[]): unknown {
  const [name, ...rest] = path;
  if (Array.isArray(value)) return value.map((item) => revive(item, path));
  if (name === undefined) {
    return typeof value === "string" && !Number.isNaN(Date.parse(value)) ? new Date(value) : value;
  }
  if (typeof value !== "object" || value === null || !Object.hasOwn(value, name)) return value;
  return { ...value, [name]: revive(Reflect.get(value, name), rest) };
}

function decode(key: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the value.
    throw invalid(`the value of ${quoted(key)} is not JSON; read it from the provider itself`);
  }
}

export function namespace<T = unknown>(
  provider: Pick<StorageProvider, "get" | "set" | "delete" | "list">,
  name: string,
  { dates = [] }: NamespaceOptions = {},
): Namespace<T> {
  if (!/^[^:]+$/.test(check.text(name, "a namespace"))) {
    throw invalid(`the namespace ${quoted(name)} must not be empty or hold a colon`);
  }
  const base = `${name}:`;
  const full = (key: string): string => base + check.key(key);
  const paths = dates.map((path) => path.split("."));

  return {
    async get(key) {
      const text = await provider.get(full(key));
      return text === null ? null : (paths.reduce(revive, decode(full(key), text)) as T);
    },
    set: async (key, value) => provider.set(full(key), encode(value)),
    delete: async (key) => provider.delete(full(key)),
    async list(prefix = "") {
      const keys = await provider.list(base + check.text(prefix, "a prefix"));
      return keys.map((key) => key.slice(base.length));
    },
  };
}
