// The PostgreSQL server that scripts/bench starts.

import pg from "pg";

const SERVER = process.env.CUBBYDB_TEST_POSTGRES;

export async function sql(text, values, url = SERVER) {
  if (!SERVER) throw new Error("PostgreSQL needs a server. Run this through scripts/bench.");
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

let made = 0;

/** An empty schema's URL, and `settle`, which does at once what autovacuum would do at some time during the run. */
export async function schema() {
  const name = `bench_${process.pid}_${made++}`;
  await sql(`CREATE SCHEMA ${name}`);
  async function settle() {
    const tables = await sql("SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = $1", [name]);
    await sql(`VACUUM ANALYZE ${tables.map(({ format }) => format)}`);
  }
  return { url: `${SERVER}?sslmode=disable&options=-csearch_path%3D${name}`, settle };
}
