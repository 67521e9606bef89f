/** `ctx.kv` and `ctx.settings`. */

import type { FullKVAccess } from "../full.js";
import { exact } from "./arguments.js";
import type { Calls } from "./calls.js";
import * as check from "./checks.js";

/** The keys under `base`, named without it. */
export function kv({ read, write }: Calls, base: string): FullKVAccess {
  const full = (key: string): string => base + check.key(key);

  const methods = exact<FullKVAccess>({
    get: async (key) => read("kv.get", { key: full(key) }),
    getVersioned: async (key) => read("kv.getVersioned", { key: full(key) }),
    describe: async (key) => read("kv.describe", { key: full(key) }),
    expire: async (key, ttlMs) => write("kv.expire", { key: full(key), ...check.options({ ttlMs }) }),
    set: async (key, value, options) =>
      void (await write("kv.set", { key: full(key), value, ...check.options(options) })),
    delete: async (key) => write("kv.delete", { key: full(key) }),
    compareAndSet: async (key, revision, value, options) =>
      write("kv.compareAndSet", {
        key: full(key),
        expectedRevision: check.revision(revision),
        value,
        ...check.options(options),
      }),
    compareAndDelete: async (key, revision) =>
      write("kv.compareAndDelete", { key: full(key), expectedRevision: check.revision(revision) }),

    async list(prefix, options) {
      const params = check.options(options);
      params["prefix"] = base + check.prefix(prefix);
      if (typeof params["after"] === "string") params["after"] = base + params["after"];
      const entries = await read<{ key: string; value: unknown }[]>("kv.list", params);
      return entries.map(({ key, value }) => ({ key: key.slice(base.length), value }));
    },
  });
  return Object.freeze(methods);
}
