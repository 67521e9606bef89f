// What real graphs bring to a checkpointer, beyond LangGraph's own suite.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { AIMessage } from "@langchain/core/messages";
import { JsonPlusSerializer } from "@langchain/langgraph-checkpoint";
import { open } from "cubbydb";
import { CubbySaver } from "cubbydb/langgraph";
import { NAMES, all, onEachDatabase, save, thread } from "./rig.mjs";

const MIB = 1024 * 1024;
const documents = (store) => store.collection("langgraph-saver/threads");
const valuesAt = async (saver, config) => (await saver.get(config))?.channel_values;

onEachDatabase((fresh) => {
  test("any text of any length names a thread, a namespace, a checkpoint, a task or a channel", async (t) => {
    const saver = await CubbySaver.open(await fresh(t));
    for (const name of NAMES) {
      const config = await save(saver, thread(name, name), { [name]: name }, { id: name });
      await saver.putWrites(config, [[name, name]], name, name);
    }
    for (const [at, name] of NAMES.entries()) {
      const tuple = await saver.getTuple(thread(name, name));
      assert.deepEqual(tuple.config.configurable, { thread_id: name, checkpoint_ns: name, checkpoint_id: name });
      assert.deepEqual([tuple.checkpoint.channel_values, tuple.pendingWrites], [{ [name]: name }, [[name, name, name]]]);
      assert.deepEqual(await saver.getTuple(tuple.config), tuple);
      await saver.deleteThread(name);
      assert.equal((await all(saver.list({}))).length, NAMES.length - at - 1);
    }
  });

  test("values come back as they were, as state, as writes and as metadata", async (t) => {
    const saver = await CubbySaver.open(await fresh(t));
    const values = {
      bytes: new Uint8Array(randomBytes(700_000)),
      noBytes: new Uint8Array(),
      built: [new Map([[1, new Set("ab")]]), new Uint8Array([0, 255]), /a+/gu, { absent: undefined }],
      absent: undefined,
      nothing: null,
      names: NAMES,
      deep: Array.from({ length: 150 }).reduce((inner) => [inner], 0),
      // One of the two has a character across the end of each part.
      even: "😀".repeat(300_000),
      odd: `.${"😀".repeat(300_000)}`,
    };
    const config = await save(saver, thread("t"), { ...values, said: [new AIMessage("hello")] }, { metadata: { names: NAMES } });
    await saver.putWrites(config, Object.entries(values), "task");
    const { checkpoint, metadata, pendingWrites } = await saver.getTuple(config);
    const { said: [message], ...rest } = checkpoint.channel_values;
    assert.deepEqual([rest, metadata.names], [values, NAMES]);
    assert.deepEqual(pendingWrites, Object.entries(values).map((write) => ["task", ...write]));
    assert.deepEqual([message instanceof AIMessage, message.text], [true, "hello"]);
    assert.equal((await all(saver.list({}, { filter: { names: NAMES } }))).length, 1);
  });

  test("an unchanged channel is stored once, whichever process goes on", async (t) => {
    const store = await fresh(t);
    const savers = [await CubbySaver.open(store), await CubbySaver.open(await store.again())];
    const book = "unchanged ".repeat(100);
    let config = await save(savers[0], thread("t"), { book, n: 0 });
    for (let n = 1; n < 8; n++) config = await save(savers[(n >> 1) % 2], config, { book, n }, { versions: { n: n + 1 }, changed: ["n"] });
    assert.deepEqual(await valuesAt(savers[0], thread("t")), { book, n: 7 });
    assert.equal((await all(documents(store).iterate())).filter((row) => JSON.stringify(row).includes(book)).length, 1);
  });

  test("a step whose writes pass a quota leaves nothing, and the thread goes on", async (t) => {
    const store = await fresh(t, { "langgraph-saver": { maxBytes: "50KB" } });
    const saver = await CubbySaver.open(store);
    const first = await save(saver, thread("t"), { text: "a".repeat(1000) });
    const [count, text] = [await documents(store).count(), "b".repeat(30_000)];
    const step = [saver.putWrites(first, [["text", text]], "task"), save(saver, first, { text }, { id: "lost", versions: { text: 2 } })];
    await Promise.all(step.map((call) => assert.rejects(call, { code: "STORAGE_QUOTA_EXCEEDED" })));
    assert.equal(await documents(store).count(), count);

    const lost = { configurable: { thread_id: "t", checkpoint_id: "lost" } };
    assert.deepEqual(await valuesAt(saver, await save(saver, lost, { text }, { versions: { text: 2 }, changed: [] })), { text });
    await saver.deleteThread("t");
    assert.equal(await documents(store).count(), 0);
  });

  test("a reader sees all of a thread or none while it is deleted, and no other thread loses anything", async (t) => {
    const store = await fresh(t);
    const [saver, other] = [await CubbySaver.open(store), await store.again()];
    const [reader, text] = [await CubbySaver.open(other), "x".repeat(1000)];
    async function fill(id, ns) {
      await saver.putWrites(await save(saver, thread(id, ns), { text }), [["text", text.repeat(5)]], "task");
    }
    await fill("gone too", "");
    const kept = await documents(store).count();
    await Promise.all(Array.from({ length: 40 }, (_, n) => fill("gone", n ? `sub:${n}` : "")));
    const full = await documents(store).count();

    const deleted = saver.deleteThread("gone");
    for (let count = full; count !== kept; ) {
      const tuple = await reader.getTuple(thread("gone"));
      if (tuple) assert.deepEqual([tuple.checkpoint.channel_values, tuple.pendingWrites.length], [{ text }, 1]);
      count = await documents(other).count();
      assert.ok(count === full || count === kept, `${count} of ${full}`);
    }
    await deleted;
    assert.deepEqual((await all(reader.list({}))).map(({ config }) => config.configurable.thread_id), ["gone too"]);
  });

  test("a run never leaves part of a state behind a deletion", async (t) => {
    const store = await fresh(t);
    const [saver, other] = [await CubbySaver.open(store), await CubbySaver.open(await store.again())];
    const values = { text: "x".repeat(1000), n: 1 };
    const first = await save(saver, thread("t"), values);
    const calls = [save(saver, first, values, { changed: [] }), saver.deleteThread("t"), save(saver, first, values, { changed: [] })];
    const [, , last] = await Promise.all(calls);
    assert.deepEqual((await all(saver.list(thread("t")))).map((it) => [it.config, it.checkpoint.channel_values]), [[last, values]]);

    await other.deleteThread("t");
    await save(saver, last, values, { changed: [] });
    assert.deepEqual([await other.getTuple(thread("t")), await all(other.list(thread("t")))], [undefined, []]);
  });

  test("many tasks of two processes write to one checkpoint at once, even before it is stored", async (t) => {
    const store = await fresh(t);
    const savers = [await CubbySaver.open(store), await CubbySaver.open(await store.again())];
    const first = await save(savers[0], thread("t"), {}, { id: "1" });
    const second = { configurable: { ...first.configurable, checkpoint_id: "2" } };
    const tasks = Array.from({ length: 250 }, (_, n) => `task ${1000 + n}`);
    await Promise.all(tasks.map((task, n) => savers[n % 2].putWrites(second, [["n", n]], task)));
    assert.deepEqual((await savers[1].getTuple(thread("t"))).config, first);
    await save(savers[0], first, {}, { id: "2" });
    assert.deepEqual((await savers[1].getTuple(thread("t"))).pendingWrites, tasks.map((task, n) => [task, "n", n]));
  });
});

