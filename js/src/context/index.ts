/** Builds `ctx` over a function that sends one message. The sandbox, the addon and the client share it. */

import type { FullPluginContext, FullStorageContext } from "../full.js";
import type { LogAccess } from "../types.js";
import { exact } from "./arguments.js";
import { type Send, calls } from "./calls.js";
import * as check from "./checks.js";
import { collection } from "./collection.js";
import { kv } from "./kv.js";
import type { Lifetime } from "./lifetime.js";
import { queue } from "./queue.js";

/** What the store says of a loaded plugin. */
export interface Loaded {
  id: string;
  version: string | null;
  collections: string[];
  queues: string[];
}

/** The declared names are its own members. Any other gives one that the bridge decides on. */
function byName<T>(make: (name: string) => T, declared: string[] = []): Record<string, T> {
  const anyName = new Proxy(Object.freeze(Object.create(null)), {
    get: (_, name) => (typeof name === "string" ? make(name) : undefined),
  });
  const members = declared.map((name) => [name, { value: make(name), enumerable: true }]);
  return Object.freeze(Object.create(anyName, Object.fromEntries(members)));
}

export function storageContext(send: Send, declared?: Loaded, lifetime?: Lifetime): FullStorageContext {
  const bridge = calls(send, lifetime);
  return {
    storage: byName((name) => collection(bridge, name), declared?.collections),
    queues: byName((name) => queue(bridge, name), declared?.queues),
    kv: kv(bridge, ""),
    settings: kv(bridge, "settings:"),
    ...exact<Pick<FullStorageContext, "atomic">>({
      atomic: async (steps) => bridge.write("atomic", { steps: check.list(steps, "the steps", check.step) }),
    }),
  };
}

export function pluginContext(send: Send, loaded: Loaded, log: LogAccess, lifetime: Lifetime): FullPluginContext {
  const plugin = Object.freeze({ id: loaded.id, version: loaded.version ?? "0.0.0" });
  return { plugin, ...storageContext(send, loaded, lifetime), log };
}
