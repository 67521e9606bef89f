// Long polls and loops, beside a store that closes, a process that ends and a server that is away.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { open } from "cubbydb";
import { connect } from "cubbydb/client";
import { REPOSITORY, cubbydb, folder, output, serve } from "./rig/programs.mjs";
import { all } from "./suite/assert.mjs";

const storage = { live: { changes: true }, plain: {}, jobs: { queue: { backoffMs: 1 } }, fragile: { queue: { maxAttempts: 1 } } };
const numbered = (count) => Array.from({ length: count }, (_, body) => ({ body }));

async function opened(t, file = join(folder(), "test.db?durability=normal")) {
  const store = await open(file);
  t.after(store.close);
  return { file, store, ...(await store.load({ id: "shop", storage })) };
}

async function served(t) {
  const local = await opened(t);
  return { local, url: await serve(t, local.file), token: await cubbydb(local.file, "token", "create", "shop") };
}

test("close ends every poll and loop without an error", async (t) => {
  const { store, queues, storage: { live } } = await opened(t);
  const waits = () => [
    queues.jobs.receive({ waitMs: 30_000 }),
    live.changes({ waitMs: 30_000 }).then(({ changes }) => changes),
    queues.jobs.consume(assert.fail).then(() => []),
    all(live.watch()),
    all(store.collection("shop/live").watch({ after: "now" })),
  ];
  const settled = waits();
  await setTimeout(50);
  const justMade = waits();
  await store.close();
  assert.deepEqual((await Promise.all([...settled, ...justMade])).flat(), []);
  assert.deepEqual([await queues.jobs.consume(assert.fail), await all(live.watch())], [undefined, []]);
});

test("close waits for no handler, and gives back the messages that none has seen", async (t) => {
  const { file, store, queues } = await opened(t);
  await queues.jobs.sendMany(numbered(500));
  await queues.jobs.consume(({ body }) => body === 100 && store.close());
  assert.deepEqual(await (await opened(t, file)).queues.jobs.stats(), { ready: 399, delayed: 0, leased: 1, dead: 0 });
});

test("a message that is given back has lost neither its last attempt nor its place", async (t) => {
  const { file, store, queues: { fragile } } = await opened(t);
  await fragile.sendMany(numbered(3));
  await Promise.all([fragile.consume(() => {}, { concurrency: 2 }), store.close()]);
  const left = await (await opened(t, file)).queues.fragile.receive({ limit: 3 });
  assert.deepEqual(left.map(({ body, attempt }) => [body, attempt]), [[0, 1], [1, 1], [2, 1]]);
});

/** Consumes 200 messages with quick handlers, and gives the most that were ever leased ahead. */
async function mostAhead(t, name, prepare = () => {}) {
  const { local, url, token } = await served(t);
  await local.queues[name].sendMany(numbered(200));
  await prepare(local.queues[name]);
  const [abort, limits] = [new AbortController(), []];
  const spy = (to, init) => (limits.push(JSON.parse(init.body).params.limit ?? 1), fetch(to, init));
  const last = name === "jobs" ? 200 : 20;
  let handled = 0;
  await connect(url, token, { fetch: spy }).queues[name].consume(() => ++handled === last && abort.abort(), { signal: abort.signal });
  return Math.max(...limits) - 1;
}

test("quick handlers lease ahead, but not messages that came before or that are on their last attempt", async (t) => {
  assert.ok((await mostAhead(t, "jobs")) > 10);
  assert.equal(await mostAhead(t, "fragile"), 0);
  assert.equal(await mostAhead(t, "jobs", (jobs) => jobs.receive({ limit: 200, leaseMs: 1 })), 0);
});

test("a worker extends the message that is running, and gives back those that wait behind it", async (t) => {
  const { queues: { jobs } } = await opened(t);
  const [abort, attempts] = [new AbortController(), []];
  let stats;
  await jobs.sendMany(numbered(40));
  async function handler({ body, attempt }) {
    if (body === 20) stats = await setTimeout(2500).then(() => jobs.stats());
    if (attempts.push(attempt) === 40) abort.abort();
  }
  await jobs.consume(handler, { leaseMs: 2000, signal: abort.signal });
  assert.deepEqual([stats, new Set(attempts)], [{ ready: 19, delayed: 0, leased: 1, dead: 0 }, new Set([1])]);
});

test("a purge ends both loops with its error", async (t) => {
  const { store, queues, storage: { live } } = await opened(t);
  const ended = [queues.jobs.consume(assert.fail), all(live.watch())].map((loop) => assert.rejects(loop, { code: "STORAGE_ACCESS_DENIED" }));
  await setTimeout(50);
  await Promise.all([store.purge("shop"), ...ended]);
});

