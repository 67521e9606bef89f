// The long-term store: seeded random calls beside LangGraph's `InMemoryStore`, and text queries.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { InMemoryStore } from "@langchain/langgraph-checkpoint";
import { open } from "cubbydb";
import { CubbyStore } from "cubbydb/langgraph";
import { NAMES, generator, onEachDatabase } from "./rig.mjs";

const LABELS = ["a", "a", "a", "ab", "a-b", "B", "é", "50%_", `${"long".repeat(60)}1`, `${"long".repeat(60)}2`, "half\ud83d"];
const SCALARS = [0, 1, 2.5, -1, "1", "", "tea", true, false, null];
const OPERATORS = ["$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$in", "$nin", "$unknown"];

function operations({ below, pick, some }) {
  const labels = (most) => some(most, () => pick(LABELS));
  const place = () => ({ namespace: [pick(LABELS), ...labels(below(3))], key: pick(["", "k", "k", "k.2", "nul\0", "long".repeat(60)]) });
  const member = () => (below(5) ? pick(SCALARS) : pick([[], [1], { n: 1 }]));
  const object = (most, make) => Object.fromEntries(some(most, () => [pick(["n", "m", "a.b"]), make()]));
  const operator = () => [pick(OPERATORS), below(3) ? pick(SCALARS) : some(4, () => pick(SCALARS))];
  const condition = () => (below(3) ? Object.fromEntries(some(2, operator)) : member());
  const page = () => ({ limit: pick([0, 1, 3, 10, 1000, 1000]), offset: pick([0, 0, 0, 1, 4]) });
  const match = () => ({ matchType: pick(["prefix", "suffix"]), path: some(2, () => pick([...LABELS, "*", "*"])) });
  const put = () => ({ ...place(), value: object(4, member), index: pick([undefined, false, ["n"]]) });
  const search = () => ({ namespacePrefix: labels(below(3)), filter: pick([undefined, object(2, condition)]), ...page() });
  const list = () => ({ matchConditions: pick([undefined, some(2, match)]), maxDepth: pick([undefined, 1, 2]), ...page() });
  return () => pick([put, put, put, put, () => ({ ...place(), value: null }), place, place, search, search, list])();
}

/**
 * Removes two things from the model that LangGraph does not promise: it lists a namespace that has no items left, and it
 * searches namespaces in the order of their first use. `order` gives each one's place in our store.
 */
function settle(model, order) {
  const kept = [...model.data].filter(([, items]) => items.size > 0);
  model.data = new Map(kept.toSorted(([a], [b]) => order.indexOf(a) - order.indexOf(b)));
}

const undated = (result) => JSON.parse(JSON.stringify(result, (name, value) => (name.endsWith("atedAt") ? typeof value : value)));
const keysOf = async (found) => (await found).map(({ key }) => key);

