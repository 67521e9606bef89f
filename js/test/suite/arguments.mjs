// An argument is honoured or refused, never ignored.

import { INVALID, all, equal, rejects } from "./assert.mjs";

/** Calls each method of `object` with its arguments and one more. A method that is not in `calls` fails the case. */
export async function refuseExtras(object, calls) {
  equal(Object.keys(calls).toSorted(), Object.keys(object).toSorted());
  for (const [name, args] of Object.entries(calls)) {
    for (const extra of name === "close" ? [{ force: true }] : [{ ttlMs: 10 }, "json", true, ["tag"]]) {
      const result = object[name](...args, extra);
      await rejects(Symbol.asyncIterator in result ? all(result) : result, { ...INVALID, message: /takes no such argument/ });
    }
  }
}

const KEYED = {
  get: ["a"],
  getVersioned: ["a"],
  describe: ["a"],
  expire: ["a", 1],
  delete: ["a"],
  compareAndSet: ["b", null, 2, {}],
  compareAndDelete: ["a", "1"],
};

export default {
  async "every method refuses an extra argument, and changes nothing"({ storage: { notes }, queues, kv, settings, atomic }) {
    await Promise.all([notes.put("a", { n: 1 }), kv.set("a", 1)]);
    const change = { set: { n: 2 } };
    await refuseExtras(notes, {
      ...KEYED,
      ...Object.fromEntries(["query", "iterate", "explain", "count", "aggregate", "deleteWhere", "changes", "watch"].map((name) => [name, [{}]])),
      exists: ["a"],
      put: ["a", 2, undefined],
      getMany: [["a"]],
      putMany: [[{ id: "a", data: 2 }]],
      deleteMany: [["a"]],
      updateIf: ["a", { where: {}, ...change }],
      updateWhere: [{ where: {}, ...change }],
      search: ["a", {}],
      upsert: ["a", change],
    });
    await refuseExtras(queues.jobs, {
      ...Object.fromEntries(["sendMany", "ackMany", "requeue"].map((name) => [name, [[]]])),
      send: [1, {}],
      receive: [{}],
      ack: ["a"],
      retry: ["a", {}],
      extend: ["a", 1],
      dead: [{}],
      stats: [],
      consume: [() => {}, {}],
    });
    for (const store of [kv, settings]) await refuseExtras(store, { ...KEYED, set: ["a", 2, {}], list: ["", {}] });
    await refuseExtras({ atomic }, { atomic: [[{ method: "kv.delete", params: { key: "a" } }]] });
    equal([await all(notes.iterate()), await kv.list()], [[{ id: "a", data: { n: 1 } }], [{ key: "a", value: 1 }]]);
  },

  async "a method may be a loop's callback, or be given what asks for nothing"({ storage: { notes } }) {
    const ids = ["a", "b", "c"];
    await notes.putMany(ids.map((id) => ({ id, data: id })));
    equal([await Promise.all(ids.map(notes.get)), await Promise.all(Array.from(ids, notes.get))], [ids, ids]);
    for (const nothing of [undefined, null, {}, { signal: undefined }]) equal(await notes.get("a", nothing), "a");
    ["a"].forEach(notes.delete);
    new Set(["b"]).forEach(notes.delete);
    new Map([["first", "c"]]).forEach(notes.delete);
    equal(await notes.count(), 0);
  },
};
