import { all, equal } from "./assert.mjs";

const ids = (items) => items.map(({ id }) => Number(id));

/** Documents `0`, `1` and so on, where `n` counts up and `kind` is even or odd. */
function stock(items, length) {
  return items.putMany(Array.from({ length }, (_, n) => ({ id: `${n}`, data: { n, kind: n % 2 ? "odd" : "even" } })));
}

export default {
  async "each kind of filter selects and counts the same documents"({ storage: { items } }) {
    await stock(items, 4);
    await items.put("4", { n: "1" });
    for (const [where, expected] of [
      [undefined, [0, 1, 2, 3, 4]],
      [{ n: 1 }, [1]],
      [{ n: "1" }, [4]],
      [{ kind: null }, [4]],
      [{ n: { gt: 0, lte: 2 } }, [1, 2]],
      [{ n: { gte: 2, lt: undefined } }, [2, 3]],
      [{ n: { in: [3, "1", null] } }, [3, 4]],
      [{ n: { in: [] } }, []],
      [{ kind: { startsWith: "o" }, n: { gt: 1 } }, [3]],
      [Object.assign(Object.create(null), { n: 2 }), [2]],
    ]) {
      equal([ids((await items.query({ where })).items), await items.count(where)], [expected, expected.length]);
    }
  },

  async "orderBy counts in the order written"({ storage: { items } }) {
    await stock(items, 4);
    equal(ids((await items.query({ orderBy: { kind: "asc", n: "desc" } })).items), [2, 0, 3, 1]);
    equal(ids((await items.query({ orderBy: { n: "desc", kind: "asc" } })).items), [3, 2, 1, 0]);
  },

  async "only a page with more after it has a cursor"({ storage: { items } }) {
    await stock(items, 3);
    const first = await items.query({ limit: 2, cursor: null });
    equal([ids(first.items), first.hasMore, typeof first.cursor], [[0, 1], true, "string"]);
    const last = await items.query({ limit: 2, cursor: first.cursor });
    equal(last, { items: [{ id: "2", data: { n: 2, kind: "even" } }], hasMore: false });
  },

  async "a page has 50 documents by default, and iterate gives them all"({ storage: { items } }) {
    await stock(items, 230);
    equal((await items.query()).items.length, 50);
    equal(ids(await all(items.iterate())), [...Array(230).keys()]);
    const options = Object.freeze({ where: { kind: "odd", n: { lt: 10 } }, orderBy: { n: "desc" }, limit: 2 });
    equal(ids(await all(items.iterate(options))), [9, 7, 5, 3, 1]);
  },

  async "iterate skips nothing when its documents are deleted on the way"({ storage: { items } }) {
    await stock(items, 7);
    for await (const { id } of items.iterate({ limit: 2 })) await items.delete(id);
    equal(await items.count(), 0);
  },

  async "explain names the index that serves a query, or one that would"({ storage: { items } }) {
    const served = await items.explain({ where: { kind: "odd" }, orderBy: { n: "desc" } });
    equal(served, { index: ["kind", "n"], scans: false, sorts: false, suggestion: null });
    const { sorts, suggestion } = await items.explain({ where: { kind: "odd" }, orderBy: { sku: "asc" } });
    equal([sorts, suggestion], [true, ["kind", "sku"]]);
  },
};
