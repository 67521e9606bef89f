/** Plugins that run in the site's process. Each hook and route gets EmDash's `ctx` with the store's calls in it. */

import type { KVAccess } from "../../types.js";
import type { Declared } from "../site/host.js";
import { start } from "../site/lifetime.js";
import { withoutTerms } from "./declaration.js";
import { withSettings } from "./settings.js";

type Entries = Record<string, { handler(...args: unknown[]): unknown }>;

/** EmDash has brought both formats to this shape: `(event, ctx)` for a hook, and `(ctx)` for a route. */
interface Resolved extends Declared {
  hooks: Entries;
  routes: Entries;
}

function redirected(id: string, entries: Entries): Entries {
  const wrapped = Object.entries(entries ?? {}).map(([name, entry]) => {
    async function handler(...args: unknown[]): Promise<unknown> {
      const stock = args.pop() as { kv: KVAccess };
      const ours = await (await start()).handle(id);
      // If a later EmDash has a member of the same name as one of ours, plugins were written for EmDash's.
      return entry.handler(...args, { ...ours, ...stock, storage: ours.storage, ...withSettings(ours, stock.kv) });
    }
    return [name, entry && { ...entry, handler }];
  });
  return Object.fromEntries(wrapped);
}

export function trusted(plugin: Resolved): Resolved {
  return { ...withoutTerms(plugin), hooks: redirected(plugin.id, plugin.hooks), routes: redirected(plugin.id, plugin.routes) };
}
