// What the suite cannot see of call order: who does not wait, what a whole store does, and how the cost grows.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { open, openHome } from "cubbydb";
import { connect } from "cubbydb/client";
import { Miniflare } from "miniflare";
import { Lanes } from "../dist/context/lanes.js";
import { bundle, cubbydb, folder, serve } from "./rig/programs.mjs";
import { MANIFEST } from "./rig/transports.mjs";

const NOTES = { id: "notes", storage: { notes: {} } };
const PUT_THEN_DELETE_ALL = [
  { method: "storage.put", params: { collection: "a", id: "x", data: 1 } },
  { method: "storage.deleteWhere", params: { collection: "a", where: {} } },
];

/** Which of the calls have been sent while the server has answered none. */
async function sentAtOnce(make) {
  const [sent, answers] = [[], []];
  let isHeld = true;
  const fetch = async (_, { body }) => {
    sent.push(JSON.parse(body).method.split(".").at(-1));
    if (isHeld) await new Promise((resolve) => answers.push(resolve));
    return Response.json({ jsonrpc: "2.0", result: [] });
  };
  const calls = make(connect("https://storage.invalid", "token", { fetch }));
  await setImmediate();
  const first = [...sent];
  isHeld = false;
  for (const answer of answers) answer();
  await Promise.all(calls);
  return first.join(" ");
}

test("calls that do not conflict run side by side, also past one that waits", async () => {
  for (const [make, sent] of [
    [({ kv }) => [kv.set("a", 1), kv.delete("b"), kv.get("c"), kv.getVersioned("c")], "set delete get getVersioned"],
    [({ kv }) => [kv.set("a", 1), kv.get("a"), kv.list(), kv.getVersioned("b")], "set getVersioned"],
    [({ storage: { a } }) => [a.count(), a.query(), a.put("x", 1), a.get("y"), a.exists("x")], "count query get"],
    [({ storage: { a, b }, kv }) => [a.deleteWhere({}), a.get("x"), b.count(), kv.set("x", 1)], "deleteWhere count set"],
    [({ storage: { a } }) => [a.deleteMany(["x", "y"]), a.put("y", 1), a.delete("z")], "deleteMany delete"],
    [({ storage: { a } }) => [a.search("x"), a.count(), a.describe("x"), a.expire("y", 1)], "search count describe"],
    [({ storage: { a, b } }) => [a.updateWhere({ where: {} }), a.describe("x"), b.search("x")], "updateWhere search"],
    [({ storage: { a, b }, atomic }) => [atomic(PUT_THEN_DELETE_ALL), a.get("y"), b.count()], "atomic count"],
    [({ provider }) => [provider.get("a"), provider.clear(), provider.set("b", "")], "get"],
  ]) {
    assert.equal(await sentAtOnce(make), sent, String(make));
  }
});

test("a lone call joins no lane, and 100,000 that wait each join once and go in turn", async () => {
  const lanes = new Lanes();
  const [modes, done] = [["alone", "reading", "reading", "writing", "writing"], []];
  let claimed = 0;
  const call = (n) => {
    const claims = (enter) => {
      claimed++;
      enter("one lane", modes[Math.floor(n / 1000) % modes.length]);
    };
    // Only the first takes time, so the others end as soon as they are woken.
    return lanes.run(claims, () => (n === 0 ? setImmediate() : done.push(n)));
  };
  await call(0);
  assert.equal(claimed, 0);
  const numbers = Array.from({ length: 100_000 }, (_, n) => n);
  await Promise.all(numbers.map(call));
  assert.deepEqual([claimed, done], [numbers.length, numbers.slice(1)]);
});

test("every context of a plugin shares one order, and a removal takes its place in it", async (t) => {
  const store = await open(join(folder(), "test.db"));
  t.after(store.close);
  const contexts = [await store.load(NOTES), await store.load(NOTES), await store.plugin("notes")];
  const writes = Array.from({ length: 60 }, (_, n) => contexts[n % 3].kv.set("a", n));
  assert.equal(await contexts[0].kv.get("a"), 59);

  for (const [removal, left] of [["remove", 19], ["purge", null]]) {
    const { kv } = await store.load(NOTES);
    writes.push(...Array.from({ length: 20 }, (_, n) => kv.set("a", n)));
    assert.deepEqual(await Promise.all([store[removal]("notes"), store.plugin("notes")]), [true, null]);
    await Promise.all(writes);
    const [, , reloaded] = await Promise.all([store.load(NOTES), store[removal]("notes"), store.load(NOTES)]);
    assert.equal(await reloaded.kv.get("a"), left);
  }
});

test("a plan, a sweep and a close come after the calls that are still waiting", async () => {
  const path = join(folder(), "home");
  mkdirSync(path);
  writeFileSync(join(path, "cubbydb.yaml"), "storage: { retention: { collections: { notes/notes: { keepNewest: 1 } } } }");
  const home = await openHome({ path });
  const { notes } = (await home.load(NOTES)).storage;
  const writes = Array.from({ length: 20 }, (_, n) => [notes.put(`${n}`, n), notes.count()]).flat();
  const [plan, sweep] = [home.retention.plan(), home.retention.sweep()];
  await Promise.all([home.close(), assert.rejects(notes.put("late", 1), /closed/), ...writes]);
  assert.deepEqual([(await plan).removed, (await sweep).removed], [19, 19]);
});

test("a Worker's requests can share a connection, even after one has ended in mid-call", async (t) => {
  const database = join(folder(), "test.db");
  await cubbydb(database, "plugin", "install", MANIFEST);
  const bindings = { TOKEN: await cubbydb(database, "token", "create", "suite"), URL: await serve(t, database) };
  const settings = { host: "127.0.0.1", cf: false, telemetry: { enabled: false }, compatibilityDate: "2026-04-01" };
  const workerd = new Miniflare({ ...settings, bindings, modules: true, script: bundle("entries/shared.mjs") });
  t.after(() => workerd.dispose());
  const request = async (path) => (await workerd.dispatchFetch(new URL(path, await workerd.ready))).text();

  assert.deepEqual(await Promise.all(["/set", "/set", "/set"].map(request)), ["set", "set", "set"]);
  assert.equal(await request("/abandon"), "abandoned");
  assert.equal(await request("/set"), "set");
});
