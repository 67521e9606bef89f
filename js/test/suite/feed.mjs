// `changes` and `watch`.

import { INVALID, all, equal, rejects } from "./assert.mjs";

export default {
  async "the feed starts with the present documents, and goes on from a cursor"({ storage: { live } }) {
    await live.putMany([{ id: "a", data: 1 }, { id: "b", data: null }]);
    const first = await live.changes({ after: null, limit: 1 });
    const second = await live.changes({ after: first.cursor });
    equal([first.changes, first.hasMore, second.changes], [[{ id: "a", data: 1 }], true, [{ id: "b", data: null }]]);
    const [, third] = await Promise.all([live.delete("a"), live.changes({ after: second.cursor })]);
    equal([third.changes, third.hasMore], [[{ id: "a", deleted: true }], false]);
  },

  async "a long poll holds up no later write, and is woken by one"({ storage: { live } }) {
    const polled = live.changes({ after: (await live.changes({ after: "now" })).cursor, waitMs: 30_000 });
    await live.deleteWhere({});
    await live.put("a", 1);
    equal((await polled).changes, [{ id: "a", data: 1 }]);
  },

  async "a long poll from now gives a write that is made right after it"({ storage: { live } }) {
    const [{ changes }] = await Promise.all([live.changes({ after: "now", waitMs: 30_000 }), live.put("next", 1)]);
    equal(changes, [{ id: "next", data: 1 }]);
  },

  async "watch gives the pages since it was called, and an abort ends its wait"({ storage: { live } }) {
    const abort = new AbortController();
    await live.put("before", 0);
    const pages = live.watch({ after: "now", signal: abort.signal });
    await live.put("a", 1);
    const { changes, cursor } = (await pages.next()).value;
    equal(changes, [{ id: "a", data: 1 }]);
    equal((await Promise.all([pages.next(), live.put("b", 2)]))[0].value.changes, [{ id: "b", data: 2 }]);
    setTimeout(() => abort.abort(), 20);
    equal(await all(pages), []);

    const resumed = live.watch({ after: cursor });
    equal((await resumed.next()).value.changes, [{ id: "b", data: 2 }]);
    await resumed.return();
  },

  async "a failure that will not pass ends watch"({ storage: { live, notes } }) {
    await rejects(all(notes.watch({ after: "now" })), { code: "STORAGE_FIELD_NOT_INDEXED" });
    await rejects(all(live.watch({ after: "forged" })), { name: "InvalidCursorError" });
    for (const options of [{ waitMs: 1 }, { after: 1 }, { signal: {} }]) await rejects(all(live.watch(options)), INVALID);
  },
};
