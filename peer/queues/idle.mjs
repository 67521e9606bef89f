// What waiters cost while nothing happens. Half are workers and half are watchers.

import { setTimeout } from "node:timers/promises";
import { sql } from "../../benches/node/schema.mjs";
import { PLACES, counted, loaded, scaled, table } from "./stores.mjs";

const WAITERS = 2 * scaled(500);
/** As long as one long poll, so that each waiter renews its own once. */
const IDLE_MS = Math.max(scaled(60_000), 500);
const NAME = `idle_${process.pid}`;

const connections = async () => (await sql("SELECT 1 FROM pg_stat_activity WHERE application_name = $1", [NAME])).length;

async function shareOfCore() {
  const [start, before] = [performance.now(), process.cpuUsage()];
  await setTimeout(IDLE_MS);
  const { user, system } = process.cpuUsage(before);
  return `${((user + system) / 10 / (performance.now() - start)).toFixed(2)} %`;
}

export async function idle() {
  const row = table([`${counted(WAITERS)} idle waiters`, "Of a core", "Connections without them", "With them"]);
  for (const backend of ["SQLite", "PostgreSQL"]) {
    const [{ url }, isServer] = [await PLACES[backend](), backend === "PostgreSQL"];
    const { queues, storage, close } = await loaded(isServer ? `${url}&application_name=${NAME}` : url, { jobs: { queue: {} }, live: { changes: true } });
    // The pool grows to its size under any burst of calls.
    await Promise.all(Array.from({ length: WAITERS }, (_, n) => (n % 2 ? storage.live.count() : queues.jobs.receive())));
    const before = isServer ? await connections() : "";

    const waiters = Array.from({ length: WAITERS }, (_, n) => (n % 2 ? storage.live.watch().next() : queues.jobs.consume(() => {})));
    await setTimeout(IDLE_MS / 20);
    row(backend, await shareOfCore(), before, isServer ? await connections() : "");
    await Promise.all([close(), ...waiters]);
  }
}
