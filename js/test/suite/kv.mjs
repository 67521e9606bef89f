import { INVALID, equal, rejects } from "./assert.mjs";

const keys = (entries) => entries.map(({ key }) => key);

export default {
  async "a value is set, read and deleted"({ kv, settings }) {
    for (const store of [kv, settings]) {
      equal([await store.get("a"), await store.set("a", { b: [1] }), await store.get("a")], [null, undefined, { b: [1] }]);
      equal([await store.delete("a"), await store.delete("a")], [true, false]);
    }
  },

  async "a revision is good for one write"({ kv, settings }) {
    for (const store of [kv, settings]) {
      const { revision } = await store.compareAndSet("a", null, 1);
      equal(await store.getVersioned("a"), { value: 1, revision });
      const next = await store.compareAndSet("a", revision, 2);
      equal(await store.compareAndSet("a", revision, 3), { applied: false });
      equal(await store.compareAndDelete("a", next.revision), { applied: true });
    }
  },

  async "list takes its prefix literally, and pages in key order"({ kv }) {
    for (const key of ["a_é", "aXb", "A_b", "a_B", "a_a"]) await kv.set(key, key);
    equal(keys(await kv.list("a_")), ["a_B", "a_a", "a_é"]);
    equal(await kv.list("a_", { after: "a_B", limit: 1 }), [{ key: "a_a", value: "a_a" }]);
  },

  async "settings are the keys under settings:, named without it"({ kv, settings }) {
    await Promise.all([settings.set("a", 1), kv.set("settings:b", 2), kv.set("state:c", 3)]);
    equal([await kv.get("settings:a"), await settings.get("b"), await settings.get("state:c")], [1, 2, null]);
    equal([keys(await settings.list()), keys(await settings.list("", { after: "a" }))], [["a", "b"], ["b"]]);
    await rejects(settings.set("", 1), INVALID);
  },
};
