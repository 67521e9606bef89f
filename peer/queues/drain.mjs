// Sends messages in batches and then drains them, beside other job queues at the same durability.

import assert from "node:assert/strict";
import { timed } from "../../benches/node/places.mjs";
import { median, time } from "../../benches/node/turns.mjs";
import { BATCH, HANDLERS, byHand, graphileWorker, ours, plainjob } from "./peers.mjs";
import { NORMAL, PLACES, body, counted, scaled, table } from "./stores.mjs";

const MESSAGES = scaled(20_000);
const ROUNDS = 3;
const BY_HAND = "better-sqlite3, batched by hand";
const PEERS = {
  SQLite: { [BY_HAND]: () => byHand("FULL") },
  [NORMAL]: { plainjob, [BY_HAND]: () => byHand("NORMAL") },
  PostgreSQL: { "graphile-worker": graphileWorker },
};

async function round(make) {
  const [side, seen] = [await make(), []];
  const bodies = Array.from({ length: MESSAGES }, (_, n) => body(n));
  const send = await timed(async () => {
    for (let first = 0; first < MESSAGES; first += BATCH) await side.send(bodies.slice(first, first + BATCH));
  });
  const drained = await timed(() => side.drain(MESSAGES, async ({ n }) => seen.push(n)));
  assert.deepEqual([seen.length, new Set(seen).size, await side.left()], [MESSAGES, MESSAGES, 0]);
  await side.close();
  return [send, drained, send + drained];
}

export async function drain() {
  const row = table([`${counted(MESSAGES)} messages, ${HANDLERS} handlers`, "Queue", "Send", "Drain", "Both", "CubbyDB's time over it"], 2);
  for (const [backend, peers] of Object.entries(PEERS)) {
    const makers = { CubbyDB: async () => ours((await PLACES[backend]()).url), ...peers };
    const sides = Object.entries(makers).map(([name, make]) => ({ name, make, rounds: [] }));
    for (let count = 0; count < ROUNDS; count++) {
      for (const { make, rounds } of sides) rounds.push(await round(make));
    }
    const medians = sides.map(({ rounds }) => [0, 1, 2].map((at) => median(rounds.map((times) => times[at]))));
    medians.forEach((times, at) => row(backend, sides[at].name, ...times.map(time), at ? (medians[0][2] / times[2]).toFixed(2) : ""));
  }
}
