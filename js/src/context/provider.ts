/** The host's `StorageProvider`. */

import type { StorageProvider } from "../types.js";
import { type Send, calls } from "./calls.js";
import * as check from "./checks.js";

export function provider(send: Send, close: () => Promise<void>): StorageProvider {
  const { read, write } = calls(send);

  return Object.freeze<StorageProvider>({
    get: async (key) => read("provider.get", { key: check.key(key) }),
    set: async (key, value) =>
      void (await write("provider.set", { key: check.key(key), value: check.text(value, "a value") })),
    delete: async (key) => void (await write("provider.delete", { key: check.key(key) })),
    list: async (prefix = "", options) =>
      read("provider.list", { prefix: check.text(prefix, "a prefix"), ...check.options(options) }),
    async clear(...rest: unknown[]) {
      check.nothingMore(rest, "clear, which removes every key,");
      await write("provider.clear", {});
    },
    close,
  });
}
