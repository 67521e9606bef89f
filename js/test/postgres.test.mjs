import { test } from "node:test";
import pg from "pg";
import { cubbydb } from "./rig/programs.mjs";
import { MANIFEST, TRANSPORTS, runSuite } from "./rig/transports.mjs";
import { PLUGIN_GROUPS } from "./suite/index.mjs";

const server = process.env.CUBBYDB_TEST_POSTGRES;
const skip = !server && "not run: scripts/test starts PostgreSQL";

/** A database as `suite/contended.mjs` wants it. */
async function contended() {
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
  return `${database}&retries=0`;
}

for (const transport of Object.keys(TRANSPORTS)) {
  const groups = ["contended", ...(transport === "addon" ? Object.keys(PLUGIN_GROUPS) : [])];
  test(`${transport} on PostgreSQL`, { skip }, async (t) => runSuite(t, transport, await contended(), groups));
}
