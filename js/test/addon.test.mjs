// What only a store in this process does.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { StorageError, collection, open, openHome } from "cubbydb";
import { BINARY, REPOSITORY, folder, output } from "./rig/programs.mjs";
import { refuseExtras } from "./suite/arguments.mjs";
import { INVALID, OVER_LIMIT } from "./suite/assert.mjs";

const NOTES = { id: "notes", version: "1.0.0", storage: { notes: collection({ indexes: ["n"] }) } };
const DAY = 86_400_000;

async function opened(t, opening = open(join(folder(), "test.db"))) {
  const store = await opening;
  t.after(() => store.close());
  return store;
}

const script = (code) => `const { open } = await import(${JSON.stringify(import.meta.resolve("cubbydb"))}); ${code}`;

test("a manifest is loaded from code, a path or a URL, and says what it changed", async (t) => {
  const store = await opened(t);
  const ctx = await store.load({ ...NOTES, hooks: { save() {} } });
  assert.deepEqual([ctx.plugin, Object.keys(ctx.storage)], [{ id: "notes", version: "1.0.0" }, ["notes"]]);
  assert.deepEqual(ctx.report, { built: [{ collection: "notes", fields: ["n"], unique: false }], dropped: [], warnings: [] });

  const older = { id: "notes", version: "0.1.0", storage: { notes: {} } };
  assert.deepEqual((await store.load(older)).report.dropped, []);
  assert.deepEqual((await store.load(older, { force: true })).report.dropped, ctx.report.built);

  const forms = join(REPOSITORY, "examples/forms");
  assert.equal((await store.load(forms)).plugin.id, "forms");
  assert.equal((await store.load(pathToFileURL(forms), { as: "theirs" })).plugin.id, "theirs");
});

test("a plugin's data outlives its removal, and not its purge", async (t) => {
  const store = await opened(t);
  await (await store.load(NOTES)).storage.notes.put("a", 1);
  assert.equal(await (await store.load(NOTES, { as: "other" })).storage.notes.get("a"), null);
  assert.deepEqual([await store.remove("notes"), await store.plugin("notes")], [true, null]);
  assert.equal(await (await store.load(NOTES)).storage.notes.get("a"), 1);
  assert.deepEqual([await store.purge("notes"), await store.purge("notes")], [true, false]);
  assert.equal(await (await store.load(NOTES)).storage.notes.get("a"), null);
});

test("a bad URL, manifest or option is refused with its code", async (t) => {
  const store = await opened(t);
  await assert.rejects(open("mysql://localhost"), (e) => e instanceof StorageError && e.code === "STORAGE_INVALID_CONFIG");
  for (const call of [open(), store.load(NOTES, { id: "a" }), store.load(NOTES, { as: 1 }), openHome({ dir: "a" })]) {
    await assert.rejects(call, INVALID);
  }
  for (const manifest of [undefined, {}, folder(), { id: "a", storage: { notes: { indexs: [] } } }]) {
    await assert.rejects(store.load(manifest), { name: "StorageError", code: "STORAGE_INVALID_MANIFEST" });
  }
  await assert.rejects((await store.load(NOTES)).kv.set("a", "x".repeat(2 ** 25)), OVER_LIMIT);
});

test("close waits for the calls in flight, and later ones fail", async (t) => {
  const path = join(folder(), "test.db");
  const store = await open(path);
  const { kv } = await store.load(NOTES);
  const writes = Array.from({ length: 200 }, (_, n) => kv.set(`${n}`, n));
  await store.provider.close();
  await Promise.all(writes);
  await assert.rejects(kv.get("0"), { name: "StorageError", message: /closed/ });
  assert.equal((await (await (await opened(t, open(path))).plugin("notes")).kv.list()).length, 200);
});