test("a revoked token ends its polls and loops, which get nothing that comes later", async (t) => {
  const { local, url, token } = await served(t);
  const { queues: { jobs }, storage: { live } } = connect(url, token);
  const waits = [jobs.receive({ waitMs: 30_000 }), live.changes({ waitMs: 30_000 }), jobs.consume(assert.fail), live.watch().next()];
  const ended = waits.map((wait) => assert.rejects(wait, { code: "STORAGE_ACCESS_DENIED", message: /revoked/ }));
  await jobs.stats();
  await cubbydb(local.file, "token", "revoke", token.split("_")[1]);
  await Promise.all([local.queues.jobs.send("late"), local.storage.live.put("late", 1), ...ended]);
  assert.deepEqual((await local.queues.jobs.receive()).map(({ attempt }) => attempt), [1]);
});

test("a poll holds up no call on its whole store or connection, and outlasts them", async (t) => {
  const { local, local: { store }, url, token } = await served(t);
  const remote = connect(url, token);
  const polls = [local, remote].flatMap(({ queues, storage: { live } }) => [
    queues.jobs.receive({ waitMs: 30_000 }),
    live.changes({ waitMs: 30_000 }).then(({ changes }) => changes),
  ]);
  await Promise.all([store.sweepExpired(), store.stats(), store.check(), store.backup(join(folder(), "backup")), remote.provider.close()]);
  await Promise.all([store.extend("shop/live", { indexes: ["n"] }), store.load({ id: "shop", storage })]);
  await Promise.all([local.queues.jobs.sendMany(numbered(2)), local.storage.live.put("a", 1)]);
  assert.deepEqual((await Promise.all(polls)).map(({ length }) => length), [1, 1, 1, 1]);
});

test("a host adds a feed to a collection, for its own handle alone", async (t) => {
  const { store, storage: { plain } } = await opened(t);
  await store.extend("shop/plain", { changes: true });
  const pages = store.collection("shop/plain").watch({ after: "now" });
  await plain.put("a", 1);
  assert.deepEqual((await pages.next()).value.changes, [{ id: "a", data: 1 }]);
  await assert.rejects(plain.changes(), { code: "STORAGE_FIELD_NOT_INDEXED" });
});

test("a process ends once its loops are aborted", async (t) => {
  const { local, url, token } = await served(t);
  const code = `import { open } from "cubbydb"; import { connect } from "cubbydb/client";
    const [file, url, token] = process.argv.slice(1);
    const signal = AbortSignal.timeout(300);
    for (const { queues, storage } of [await (await open(file)).plugin("shop"), connect(url, token)]) {
      queues.jobs.consume(() => {}, { signal }).then(() => console.log("ended"));
      storage.live.watch({ signal }).next().then(() => console.log("ended"));
    }`;
  // A poll that was left waiting would outlast the timeout.
  const printed = await output(process.execPath, ["--input-type=module", "-e", code, local.file, url, token], { cwd: REPOSITORY, timeout: 15_000 });
  assert.equal(printed, "ended\n".repeat(4));
});

test("the client's timeout allows for the wait", async (t) => {
  const { url, token } = await served(t);
  assert.deepEqual(await connect(url, token, { timeoutMs: 1500 }).queues.jobs.receive({ waitMs: 1600 }), []);
});

test("both loops wait out a server that is away", async (t) => {
  const { local, url, token } = await served(t);
  // Every other call of each kind meets a proxy whose server is down.
  const counts = {};
  function flaky(to, init) {
    const { method } = JSON.parse(init.body);
    counts[method] = (counts[method] ?? 0) + 1;
    return counts[method] % 2 ? Promise.resolve(new Response("", { status: 503 })) : fetch(to, init);
  }
  const { queues, storage: { live } } = connect(url, token, { fetch: flaky });
  await local.queues.jobs.send("a");
  await local.storage.live.put("a", 1);
  assert.deepEqual((await live.watch().next()).value.changes, [{ id: "a", data: 1 }]);

  const abort = new AbortController();
  const consumed = queues.jobs.consume(() => {}, { signal: abort.signal });
  while (!(counts["queue.ackMany"] >= 2)) await setTimeout(10);
  abort.abort();
  await consumed;
  assert.deepEqual(await local.queues.jobs.stats(), { ready: 0, delayed: 0, leased: 0, dead: 0 });
});
