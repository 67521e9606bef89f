// What JSON would hide, by turning it into something valid.

import { INVALID, OVER_LIMIT, all, equal, rejects } from "./assert.mjs";

class Filter {
  get n() {
    return 1;
  }
}

const NESTED = { $or: [] };
NESTED.$or.push(NESTED);

const FILTERS = [
  { n: undefined },
  { n: NaN },
  { n: -Infinity },
  { n: () => 1 },
  { n: Symbol("n") },
  { n: 1n },
  { n: new Date(0) },
  { n: /1/ },
  { n: [1] },
  { n: {} },
  { n: { gt: undefined } },
  { n: { gt: 0, lt: NaN } },
  { n: { gt: 0, lt: () => 1 } },
  { n: { gt: 0, ne: undefined } },
  { n: { gt: 0, in: undefined } },
  { n: { in: [undefined] } },
  { n: { in: [NaN] } },
  { n: { in: Array(1) } },
  { n: { in: new Set([1]) } },
  { n: { ne: undefined } },
  { n: { ne: NaN } },
  { n: { ne: new Date(0) } },
  { n: { notIn: undefined } },
  { n: { notIn: [undefined] } },
  { $or: undefined },
  { $or: { n: 1 } },
  { $or: Array(1) },
  { $or: [null] },
  { $or: [new Map([["n", 2]])] },
  { $or: [{ n: undefined }] },
  { $or: [{ n: { lt: Infinity } }] },
  NESTED,
  { [Symbol("n")]: 1 },
  { toJSON: () => ({}) },
  Object.create({ n: 1 }),
  Object.defineProperty({}, "n", { value: 1 }),
  new Filter(),
  new Map([["n", 1]]),
  Promise.resolve({ n: 1 }),
  [],
  null,
  "n",
];

