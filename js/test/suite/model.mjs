// Seeded random calls, none awaited, beside maps that apply them one at a time.
//
// A call is `(random) => [the real call's promise, the model's result]`.

import { all, equal } from "./assert.mjs";

const SEEDS = [1, 2, 3];
const CALLS = 120;

function generator(seed) {
  let [state, written] = [seed, seed * 1000];
  const below = (count) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * count);
  const pick = (choices) => choices[below(choices.length)];
  const key = () => pick(["a", "b", "c", "d"]);
  return { below, pick, key, keys: () => [key(), key(), key()], fresh: () => ++written };
}

export async function agreesWithModel(calls) {
  for (const seed of SEEDS) {
    const [random, made] = [generator(seed), []];
    while (made.length < CALLS) {
      const [name, call] = random.pick(Object.entries(calls));
      const [promise, wanted] = call(random);
      made.push({ name, wanted, got: promise.catch(String) });
      // So that calls also arrive while earlier ones are part of the way through, or all done.
      if (random.below(12) === 0) await random.pick(made.slice(-4)).got;
    }
    for (const [at, { name, wanted, got }] of made.entries()) {
      equal({ seed, at, name, result: await got }, { seed, at, name, result: wanted });
    }
  }
}

const sorted = (map) => Array.from(map).toSorted(([a], [b]) => (a < b ? -1 : 1));
const found = (map, keys) => new Map(keys.filter((key) => map.has(key)).map((key) => [key, map.get(key)]));
const listed = (map) => sorted(map).map(([key, value]) => ({ key, value }));
const byId = (items) => sorted(items.map(({ id, data }) => [id, data]));

/** The calls that collections, `kv`, providers and namespaces have in common. */
function keyed(name, map, { get, set, remove }, value, deleteTells) {
  return {
    [`${name}.get`](random) {
      const key = random.key();
      return [get(key), map.get(key) ?? null];
    },
    [`${name}.set`](random) {
      const [key, next] = [random.key(), value(random.fresh())];
      return [set(key, next), void map.set(key, next)];
    },
    [`${name}.delete`](random) {
      const key = random.key();
      const existed = map.delete(key);
      return [remove(key), deleteTells ? existed : undefined];
    },
  };
}

const basics = (store) => ({ get: store.get, set: store.set ?? store.put, remove: store.delete });
const full = (call) => (key, ...rest) => call(`settings:${key}`, ...rest);

function document(n) {
  return { n, kind: n % 2 };
}

export function pluginCalls({ storage: { items }, kv, settings, atomic }) {
  const [documents, values] = [new Map(), new Map()];
  const removeAll = (ids) => ids.filter((id) => documents.delete(id)).length;
  const ofKind = (kind) => [...documents.keys()].filter((id) => documents.get(id).kind === kind);
  return {
    ...keyed("items", documents, basics(items), document, true),
    ...keyed("settings", values, basics(settings), Number, true),
    ...keyed("kv", values, { get: full(kv.get), set: full(kv.set), remove: full(kv.delete) }, Number, true),
    list: () => [settings.list(), listed(values)],
    count: () => [items.count(), documents.size],
    query: () => [items.query().then((page) => byId(page.items)), sorted(documents)],
    iterate: () => [all(items.iterate()).then(byId), sorted(documents)],
    getMany(random) {
      const ids = random.keys();
      return [items.getMany(ids), found(documents, ids)];
    },
    putMany(random) {
      const batch = random.keys().map((id) => ({ id, data: document(random.fresh()) }));
      for (const { id, data } of batch) documents.set(id, data);
      return [items.putMany(batch), undefined];
    },
    deleteMany(random) {
      const ids = random.keys().slice(1);
      return [items.deleteMany(ids), removeAll(ids)];
    },
    deleteWhere(random) {
      const kind = random.below(2);
      return [items.deleteWhere({ kind }), removeAll(ofKind(kind))];
    },
    updateWhere(random) {
      const kind = random.below(2);
      for (const id of ofKind(kind)) documents.set(id, document(documents.get(id).n + 2));
      return [items.updateWhere({ where: { kind }, delta: { n: { inc: 2 } } }), ofKind(kind).length];
    },
    expire(random) {
      const id = random.key();
      return [items.expire(id, null), documents.has(id)];
    },
    "atomic with a filter"(random) {
      const [id, data, kind] = [random.key(), document(random.fresh()), random.below(2)];
      const steps = [
        { method: "storage.put", params: { collection: "items", id, data } },
        { method: "storage.deleteWhere", params: { collection: "items", where: { kind } } },
      ];
      documents.set(id, data);
      return [atomic(steps).then(({ results }) => results[1]), removeAll(ofKind(kind))];
    },
    updateIf(random) {
      const id = random.key();
      const data = documents.has(id) && document(documents.get(id).n + 2);
      if (data) documents.set(id, data);
      return [items.updateIf(id, { where: {}, delta: { n: { inc: 2 } } }), data ? { applied: true, data } : { applied: false }];
    },
    atomic(random) {
      const [[id, key, absent], n] = [random.keys(), random.fresh()];
      const steps = [
        { method: "kv.check", params: { key: `settings:${absent}`, expectedRevision: null } },
        { method: "storage.put", params: { collection: "items", id, data: document(n) } },
        { method: "kv.set", params: { key: `settings:${key}`, value: n } },
      ];
      const applies = !values.has(absent);
      if (applies) {
        documents.set(id, document(n));
        values.set(key, n);
      }
      return [atomic(steps).then(({ applied }) => applied), applies];
    },
  };
}

/** The same keys, as text through the provider and as numbers through its namespace "n". */
export function hostCalls(provider, numbers) {
  const values = new Map();
  const raw = {
    get: (key) => provider.get(`n:${key}`).then(JSON.parse),
    set: (key, value) => provider.set(`n:${key}`, `${value}`),
    remove: (key) => provider.delete(`n:${key}`),
  };
  return {
    ...keyed("provider", values, raw, Number, false),
    ...keyed("namespace", values, basics(numbers), Number, false),
    list: () => [numbers.list(), sorted(values).map(([key]) => key)],
    entries: () => [numbers.entries(), listed(values)],
    clear: () => [provider.clear(), values.clear()],
    getMany(random) {
      const keys = random.keys();
      return [numbers.getMany(keys), found(values, keys)];
    },
  };
}
