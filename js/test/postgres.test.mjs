import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { open } from "cubbydb";
import { connect } from "cubbydb/client";
import pg from "pg";
import { cubbydb, serve } from "./rig/programs.mjs";
import { MANIFEST, TRANSPORTS, hasProvider, runSuite } from "./rig/transports.mjs";
import { PLUGIN_GROUPS } from "./suite/index.mjs";

const server = process.env.CUBBYDB_TEST_POSTGRES;
const skip = !server && "not run: scripts/test starts PostgreSQL";

/** A database of its own, as `suite/contended.mjs` wants it. */
async function create() {
  const schema = `js_${crypto.randomUUID().slice(0, 8)}`;
  const database = `${server}?options=-csearch_path%3D${schema}`;
  const operator = new pg.Client(database);
  await operator.connect();
  try {
    await operator.query(`CREATE SCHEMA ${schema}`);
    await cubbydb(database, "plugin", "install", MANIFEST);
    const { rows } = await operator.query("SELECT number FROM cubby_collections WHERE name = 'items'");
    await operator.query(`
      CREATE FUNCTION give_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE USING ERRCODE = NEW.id; END';
      CREATE TRIGGER give_up BEFORE INSERT ON cubby_c${rows[0].number}
        FOR EACH ROW WHEN (NEW.id IN ('40001', '40P01')) EXECUTE FUNCTION give_up()`);
  } finally {
    await operator.end();
  }
  return database;
}

for (const transport of Object.keys(TRANSPORTS)) {
  const groups = ["contended", ...(transport === "addon" ? Object.keys(PLUGIN_GROUPS) : ["order"])];
  if (hasProvider(transport)) groups.push("provider");
  test(`${transport} on PostgreSQL`, { skip }, async (t) => runSuite(t, transport, `${await create()}&retries=0`, groups));
}

test("several servers share one PostgreSQL, and each refuses a revoked token", { skip }, async (t) => {
  const database = await create();
  const urls = await Promise.all([1, 2, 3].map(() => serve(t, database)));
  const [kept, revoked] = await Promise.all([1, 2].map(() => cubbydb(database, "token", "create", "suite")));
  const items = (token, n) => connect(urls[n % 3], token).storage.items;

  await items(revoked, 0).put("a", { n: 20 });
  const take = (_, n) => items(revoked, n).updateIf("a", { where: { n: { gte: 1 } }, delta: { n: { dec: 1 } } });
  const results = await Promise.all(Array.from({ length: 45 }, take));
  assert.equal(results.filter(({ applied }) => applied).length, 20);

  await cubbydb(database, "token", "revoke", revoked.split("_")[1]);
  await setTimeout(1100);
  for (const n of [0, 1, 2]) {
    await assert.rejects(items(revoked, n).get("a"), { code: "STORAGE_ACCESS_DENIED", message: /revoked/ });
    assert.deepEqual(await items(kept, n).get("a"), { n: 0 });
  }
});

test("stores of one URL share their connections, and each closes alone", { skip }, async () => {
  const name = `shared_${process.pid}`;
  const url = `${await create()}&application_name=${name}`;
  const operator = new pg.Client(server);
  await operator.connect();
  const connections = async () =>
    (await operator.query("SELECT 1 FROM pg_stat_activity WHERE application_name = $1", [name])).rowCount;
  const stores = [];
  for (let n = 0; n < 60; n++) stores.push(await open(url));
  await Promise.all(stores.map(({ provider }, n) => provider.set(`k${n}`, "v")));
  assert.ok((await connections()) <= 10);

  const last = stores.pop();
  for (const store of stores) await store.close();
  await assert.rejects(stores[0].provider.get("k0"), /closed/);
  assert.equal((await last.provider.list("k")).length, 60);
  await last.close();
  while (await connections()) await setTimeout(20);
  await operator.end();
});