export default {
  async "a filter never widens silently"({ storage: { items, posts } }) {
    await items.put("a", { n: 1 });
    for (const where of FILTERS) {
      await rejects(items.query({ where }), INVALID);
      await rejects(items.count(where), INVALID);
      await rejects(posts.search("a", { where }), INVALID);
      await rejects(all(items.iterate({ where })), INVALID);
      await rejects(items.updateIf("a", { where, set: { n: 2 } }), INVALID);
      await rejects(items.updateWhere({ where, set: { n: 2 } }), INVALID);
    }
    await rejects(items.count({ n: undefined }), { message: /the filter on "n" cannot be undefined/ });
    equal(await items.get("a"), { n: 1 });
  },

  async "a filter is sent as it was checked"({ storage: { items } }) {
    await items.put("a", { n: 1 });
    const answers = [2];
    equal(await items.count(Object.defineProperty({}, "n", { enumerable: true, get: () => answers.pop() })), 0);
  },

  async "a value that JSON cannot hold is refused wherever it is"({ storage: { notes }, kv }) {
    const cycle = {};
    cycle.self = cycle;
    const lost = [NaN, Infinity, 1n, () => {}, Symbol("s"), new Map(), new Set(), new Uint8Array(1), new Error("e")];
    await notes.put("a", {});
    for (const value of [...lost, new Date(NaN), { toJSON: () => NaN }, Promise.resolve(), cycle, "\ud800"]) {
      await rejects(notes.put("a", value), INVALID);
      await rejects(notes.putMany([{ id: "b", data: 1 }, { id: "a", data: { deep: [value] } }]), INVALID);
      await rejects(notes.updateIf("a", { where: {}, set: { value } }), INVALID);
      await rejects(kv.compareAndSet("a", null, [value]), INVALID);
    }
    await rejects(notes.put("a", { price: NaN }), { message: /"price" is NaN/ });
    await Promise.all([notes.put("a"), notes.putMany([{ id: "a" }]), kv.set("a")].map((call) => rejects(call, INVALID)));
    equal([await all(notes.iterate()), await kv.list()], [[{ id: "a", data: {} }], []]);
  },

  async "text that is cut inside an emoji is refused with its path and its cure"({ storage: { notes }, kv, atomic }) {
    const cut = "so 😀".slice(0, -1);
    const data = { title: "😀", replies: [{}, { author: { "full name": cut } }] };
    const message = /the string at replies\[1\]\.author\["full name"\] holds a lone surrogate.*toWellFormed\(\)/;
    for (const call of [
      () => notes.put("a", data),
      () => notes.putMany([{ id: "a", data }]),
      () => notes.upsert("a", { set: data }),
      () => notes.upsert("a", { create: data, set: { n: 1 } }),
      () => kv.set("a", data),
      () => atomic([{ method: "kv.set", params: { key: "a", value: data } }]),
    ]) {
      await rejects(call(), { ...INVALID, message });
    }
    const inKey = { field: 'tags["so \ufffd"]', message: /the key at tags\[.*toWellFormed\(\)/ };
    await rejects(notes.put("a", { tags: { [cut]: 1 } }), { ...INVALID, ...inKey });
    await rejects(notes.get(cut), { ...INVALID, message: /"id" holds .*toWellFormed\(\)/ });
    await notes.put("a", cut.toWellFormed());
  },

  async "a value that is nested too deep is past a limit"({ storage: { notes } }) {
    for (const depth of [101, 100_000]) {
      let value = [];
      for (let level = 1; level < depth; level++) value = [value];
      await rejects(notes.put("a", value), OVER_LIMIT);
    }
  },

  async "an omitted revision does not mean null"({ storage: { notes }, kv }) {
    for (const store of [notes, kv]) {
      await rejects(store.compareAndSet("a", undefined, 1), { ...INVALID, message: /revision is missing/ });
      for (const revision of [NaN, 1, ""]) await rejects(store.compareAndSet("a", revision, 1), INVALID);
      for (const revision of [undefined, null]) await rejects(store.compareAndDelete("a", revision), INVALID);
      equal(await store.get("a"), null);
    }
  },

  async "ids and keys are strings, and are not made into them"({ storage: { notes }, kv, settings }) {
    for (const id of [undefined, null, 1, ["a"], new Date(0), { toJSON: () => "a" }, "", "a\u0000", "\udc00"]) {
      await rejects(notes.put(id, 1), INVALID);
      await rejects(notes.getMany([id]), INVALID);
      await rejects(notes.putMany([{ id, data: 1 }]), INVALID);
      await rejects(kv.set(id, 1), INVALID);
      await rejects(settings.get(id), INVALID);
    }
    for (const ids of [undefined, "ab", new Set("a"), Array(1)]) await rejects(notes.deleteMany(ids), INVALID);
  },

  async "a malformed update changes nothing"({ storage: { items } }) {
    await items.put("a", { n: 1 });
    await items.put("b", { n: 1 });
    const set = { n: 2 };
    for (const args of [
      undefined,
      { set },
      { where: {}, set: { n: undefined } },
      { where: {}, set: new Map([["n", 2]]) },
      { where: {}, set, delta: { n: { inc: 1 } } },
      { where: {}, set, delta: { m: { inc: undefined } } },
      { where: {}, delta: { n: { inc: 1, dec: undefined } } },
      { where: {}, delta: { n: { inc: NaN } } },
      { where: {}, delta: { n: { inc: 0.5 } } },
      { where: {}, set, sett: 1 },
      { where: {}, set, id: "b" },
      { where: {}, set, collection: "notes" },
    ]) {
      await rejects(items.updateIf("a", args), INVALID);
    }
    equal(await items.count({ n: 1 }), 2);
  },

  async "a malformed option is not ignored"({ storage: { items } }) {
    const orders = [{ n: undefined }, { n: "DESC" }, ["n"]].map((orderBy) => ({ orderBy }));
    for (const options of [...orders, { limit: NaN }, { limit: 1.5 }, { cursor: () => {} }, { were: 1 }, null]) {
      await rejects(items.query(options), INVALID);
    }
  },
};
