// `receive` from a long queue, beside one of a tenth of its length.

import assert from "node:assert/strict";
import Database from "better-sqlite3";
import { sql } from "../../benches/node/schema.mjs";
import { compare } from "../../benches/node/turns.mjs";
import { NORMAL, PLACES, body, cells, counted, loaded, scaled, table } from "./stores.mjs";

const SIZES = [scaled(1_000_000), scaled(100_000)];
const DAY_MS = 24 * 3600 * 1000;
/** A row's due time and revision in each state, as the engine's `message.rs` has them. */
const STATES = {
  ready: [Date.now() - DAY_MS, "'0' || n"],
  delayed: [Date.now() + DAY_MS, "'0' || n"],
  dead: [Date.now() - DAY_MS, "'x0008.0.' || n"],
};

function onSqlite(text, url) {
  const db = new Database(url.split("?")[0]);
  const statement = db.prepare(text);
  const rows = statement.reader ? statement.all() : statement.run();
  db.close();
  return rows;
}

/** By SQL, as sending a million messages and failing each eight times would take long. */
async function fill(url, state, size) {
  const query = (text) => (url.startsWith("postgres") ? sql(text, [], url) : onSqlite(text, url));
  const [{ number }] = await query("SELECT number FROM cubby_collections WHERE name LIKE '%jobs%'");
  const [due, revision] = STATES[state];
  await query(`
    WITH RECURSIVE numbers (n) AS (SELECT 1000000001 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${1e9 + size})
    INSERT INTO cubby_c${number} (id, data, created_at, updated_at, revision)
    SELECT '0' || n, '${JSON.stringify({ error: null, body: body(0) })}', ${due}, ${due}, ${revision} FROM numbers`);
}

/** Each message that it takes is replaced, so the queue keeps its length. */
async function side(create, state, size) {
  const { url, settle } = await create();
  const { queues: { jobs }, close } = await loaded(url, { jobs: { queue: {} } });
  await fill(url, state, size);
  await settle();
  assert.equal((await jobs.stats())[state], size);
  const held = [];
  async function prepare(n) {
    if (held.length > 0) await jobs.ackMany(held.splice(-1000));
    await jobs.send(body(n));
  }
  return { prepare, run: async () => held.push((await jobs.receive())[0].receipt), close };
}

export async function depth() {
  const row = table(["`receive`", "Messages", ...SIZES.map(counted), "Ratio", "Noise"], 2);
  for (const backend of [NORMAL, "PostgreSQL"]) {
    for (const state of Object.keys(STATES)) {
      const sides = [];
      for (const size of SIZES) sides.push(await side(PLACES[backend], state, size));
      row(backend, state, ...cells(await compare(...sides)));
      for (const { close } of sides) await close();
    }
  }
}