test("a value larger than a message is stored whole, or leaves nothing", async (t) => {
  const store = await open("memory:");
  t.after(store.close);
  const text = "0123456789語".repeat(MIB * 2.5);
  const saver = await CubbySaver.open(store);
  assert.ok((await valuesAt(saver, await save(saver, thread("t"), { text }))).text === text);
  await saver.deleteThread("t");

  let messages = 0;
  async function load(manifest) {
    const { threads } = (await store.load(manifest)).storage;
    const putMany = (items) => (++messages === 2 ? Promise.reject(new Error("full")) : threads.putMany(items));
    return { storage: { threads: { ...threads, putMany } } };
  }
  await assert.rejects(save(await CubbySaver.open({ load }), thread("t"), { text }), /full/);
  assert.equal(await documents(store).count(), 0);
});

test("a serializer of the host's own gets every value, plain ones too", async (t) => {
  const [store, json] = [await open("memory:"), new JsonPlusSerializer()];
  t.after(store.close);
  const serde = {
    dumpsTyped: async (value) => ["inverted", (await json.dumpsTyped(value))[1].map((byte) => ~byte)],
    loadsTyped: (type, bytes) => json.loadsTyped({ inverted: "json" }[type], bytes.map((byte) => ~byte)),
  };
  const saver = await CubbySaver.open(store, { serde });
  const config = await save(saver, thread("t"), { said: "secret" }, { metadata: { user: "secret" } });
  await saver.putWrites(config, [["said", "secret"]], "task");
  const [tuple] = await all(saver.list({}, { filter: { user: "secret" } }));
  assert.deepEqual([tuple.checkpoint.channel_values, tuple.pendingWrites], [{ said: "secret" }, [["task", "said", "secret"]]]);
  assert.doesNotMatch(JSON.stringify(await all(documents(store).iterate())), /secret/);
});

test("a bad call says what is wrong, and fails no other", async (t) => {
  const store = await open("memory:");
  t.after(store.close);
  const saver = await CubbySaver.open(store);
  await assert.rejects(CubbySaver.open("app.db"), /open takes a store, not a string/);
  await assert.rejects(CubbySaver.open(store, { serializer: {} }), /unknown option "serializer"/);
  await assert.rejects(save(saver, {}, {}), /the config has no thread_id/);
  await assert.rejects(saver.deleteThread(), /a thread's id must be a string, not undefined/);
  await assert.rejects(all(saver.list({}, { limit: -1 })), /limit must be a whole number/);
  await assert.rejects(save(saver, thread(7), { huge: new Uint8Array(256 * MIB + 1) }), { code: "STORAGE_LIMIT_EXCEEDED" });

  const config = await save(saver, thread(7), {});
  const broken = Object.defineProperty({}, "member", { enumerable: true, get: () => assert.fail("cannot be read") });
  const [failed] = await Promise.allSettled([saver.putWrites(config, [["a", broken]], "bad"), saver.putWrites(config, [["a", 1]], "good")]);
  assert.match(failed.reason.message, /cannot be read/);
  assert.deepEqual((await saver.getTuple(thread("7"))).pendingWrites, [["good", "a", 1]]);
});
