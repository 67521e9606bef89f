// Expiry, and the calls that do the work of several.

import { INVALID, OVER_LIMIT, equal, rejects } from "./assert.mjs";

const HOUR = 3_600_000;
const inItems = (method, id, params) => ({ method: `storage.${method}`, params: { collection: "items", id, ...params } });

export default {
  async "every write takes a time to live"({ storage: { notes }, kv, settings }) {
    const write = async (ttlMs) => {
      await notes.put(`put${ttlMs}`, {}, { ttlMs });
      await notes.putMany([{ id: `many${ttlMs}`, data: {}, ttlMs }]);
      await notes.compareAndSet(`cas${ttlMs}`, null, {}, { ttlMs });
      await notes.upsert(`upsert${ttlMs}`, { set: { n: 1 }, ttlMs });
      await notes.put(`update${ttlMs}`, {});
      await notes.updateIf(`update${ttlMs}`, { where: {}, set: { n: 1 }, ttlMs });
      await kv.set(`set${ttlMs}`, 1, { ttlMs });
      await settings.compareAndSet(`cas${ttlMs}`, null, 1, { ttlMs });
    };
    await write(HOUR);
    await write(1);
    await new Promise((resolve) => setTimeout(resolve, 5));
    const kept = (await notes.query()).items.map(({ id }) => id);
    equal(kept, ["put", "many", "cas", "upsert", "update"].map((name) => name + HOUR));
    equal((await kv.list()).map(({ key }) => key), [`set${HOUR}`, `settings:cas${HOUR}`]);
  },

  async "a time to live is a whole number above zero"({ storage: { notes }, kv }) {
    for (const ttlMs of [0, -1, 1.5, NaN, Infinity, null, "5"]) {
      await rejects(notes.put("a", 1, { ttlMs }), INVALID);
      await rejects(notes.putMany([{ id: "a", data: 1, ttlMs }]), INVALID);
      await rejects(kv.set("a", 1, { ttlMs }), INVALID);
    }
    for (const options of [{ ttl: 5 }, { data: 2 }, 5]) await rejects(notes.put("a", 1, options), INVALID);
    await rejects(notes.putMany([{ id: "a", data: 1 }], { ttlMs: 5 }), INVALID);
    equal([await notes.count(), await kv.list()], [0, []]);
  },

  async "expire sets and clears the expiry that describe tells, and keeps the value"({ storage: { notes }, kv, settings }) {
    for (const store of [notes, kv, settings]) {
      equal([await store.describe("a"), await store.expire("a", HOUR)], [null, false]);
      const { revision } = await store.compareAndSet("a", null, { n: 1 });
      const { createdAt, ...first } = await store.describe("a");
      equal(first, { revision, updatedAt: createdAt, expiresAt: null });
      equal(await store.expire("a", HOUR), true);
      for (const ttlMs of [undefined, 0, NaN, Infinity, "5", { ttlMs: 5 }]) await rejects(store.expire("a", ttlMs), INVALID);
      const second = await store.describe("a");
      equal([second.createdAt, Math.round((second.expiresAt - createdAt) / HOUR), second.revision === revision], [createdAt, 1, false]);
      equal([await store.expire("a", null), (await store.describe("a")).expiresAt, await store.get("a")], [true, null, { n: 1 }]);
    }
  },

  async "expire is a step"({ storage: { items }, kv, atomic }) {
    await Promise.all([items.put("a", {}), kv.set("a", 1, { ttlMs: HOUR })]);
    const steps = [inItems("expire", "a", { ttlMs: HOUR }), { method: "kv.expire", params: { key: "a", ttlMs: null } }];
    equal(await atomic(steps), { applied: true, results: [true, true] });
    equal([typeof (await items.describe("a")).expiresAt, (await kv.describe("a")).expiresAt], ["number", null]);
  },

  async "upsert starts from create, and unset removes fields"({ storage: { items } }) {
    const change = { create: { kind: "a", at: new Date(0) }, delta: { n: { inc: 1 } } };
    equal(await items.upsert("a", change), { applied: true, data: { kind: "a", at: "1970-01-01T00:00:00.000Z", n: 1 } });
    equal(await items.upsert("a", { ...change, unset: ["at"] }), { applied: true, data: { kind: "a", n: 2 } });
    equal(await items.updateIf("a", { where: {}, unset: ["kind"] }), { applied: true, data: { n: 2 } });
    for (const unset of ["n", [undefined], new Set(["n"])]) await rejects(items.upsert("a", { unset }), INVALID);
  },

  async "deleteWhere removes its matches, and never more for a missing filter"({ storage: { items } }) {
    await items.putMany([1, 2, 3].map((n) => ({ id: `${n}`, data: { n } })));
    for (const where of [undefined, null, { n: undefined }, new Map()]) await rejects(items.deleteWhere(where), INVALID);
    equal([await items.deleteWhere({ n: { gt: 2 } }), await items.deleteWhere({})], [1, 2]);
  },

  async "aggregate gives the measures asked for, by group"({ storage: { items } }) {
    equal(await items.aggregate(), [{ key: {}, count: 0 }]);
    const documents = [{ kind: "b", n: 1 }, { kind: "a", n: 2 }, { kind: "a", n: 5 }, { n: "x" }];
    await items.putMany(documents.map((data, at) => ({ id: `${at}`, data })));
    equal(await items.aggregate({ groupBy: ["kind"], sum: ["n"], avg: ["n"], min: undefined }), [
      { key: { kind: "a" }, count: 2, sum: { n: 7 }, avg: { n: 3.5 } },
      { key: { kind: "b" }, count: 1, sum: { n: 1 }, avg: { n: 1 } },
      { key: { kind: null }, count: 1, sum: { n: 0 }, avg: { n: null } },
    ]);
    await rejects(items.aggregate({ where: { kind: undefined } }), INVALID);
  },

  async "atomic applies every step or none"({ storage: { items }, kv, atomic }) {
    await items.put("a", { n: 1 });
    const steps = [
      { method: "kv.set", params: { key: "sold", value: { at: new Date(0) } } },
      inItems("updateIf", "a", { where: { n: { gte: 1 } }, delta: { n: { dec: 1 } } }),
      inItems("check", "b", { expectedRevision: null }),
    ];
    equal(await atomic(steps), { applied: true, results: [null, { applied: true, data: { n: 0 } }, null] });
    equal(await kv.delete("sold"), true);
    equal([await atomic(steps), await kv.get("sold")], [{ applied: false, failedAt: 1 }, null]);
  },

  async "a step is checked as its call is"({ storage: { items }, atomic }) {
    const put = inItems("put", "a", { data: { n: 1 } });
    for (const step of [
      inItems("updateIf", "a", { where: { n: undefined }, set: { n: 2 } }),
      inItems("check", "a", { expectedRevision: undefined }),
      inItems("put", "b", { data: { n: NaN } }),
      inItems("get", "a"),
      undefined,
    ]) {
      await rejects(atomic([put, step]), INVALID);
    }
    await rejects(atomic(Array.from({ length: 1001 }, () => put)), OVER_LIMIT);
    equal(await items.count(), 0);
  },
};
