// The one suite of `ctx`. It uses nothing but the language, timers and `AbortController`, so that it runs in every runtime.
//
// A case is `async (ctx, library)`, and starts with an empty plugin that has `manifest.json`. `library` is
// the package's exports, which a sandboxed plugin does not have. To add cases, add a group here.

import args from "./arguments.mjs";
import checks from "./checks.mjs";
import collections from "./collections.mjs";
import composite from "./composite.mjs";
import consume from "./consume.mjs";
import contended from "./contended.mjs";
import errors from "./errors.mjs";
import feed from "./feed.mjs";
import kv from "./kv.mjs";
import namespaces from "./namespaces.mjs";
import order from "./order.mjs";
import provider from "./provider.mjs";
import queries from "./queries.mjs";
import queues from "./queues.mjs";
import search from "./search.mjs";
import terms from "./terms.mjs";

/** What every transport runs. */
export const PLUGIN_GROUPS = { collections, composite, queries, terms, search, kv, checks, args, errors, order, queues, consume, feed };
/** What all but the sandbox run too. */
export const HOST_GROUPS = { provider, namespaces };
export const GROUPS = { ...PLUGIN_GROUPS, ...HOST_GROUPS, contended };

async function empty({ storage, kv: keys, provider: host }) {
  for (const collection of [storage.items, storage.notes, storage.posts, storage.live]) {
    await collection.deleteWhere({});
  }
  for (const { key } of await keys.list()) await keys.delete(key);
  await host?.clear();
}

/** Gives "ok" or the failure, by group and by case. */
export async function run(groups, ctx, library) {
  const report = {};
  for (const group of groups) {
    report[group] = {};
    for (const [name, test] of Object.entries(GROUPS[group])) {
      await empty(ctx);
      report[group][name] = await test(ctx, library).then(
        () => "ok",
        (error) => `${error}\n${error?.stack}`,
      );
    }
  }
  return report;
}