test("the event loop and reads go on during a long write", async (t) => {
  const path = join(folder(), "test.db");
  const [writer, waiter] = [await opened(t, open(path)), await opened(t, open(path))];
  const [{ storage }, { kv }] = [await writer.load(NOTES), await waiter.load(NOTES)];
  let turns = 0;
  const ticking = setInterval(() => turns++, 1);
  const long = storage.notes.putMany(Array.from({ length: 20_000 }, (_, n) => ({ id: `${n}`, data: { n } })));
  assert.equal(await Promise.race([long, kv.get("a")]), null);
  await Promise.all([long, kv.set("a", 1)]);
  clearInterval(ticking);
  assert.ok(turns > 1);
});

async function isDirect(call) {
  await setTimeout(20);
  let done = false;
  const result = call().then(() => (done = true));
  for (let tick = 0; tick < 50; tick++) await Promise.resolve();
  const direct = done;
  await result;
  return direct;
}

test("a small call needs no turn of the event loop, and a large one leaves it", async (t) => {
  const store = await opened(t, open(`${join(folder(), "test.db")}?durability=normal`));
  const { notes } = (await store.load(NOTES)).storage;
  await notes.putMany([{ id: "small", data: { n: 1 } }, { id: "large", data: "x".repeat(4 << 20) }]);
  // The writer's thread may just then be making a checkpoint.
  const isEverDirect = async (call) => (await isDirect(call)) || (await isDirect(call)) || isDirect(call);
  assert.ok(await isEverDirect(() => notes.get("small")));
  assert.ok(await isEverDirect(() => notes.put("small", { n: 2 })));
  assert.ok(await isEverDirect(() => notes.query({ where: { n: 2 } })));
  assert.ok(!(await isDirect(() => notes.get("large"))));
  assert.ok(!(await isDirect(() => notes.put("other", "x".repeat(1 << 20)))));
  assert.ok(!(await isDirect(() => notes.deleteWhere({ n: 3 }))));
});

test("more large calls than there are threads all get their turn", async (t) => {
  const { notes } = (await (await opened(t)).load(NOTES)).storage;
  const ids = Array.from({ length: 101 }, (_, n) => `${n}`.padEnd(700));
  await notes.put(ids[0], { n: 1 });
  const found = await Promise.all(Array.from({ length: 600 }, () => notes.getMany(ids)));
  assert.ok(found.every(({ size }) => size === 1));
});

test("a loop of calls does not starve a timer", async (t) => {
  const { kv } = await (await opened(t)).load(NOTES);
  const timer = { fired: false };
  void setTimeout(20).then(() => (timer.fired = true));
  for (let calls = 0; !timer.fired; calls++) assert.ok(calls < 1e6 && (await kv.get("a")) === null);
});

test("a process lives until its last call is answered, and no longer", async () => {
  const code = script(`
    const { kv } = await (await open("test.db")).load({ id: "a" });
    kv.set("a", "x".repeat(1e7)).then(() => console.log("written"))`);
  assert.equal(await output(process.execPath, ["--input-type=module", "--eval", code], { cwd: folder() }), "written\n");
});

