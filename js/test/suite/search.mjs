// Text search.

import { INVALID, equal, rejects } from "./assert.mjs";

const BODIES = {
  a: "The delivery came late, and the second delivery never came",
  b: "Do you deliver to the café?",
  c: "A late question about bread",
  d: "Доставка 面包",
};

const fill = (posts) => posts.putMany(Object.entries(BODIES).map(([id, body], n) => ({ id, data: { n, body } })));
const ids = ({ items }) => items.map(({ id }) => id).join("");

export default {
  async "a search finds words, whatever their case, accents and endings"({ storage: { posts } }) {
    await fill(posts);
    for (const [text, options, wanted] of [
      ["CAFE", undefined, "b"],
      ["deliveries", undefined, "a"],
      ["late", {}, "ca"],
      ["late bread", { match: undefined, where: undefined }, "c"],
      ["late bread", { match: "any" }, "ca"],
      ["late bre", { prefix: false }, ""],
      ["late bre", { prefix: true }, "c"],
      ["late", { where: { $or: [{ n: 0 }, { n: 1 }] } }, "a"],
      ['"late" AND *', undefined, "a"],
      ["доставка 面包", undefined, "d"],
      [" * ", undefined, ""],
    ]) {
      equal([text, ids(await posts.search(text, options))], [text, wanted]);
    }
  },

  async "a search gives documents with their scores, a page at a time"({ storage: { posts } }) {
    await fill(posts);
    const first = await posts.search("late", { limit: 1 });
    const second = await posts.search("late", { limit: 1, cursor: first.cursor });
    const [best, next] = [first.items[0], second.items[0]];
    equal([first.hasMore, second.hasMore, best.data, next.id], [true, false, { n: 2, body: BODIES.c }, "a"]);
    equal([best.score > next.score, next.score > 0], [true, true]);
    await rejects(posts.query({ cursor: first.cursor }), { name: "InvalidCursorError" });
  },

  async "a search sees the writes before it, and none after it"({ storage: { posts } }) {
    const calls = [posts.put("a", { body: "rye" }), posts.search("rye"), posts.updateWhere({ where: {}, set: { body: "oat" } }), posts.search("rye")];
    const [, before, changed, after] = await Promise.all(calls);
    equal([ids(before), changed, ids(after)], ["a", 1, ""]);
  },

  async "a malformed search is refused, and so is one of a collection that has none"({ storage: { posts, notes } }) {
    for (const text of [undefined, null, 1, new Date(0)]) await rejects(posts.search(text), INVALID);
    for (const options of [null, { text: "b" }, { collection: "notes" }, { id: "a" }, { prefix: "a" }, { match: "some" }, { orderBy: { n: "asc" } }]) {
      await rejects(posts.search("a", options), INVALID);
    }
    await rejects(notes.search("a"), { name: "StorageQueryError", code: "STORAGE_FIELD_NOT_INDEXED" });
  },
};