onEachDatabase((fresh) => {
  test("random batches give what InMemoryStore gives", async (t) => {
    for (const seed of [1, 2]) {
      const [ours, model, random] = [await CubbyStore.open(await fresh(t)), new InMemoryStore(), generator(seed)];
      const operation = operations(random);
      for (let round = 0; round < 30; round++) {
        const batch = random.some(40, operation);
        // The model's items change in place with the writes that follow the reads.
        const wanted = undated(await model.batch(batch.map((one) => ("value" in one ? { namespace: ["unused"], key: "" } : one))));
        await model.batch(batch.filter((one) => "value" in one));
        const results = undated(await ours.batch(batch));
        for (const [at, one] of batch.entries()) assert.deepEqual({ seed, round, one, result: results[at] }, { seed, round, one, result: wanted[at] });
        settle(model, (await ours.search([], { limit: Infinity })).map(({ namespace }) => namespace.join(":")));
      }
      const items = await ours.search([], { limit: Infinity });
      assert.deepEqual(undated(items), undated(await model.search([], { limit: Infinity })));
      assert.ok(items.length > 100, "the items fill more than a page");
    }
  });

  test("any text of any length is a key, and a label if LangGraph allows it", async (t) => {
    const store = await CubbyStore.open(await fresh(t));
    const labels = NAMES.filter((name) => !name.includes("\0"));
    await store.batch(labels.flatMap((label) => NAMES.map((key) => ({ namespace: [label, label], key, value: { text: "tea" } }))));
    for (const label of labels) {
      assert.deepEqual(await keysOf(store.search([label], { limit: 99 })), NAMES);
      assert.deepEqual(await keysOf(store.search([label, label], { query: "tea", limit: 1 })), NAMES.slice(-1));
      assert.deepEqual(await store.listNamespaces({ prefix: [label] }), [[label, label]]);
    }
  });

  test("a query ranks by words, within a namespace and a filter", async (t) => {
    const store = await CubbyStore.open(await fresh(t), { language: "english" });
    await store.put(["users", "ann"], "both", { text: "Drinks green tea", kind: "taste" });
    await store.put(["users", "ann", "old"], "one", { notes: [{ text: "Sold her teas at the CAFÉ" }], kind: "fact" });
    await store.put(["users", "ann"], "none", { text: "Lives in Leeds" });
    await store.put(["users", "anna"], "other", { text: "green tea" });
    const find = (query, options) => keysOf(store.search(["users", "ann"], { query, ...options }));

    assert.deepEqual(await find('Which "green" tea* AND why?'), ["both", "one"]);
    assert.deepEqual([await find("green tea", { offset: 1 }), await find("tea", { filter: { kind: "fact" } })], [["one"], ["one"]]);
    assert.deepEqual([await find("cafe"), await find("kind users both"), await find("?")], [["one"], [], []]);
    const [best, next] = await store.search([], { query: "green" });
    assert.ok(best.score > next.score && next.score > 0);
    await store.delete(["users", "ann"], "both");
    assert.deepEqual(await find("green tea"), ["one"]);
  });

  test("a filter reaches past the first page of a query, and a batch past one write", async (t) => {
    const store = await CubbyStore.open(await fresh(t));
    await store.batch(Array.from({ length: 1010 }, (_, n) => ({ namespace: ["notes"], key: `${n}`, value: { text: "tea", n } })));
    assert.deepEqual(await keysOf(store.search([], { query: "tea", filter: { n: { $in: [700, 1005] } } })), ["1005", "700"]);
  });

  test("a batch past a quota stores nothing, and a replaced item keeps its creation time", async (t) => {
    const store = await CubbyStore.open(await fresh(t, { "langgraph-store": { maxRecords: 2 } }));
    await store.put(["n"], "a", { n: 1 });
    const first = await store.get(["n"], "a");
    const batch = ["a", "b", "c"].map((key) => ({ namespace: ["n"], key, value: { n: 2 } }));
    await assert.rejects(store.batch(batch), { code: "STORAGE_QUOTA_EXCEEDED" });
    assert.deepEqual(await store.search([]), [{ ...first, score: undefined }]);
    await setTimeout(2);
    await store.put(["n"], "a", { m: 3 });
    const { value, createdAt, updatedAt } = await store.get(["n"], "a");
    assert.deepEqual([value, createdAt, updatedAt > first.updatedAt], [{ m: 3 }, first.createdAt, true]);
  });
});

test("fields and index choose what a query covers", async (t) => {
  const database = await open("memory:");
  t.after(database.close);
  const store = await CubbyStore.open(database, { fields: ["title"] });
  const value = { title: "ant", meta: { by: "bee", of: "cat" }, pages: [{ text: "dog" }, { text: "eel" }] };
  const words = ["ant", "bee", "cat", "dog", "eel"];
  const cases = [
    [undefined, "ant"],
    [false, ""],
    [["$"], words.join(" ")],
    [["meta.by", "pages[0].text"], "bee dog"],
    [["pages[*].text", "no.such[3]"], "dog eel"],
    [["pages[-1]", "meta.*"], "bee cat eel"],
    [["{title, meta.of}"], "ant cat"],
  ];
  for (const [index, wanted] of cases) {
    await store.put(["n"], "k", value, index);
    const hits = await Promise.all(words.map((query) => store.search([], { query })));
    assert.deepEqual([words.filter((_, at) => hits[at].length > 0).join(" "), (await store.get(["n"], "k")).value], [wanted, value]);
  }
});

test("a large item goes beside many small ones, and a bad one stops its whole batch", async (t) => {
  const database = await open("memory:");
  t.after(database.close);
  const store = await CubbyStore.open(database);
  const small = Array.from({ length: 100 }, (_, n) => ({ namespace: ["n"], key: `${n}`, value: {} }));
  const refusals = [
    [{ namespace: ["a.b"], key: "k", value: {} }, { name: "InvalidNamespaceError" }],
    [{ namespace: ["n"], key: 1, value: {} }, /key must be a string/],
    [{ namespace: ["n"], key: "k", value: "text" }, /value must be an object/],
    [{ namespace: ["n"], key: "k", value: { n: NaN } }, /"n" is NaN/],
    [{ namespace: ["n"], key: "k", value: {}, index: "title" }, /index must be an array/],
    [{ namespacePrefix: [], limit: -1 }, /limit must be a whole number/],
  ];
  for (const [bad, error] of refusals) await assert.rejects(store.batch([...small, bad]), error);
  assert.deepEqual(await store.listNamespaces(), []);

  await store.batch([...small, { namespace: ["large"], key: "k", value: { text: "x".repeat(500_000) }, index: false }]);
  assert.deepEqual([await store.listNamespaces(), (await store.search([], { limit: 500 })).length], [[["large"], ["n"]], 101]);
});
