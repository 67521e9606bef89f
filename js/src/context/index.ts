/** Builds `ctx` over a function that sends one message. The sandbox, the addon and the client share it. */

import type { FullPluginContext, FullPluginStorage, FullStorageContext } from "../full.js";
import type { LogAccess } from "../types.js";
import { exact } from "./arguments.js";
import { type Calls, type Send, calls } from "./calls.js";
import * as check from "./checks.js";
import { collection } from "./collection.js";
import { kv } from "./kv.js";

/** What the store says of a loaded plugin. */
export interface Loaded {
  id: string;
  version: string | null;
  collections: string[];
}

/** The declared names are its own members. Any other gives a collection that the bridge decides on. */
function storage(bridge: Calls, declared: string[]): FullPluginStorage {
  const anyName = new Proxy(Object.freeze(Object.create(null)), {
    get: (_, name) => (typeof name === "string" ? collection(bridge, name) : undefined),
  });
  const members = declared.map((name) => [name, { value: collection(bridge, name), enumerable: true }]);
  return Object.freeze(Object.create(anyName, Object.fromEntries(members)));
}

export function storageContext(send: Send, declared: string[] = []): FullStorageContext {
  const bridge = calls(send);
  return {
    storage: storage(bridge, declared),
    kv: kv(bridge, ""),
    settings: kv(bridge, "settings:"),
    ...exact<Pick<FullStorageContext, "atomic">>({
      atomic: async (steps) => bridge.write("atomic", { steps: check.list(steps, "the steps", check.step) }),
    }),
  };
}

export function pluginContext(send: Send, { id, version, collections }: Loaded, log: LogAccess): FullPluginContext {
  const plugin = Object.freeze({ id, version: version ?? "0.0.0" });
  return { plugin, ...storageContext(send, collections), log };
}
