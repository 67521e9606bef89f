// Nested fields, arrays, case, negation and `$or`.

import { INVALID, all, equal, rejects } from "./assert.mjs";

const POSTS = {
  a: { status: "open", n: 1, author: { email: "Ann@Example.com", age: 30 }, tags: ["tea", "rye", "tea"], lines: [{ sku: "x" }] },
  b: { status: "spam", n: 2, author: { email: "bob@example.com", age: 20 }, tags: ["tea"], lines: [{ sku: "y" }, { sku: "x" }] },
  c: { status: null, n: 3, author: "nobody", tags: "tea" },
  d: { n: 4, author: { email: "ANN@example.com", age: 12 }, tags: [] },
};

const fill = (posts) => posts.putMany(Object.entries(POSTS).map(([id, data]) => ({ id, data })));
const ids = (items) => items.map(({ id }) => id).join("");
const step = (method, params) => ({ method: `storage.${method}`, params: { collection: "posts", ...params } });

export default {
  async "a filter reaches the whole document, in every call that takes one"({ storage: { posts } }) {
    await fill(posts);
    for (const [where, wanted] of [
      [{ "author.age": { gte: 20 } }, "ab"],
      [{ "author.age": null }, "c"],
      [{ "lower(author.email)": "ann@EXAMPLE.com" }, "ad"],
      [{ "tags[]": "tea" }, "ab"],
      [{ "tags[]": { in: ["tea", "rye"] } }, "ab"],
      [{ "lines[].sku": "y" }, "b"],
      [{ status: { ne: "spam" } }, "acd"],
      [{ status: { ne: null } }, "ab"],
      [{ status: { notIn: ["spam", null] } }, "a"],
      [{ n: { gt: 1, lt: undefined, ne: 3 } }, "bd"],
      [{ $or: [{ status: "open" }, { "tags[]": "tea" }, { n: 4 }] }, "abd"],
      [{ n: { gt: 1 }, $or: [{ "tags[]": "tea" }, { status: null }] }, "bcd"],
      [{ $or: [] }, ""],
    ]) {
      const options = { where, orderBy: { n: "asc" } };
      const [page, walked] = [await posts.query(options), await all(posts.iterate({ ...options, limit: 1 }))];
      const counts = [await posts.count(where), (await posts.aggregate({ where }))[0].count];
      equal([where, ids(page.items), ids(walked), counts], [where, wanted, wanted, [wanted.length, wanted.length]]);
    }
  },

  async "a term orders, groups, measures and guards"({ storage: { posts } }) {
    await fill(posts);
    equal(ids((await posts.query({ orderBy: { "author.age": "asc" } })).items), "dbac");
    equal(await posts.aggregate({ where: { n: { ne: 3 } }, groupBy: ["lower(author.email)"], sum: ["author.age"] }), [
      { key: { "lower(author.email)": "ann@example.com" }, count: 2, sum: { "author.age": 42 } },
      { key: { "lower(author.email)": "bob@example.com" }, count: 1, sum: { "author.age": 20 } },
    ]);
    const guarded = async (id) => (await posts.updateIf(id, { where: { $or: [{ "tags[]": "rye" }, { "not.indexed": 1 }] }, set: { n: 0 } })).applied;
    equal([await guarded("a"), await guarded("b")], [true, false]);
    await rejects(posts.query({ orderBy: { "tags[]": "asc" } }), INVALID);
    await rejects(posts.count({ "tags[]": { ne: "tea" } }), INVALID);
    await rejects(posts.count({ "author.email": "a" }), { code: "STORAGE_FIELD_NOT_INDEXED", field: "author.email" });
  },

  async "explain shows each branch of an $or"({ storage: { posts } }) {
    const { branches } = await posts.explain({ where: { $or: [{ status: "open" }, { "tags[]": "tea" }] } });
    equal(branches.map(({ index }) => index[0]), ["status", "tags[]"]);
  },

  async "updateWhere changes every match or none"({ storage: { posts } }) {
    await fill(posts);
    equal(await posts.updateWhere({ where: { "tags[]": "tea" }, set: { status: "seen" }, delta: { n: { inc: 10 } }, unset: ["tags"] }), 2);
    equal([await posts.count({ status: "seen", n: { gt: 10 } }), await posts.count({ "tags[]": "tea" })], [2, 0]);
    for (const args of [undefined, { set: { n: 0 } }, { where: undefined, set: { n: 0 } }, { where: {}, id: "a", set: { n: 0 } }]) {
      await rejects(posts.updateWhere(args), INVALID);
    }
    equal(await posts.count({ n: 0 }), 0);
  },

  async "deleteWhere and updateWhere are steps"({ storage: { posts }, atomic }) {
    await fill(posts);
    const steps = [step("deleteWhere", { where: { status: "spam" } }), step("updateWhere", { where: { status: { ne: "open" } }, set: { n: 0 } })];
    equal(await atomic([...steps, step("check", { id: "a", expectedRevision: null })]), { applied: false, failedAt: 2 });
    equal(await atomic(steps), { applied: true, results: [1, 2] });
    await rejects(atomic([step("deleteWhere", { where: { $or: [{ n: undefined }] } })]), INVALID);
    equal(await posts.count(), 3);
  },
};
