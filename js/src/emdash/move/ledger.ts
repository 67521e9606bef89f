/**
 * What the store remembers of its site. It is the key-value store of a plugin of its own, so it is in every
 * backup, and `migrate-to emdash` copies it into EmDash like any other. That copy is how a later start
 * knows that the site has been back.
 */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { warn } from "../../addon/native.js";
import type { Store } from "../../addon/store.js";
import { handle } from "../plugin/handle.js";

export const LEDGER = "cubbydb";
/** Its value changes soon after every write of a plugin. */
export const GENERATION = "generation";
const MOVE = "move";
const LEASE = "lease";

/** All the writes of this long share one new generation. */
const GENERATION_MS = 250;
/** How long a process that was killed in a move holds up the next. */
const LEASE_MS = 10_000;
const POLL_MS = 200;

/** EmDash's copy of the plugins' data, in few enough words to tell at each start whether it has changed. */
export interface Fingerprint {
  /** The latest `updated_at` of a document. */
  latest: string | null;
  /** A digest of each plugin's key-value pairs, for those whose pairs move. */
  pairs: Record<string, string>;
}

export interface Move {
  /** The site's database holds the same, which ties the two together. */
  id: string;
  found: Fingerprint;
}

export interface Ledger {
  read(): Promise<{ move: Move | null; generation: string | null }>;
  record(move: Move): Promise<void>;
  /** Runs `work` while no other process of the site does. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  noteWrite(): void;
  flush(): Promise<void>;
}

export async function openLedger(store: Store): Promise<Ledger> {
  const { kv } = await handle(() => store.load({ id: LEDGER, version: "1.0.0" }), () => {});
  let timer: NodeJS.Timeout | undefined;

  async function flush(): Promise<void> {
    if (!timer) return;
    clearTimeout(timer);
    timer = undefined;
    await kv.set(GENERATION, randomUUID()).catch((error: Error) => warn(`a write was not noted: ${error.message}`));
  }

  return {
    read: async () => ({ move: await kv.get<Move>(MOVE), generation: await kv.get<string>(GENERATION) }),
    async record(move) {
      await kv.set(MOVE, move);
      await kv.set(GENERATION, randomUUID());
    },

    async exclusively(work) {
      const lease = { ttlMs: LEASE_MS };
      while (!(await kv.compareAndSet(LEASE, null, process.pid, lease)).applied) await sleep(POLL_MS);
      // If the lease does lapse, two processes move the same records, which does no harm.
      let renewal: Promise<unknown> = Promise.resolve();
      const renew = (): unknown => (renewal = renewal.then(() => kv.set(LEASE, process.pid, lease)).catch(() => {}));
      const renewing = setInterval(renew, LEASE_MS / 5);
      try {
        return await work();
      } finally {
        clearInterval(renewing);
        await renewal.then(() => kv.delete(LEASE)).catch(() => {});
      }
    },

    noteWrite: () => void (timer ??= setTimeout(flush, GENERATION_MS)),
    flush,
  };
}
