// What the tests of the saver and of the store share.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "node:test";
import { emptyCheckpoint, uuid6 } from "@langchain/langgraph-checkpoint";
import { open, openHome } from "cubbydb";
import { folder } from "../rig/programs.mjs";
import { PLACES } from "./places.mjs";

/** Names that an id, an index or a document could not take as they are, and that differ only late. */
export const NAMES = ["__proto__", "a b/%'\"\\", "nul\0", "nul\uFFFD", "half\ud83d", "half\ud83e", "日本語😀", ...["a", "b"].map((end) => "語😀".repeat(700) + end)];

/**
 * Declares tests once for each database. They get `fresh(t, quotas)`, which opens an empty store until the test ends.
 * Its `again` opens the same database as another process would.
 */
export function onEachDatabase(declare) {
  for (const { name, create, skip } of PLACES) {
    async function fresh(t, quotas) {
      const [url, path] = [await create(), folder()];
      if (quotas) writeFileSync(join(path, "cubbydb.yaml"), JSON.stringify({ storage: { database: "${DATABASE_URL}", quotas } }));
      async function again() {
        process.env.DATABASE_URL = url;
        const store = await (quotas ? openHome({ path }) : open(url));
        t.after(() => store.close());
        return { ...store, again, url };
      }
      return again();
    }
    describe(name, { skip }, () => declare(fresh));
  }
}

export const thread = (thread_id, checkpoint_ns = "") => ({ configurable: { thread_id, checkpoint_ns } });

/** Stores a checkpoint after `config`. A channel is at version 1 unless `versions` says otherwise, and by default all are new. */
export function save(saver, config, values, { id = uuid6(0), versions, changed = Object.keys(values), metadata } = {}) {
  const channel_versions = { ...Object.fromEntries(Object.keys(values).map((name) => [name, 1])), ...versions };
  const checkpoint = { ...emptyCheckpoint(), id, channel_values: values, channel_versions };
  const newVersions = Object.fromEntries(changed.map((name) => [name, channel_versions[name]]));
  return saver.put(config, checkpoint, { source: "loop", step: 0, parents: {}, ...metadata }, newVersions);
}

export async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

export function generator(seed) {
  let state = seed;
  const below = (count) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * count);
  const pick = (choices) => choices[below(choices.length)];
  return { below, pick, some: (most, make) => Array.from({ length: below(most + 1) }, make) };
}
