// CubbyDB's checkpointer and LangGraph's own, in pairs of equal durability.

import assert from "node:assert/strict";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { BACKENDS } from "../../benches/node/places.mjs";
import { open } from "../../js/dist/index.js";
import { CubbySaver } from "../../js/dist/langgraph/index.js";

async function ours(backend, settings = "") {
  const { url, settle } = await BACKENDS[backend]();
  const store = await open(url + settings);
  return { saver: await CubbySaver.open(store), settle, close: store.close };
}

/** It leaves the durability to its driver, so here it is set. */
async function sqlite(synchronous) {
  const { url, settle } = await BACKENDS.SQLite();
  const saver = SqliteSaver.fromConnString(url);
  saver.setup();
  saver.db.pragma(`synchronous = ${synchronous}`);
  return { saver, settle, close: () => saver.db.close() };
}

async function postgres() {
  const { url, settle } = await BACKENDS.PostgreSQL();
  const saver = PostgresSaver.fromConnString(url, { schema: /search_path%3D(\w+)/.exec(url)[1] });
  await saver.setup();
  assert.deepEqual((await saver.pool.query("SHOW synchronous_commit")).rows, [{ synchronous_commit: "on" }]);
  return { saver, settle, close: () => saver.end() };
}

/** Each gives ours and theirs, on empty databases. */
export const PAIRS = {
  SQLite: async () => [await ours("SQLite"), await sqlite("FULL")],
  "SQLite, normal durability": async () => [await ours("SQLite", "?durability=normal"), await sqlite("NORMAL")],
  PostgreSQL: async () => [await ours("PostgreSQL"), await postgres()],
};