test("worker threads have stores of their own, and may end in mid-call", async (t) => {
  const path = join(folder(), "test.db");
  const { kv } = await (await opened(t, open(path))).load(NOTES);
  const code = script(`
    const { kv } = await (await open(${JSON.stringify(path)})).plugin("notes");
    const { parentPort } = await import("node:worker_threads");
    for (;;) parentPort.postMessage(await kv.set("a", "from a worker"))`);
  for (let round = 0; round < 3; round++) {
    const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(code)}`));
    await once(worker, "message");
    await worker.terminate();
    assert.equal(await kv.get("a"), "from a worker");
  }
});

test("a home has its own database, configuration and workspaces", async (t) => {
  const path = join(folder(), "home");
  const home = await opened(t, openHome({ name: "myhost", path }));
  assert.deepEqual([home.root, existsSync(join(path, "data/myhost.db"))], [path, true]);
  assert.equal(await home.workspace("agent-1"), join(path, "workspace/agent-1"));
  await assert.rejects(home.workspace("../out"), INVALID);

  writeFileSync(join(path, "myhost.yaml"), "storage:\n  databse: {}\n");
  await assert.rejects(openHome({ name: "myhost", path }), { code: "STORAGE_INVALID_CONFIG", message: /2:3.*databse/s });
});

test("a plan changes nothing, and a sweep applies the home's rules", async (t) => {
  const path = join(folder(), "home");
  mkdirSync(path);
  const rules = "{ namespaces: { receipts: { maxAge: 7d, from: at } }, collections: { notes/notes: { keepNewest: 1 } } }";
  writeFileSync(join(path, "cubbydb.yaml"), `storage: { retention: ${rules} }`);
  const home = await opened(t, openHome({ path }));
  const { notes } = (await home.load(NOTES)).storage;
  await notes.putMany([{ id: "old", data: 1 }, { id: "new", data: 2 }]);
  await home.provider.set("sessions:a", "{}");
  await home.provider.set("receipts:old", JSON.stringify({ at: new Date(Date.now() - 8 * DAY) }));
  await home.provider.set("receipts:undated", "{}");

  const plan = await home.retention.plan(new Date(Date.now() + 31 * DAY));
  assert.deepEqual([plan.planned, plan.removed, plan.undated, (await home.provider.list()).length], [true, 3, 1, 3]);
  await assert.rejects(home.retention.plan(new Date(NaN)), INVALID);

  const { planned, removed, collections } = await home.retention.sweep();
  assert.deepEqual([planned, removed, collections[0].name, collections[0].removed], [false, 2, "notes/notes", 1]);
  assert.deepEqual([await home.provider.list(), await notes.get("new")], [["receipts:undated", "sessions:a"], 2]);
});

test("a descriptor's secret settings are encrypted, from code and from a file", async (t) => {
  const path = folder();
  process.env.CUBBYDB_SECRETS_KEY = "the key to the secrets of this test's home";
  await output(BINARY, ["--home", path, "secret", "set", "key", "--generate"]);
  writeFileSync(join(path, "cubbydb.yaml"), 'storage: { encryption: { key: "secret:key" } }');
  const home = await openHome({ path });
  t.after(home.close);
  const settingsSchema = { apiKey: { type: "secret" }, most: { type: "number", max: Infinity, check() {} } };
  writeFileSync(join(path, "manifest.json"), JSON.stringify({ id: "filed", settingsSchema }));
  for (const manifest of [{ id: "coded", settingsSchema }, path]) {
    const { settings } = await home.load(manifest);
    await Promise.all([settings.set("apiKey", "hunter2"), settings.set("most", "in the clear")]);
    assert.equal(await settings.get("apiKey"), "hunter2");
  }
  await home.close();
  const stored = readFileSync(join(path, "data/cubbydb.db"));
  assert.deepEqual([stored.includes("hunter2"), stored.includes("in the clear")], [false, true]);
});

test("a store's own methods refuse an extra argument", async (t) => {
  const { provider, retention, root, ...methods } = await opened(t, openHome({ path: folder() }));
  const calls = { load: [NOTES, {}], plugin: ["a"], remove: ["a"], purge: ["a"], workspace: ["a"], close: [] };
  const upkeep = { plugins: [], stats: [], check: [], backup: [join(root, "backup")], sweepExpired: [] };
  const handle = async (...args) => methods.collection(...args);
  await refuseExtras({ ...methods, collection: handle }, { ...calls, ...upkeep, extend: ["a/b", {}], collection: ["a/b"] });
  await refuseExtras(retention, { plan: [new Date()], sweep: [] });
  await refuseExtras({ openHome }, { openHome: [{ path: root }] });
  await methods.close("SIGTERM", 15);
  await assert.rejects(provider.get("a"), /closed/);
});

test("an argument that would not narrow a destructive call is refused", async (t) => {
  const { provider, retention } = await opened(t);
  await provider.set("b:1", "kept");
  for (const call of [() => provider.clear("a:"), () => retention.sweep({ dryRun: true }), () => open("memory:", {})]) {
    await assert.rejects(call, { name: "TypeError", message: /takes no such argument/ });
  }
  assert.deepEqual(await provider.list(), ["b:1"]);
});
