import { equal } from "./assert.mjs";

export default {
  async "a document is stored, replaced and deleted"({ storage: { items } }) {
    equal([await items.get("a"), await items.exists("a"), await items.delete("a")], [null, false, false]);
    equal(await items.put("a", { n: 1, old: true }), undefined);
    await items.put("a", { n: 2 });
    equal([await items.get("a"), await items.exists("a")], [{ n: 2 }, true]);
    equal([await items.delete("a"), await items.get("a")], [true, null]);
  },

  async "any JSON value comes back as it was stored"({ storage: { notes } }) {
    const text = 'a\u0000"\\\n\u2028é😀';
    const numbers = [0.1, 1e21, 5e-324, -Number.MAX_VALUE, Number.MAX_SAFE_INTEGER];
    for (const value of [null, false, 0, "", [], {}, { zz: 1, b: [{ text }], numbers }, JSON.parse('{"__proto__":1}')]) {
      await notes.put("é 😀/'\"", value);
      equal([await notes.get("é 😀/'\""), await notes.exists("é 😀/'\"")], [value, true]);
    }
  },

  async "dates, class instances and undefined members are stored as JSON has them"({ storage: { notes } }) {
    class Point {
      x = 1;
    }
    await notes.put("a", { at: new Date(0), point: new Point(), gone: undefined, list: [undefined] });
    equal(await notes.get("a"), { at: "1970-01-01T00:00:00.000Z", point: { x: 1 }, list: [null] });
  },

  async "what is stored is the value at the time of the call"({ storage: { notes } }) {
    const value = { list: [1] };
    const written = notes.put("a", value);
    value.list.push(2);
    await written;
    (await notes.get("a")).list.push(3);
    equal(await notes.get("a"), { list: [1] });
  },

  async "a document of a megabyte makes the trip"({ storage: { notes } }) {
    const text = "é".repeat(500_000);
    await notes.put("a", text);
    equal((await notes.get("a")) === text, true);
  },

  async "batches give a Map in the order asked, and count what they remove"({ storage: { notes } }) {
    const batch = [["a", 1], ["__proto__", null], ["b", 2], ["a", 3]].map(([id, data]) => ({ id, data }));
    equal(await notes.putMany(batch), undefined);
    equal(await notes.getMany(["b", "absent", "__proto__", "a"]), new Map([["b", 2], ["__proto__", null], ["a", 3]]));
    equal(await notes.deleteMany(["a", "a", "absent", "b"]), 2);
    equal([await notes.putMany([]), await notes.getMany([]), await notes.deleteMany([])], [undefined, new Map(), 0]);
  },

  async "a revision is good for one write"({ storage: { items } }) {
    equal(await items.getVersioned("a"), null);
    const { applied, revision } = await items.compareAndSet("a", null, { n: 1 });
    equal([applied, await items.getVersioned("a")], [true, { value: { n: 1 }, revision }]);
    equal(await items.compareAndSet("a", null, { n: 2 }), { applied: false });
    const next = await items.compareAndSet("a", revision, { n: 3 });
    equal(await items.compareAndDelete("a", revision), { applied: false });
    equal([await items.compareAndDelete("a", next.revision), await items.get("a")], [{ applied: true }, null]);
  },

  async "updateIf applies a change only under its guard"({ storage: { items } }) {
    const change = { where: { state: "new" }, set: { state: "seen", skipped: undefined }, delta: { n: { inc: 2 } } };
    equal(await items.updateIf("a", change), { applied: false });
    await items.put("a", { zz: 0, state: "new" });
    equal(await items.updateIf("a", change), { applied: true, data: { zz: 0, state: "seen", n: 2 } });
    equal(await items.updateIf("a", change), { applied: false });
  },

  async "of calls made together, as many apply as there is stock"({ storage: { items } }) {
    await items.put("a", { n: 5 });
    const take = () => items.updateIf("a", { where: { n: { gte: 1 } }, delta: { n: { dec: 1 } } });
    const results = await Promise.all(Array.from({ length: 20 }, take));
    const left = results.filter(({ applied }) => applied).map(({ data }) => data.n);
    equal([left.toSorted(), await items.get("a")], [[0, 1, 2, 3, 4], { n: 0 }]);
  },

  async "methods work apart from their object"({ storage, kv }) {
    const [{ put, get }, { set, list }] = [storage.notes, kv];
    await Promise.all([put("a", 1), set("k", 2)]);
    equal([await get("a"), await list()], [1, [{ key: "k", value: 2 }]]);
  },
};
