/** A migration only adds and replaces. So before a second one, the side that is behind deletes what the other has. */

import { PAGE_ITEMS } from "../../context/limits.js";
import type { PluginContext } from "../../types.js";
import { PAGE_ROWS, type Pair, type Tables } from "./tables.js";

/** Deletes from the store what the site deleted while it ran on EmDash. `pairs` is null if the plugin's do not move. */
export async function followEmDash(tables: Tables, ctx: PluginContext, pairs: Pair[] | null): Promise<void> {
  for (const [name, collection] of Object.entries(ctx.storage)) {
    let cursor: string | undefined;
    do {
      const page = await collection.query({ cursor, limit: PAGE_ITEMS });
      const ids = page.items.map(({ id }) => id);
      const kept = new Set(ids.length > 0 ? await tables.idsAmong([ctx.plugin.id, name], ids) : []);
      if (kept.size < ids.length) await collection.deleteMany(ids.filter((id) => !kept.has(id)));
      cursor = page.cursor;
    } while (cursor);
  }
  if (!pairs) return;
  const kept = new Set(pairs.map(({ key }) => key));
  for (const { key } of await ctx.kv.list()) {
    if (!kept.has(key)) await ctx.kv.delete(key);
  }
}

/** Deletes from EmDash's old copy what has moved and was then deleted: documents up to `latest`, and these pairs. */
export async function followStore(tables: Tables, ctx: PluginContext, latest: string | null, pairs: Pair[]): Promise<void> {
  for (const pair of pairs) {
    if (!(await ctx.kv.list(pair.key, { limit: 1 })).some(({ key }) => key === pair.key)) await tables.deletePair(pair);
  }
  if (latest === null) return;
  for (const [name, collection] of Object.entries(ctx.storage)) {
    let ids: string[] = [];
    do {
      ids = await tables.idsUpTo([ctx.plugin.id, name], latest, ids.at(-1) ?? "");
      // Not `getMany`, whose reply has a limit that large documents would pass.
      const exist = await Promise.all(ids.map((id) => collection.exists(id)));
      const gone = ids.filter((_, at) => !exist[at]);
      if (gone.length > 0) await tables.deleteUpTo([ctx.plugin.id, name], latest, gone);
    } while (ids.length === PAGE_ROWS);
  }
}
