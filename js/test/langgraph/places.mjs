// The databases that the tests run on.

import { join } from "node:path";
import pg from "pg";
import { folder } from "../rig/programs.mjs";

const server = process.env.CUBBYDB_TEST_POSTGRES;

async function schema() {
  const name = `langgraph_${crypto.randomUUID().slice(0, 8)}`;
  const operator = new pg.Client(server);
  await operator.connect();
  await operator.query(`CREATE SCHEMA ${name}`).finally(() => operator.end());
  return `${server}?schema=${name}&durability=normal`;
}

/** `create` gives the URL of an empty one. */
export const PLACES = [
  { name: "SQLite", create: async () => `${join(folder(), "test.db")}?durability=normal` },
  { name: "PostgreSQL", create: schema, skip: !server && "not run: scripts/test starts PostgreSQL" },
];
