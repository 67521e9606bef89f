/** EmDash's calls, taking all that EmDash takes. The calls that it does not have stay as the core has them. */

import { wellFormed } from "../../context/json.js";
import type { Handle } from "./handle.js";
import { document, expiry, isObject, isPossible, query, storedId, update, where } from "./values.js";

type Methods = Record<string, (...args: any[]) => Promise<any>>;

/** EmDash checks the key of a conditional call, and for the rest leaves it to the database to find nothing. */
const missing = (given: unknown): boolean => typeof given === "string" && given.includes("\0");
const text = (given: unknown): unknown => (typeof given === "string" ? wellFormed(given) : given);

/** What collections and key-value stores share. `name` gives the text of an id or a key. */
function keyed(core: any, name: (given: unknown) => unknown): Methods {
  return {
    get: async (id) => (isPossible(name(id)) ? core.get(name(id)) : null),
    delete: async (id) => isPossible(name(id)) && core.delete(name(id)),
    getVersioned: async (id) => (missing(id) ? null : core.getVersioned(text(id))),
    compareAndSet: async (id, revision, data, options) => core.compareAndSet(text(id), revision, document(data), expiry(options)),
    compareAndDelete: async (id, revision) => (missing(id) ? { applied: false } : core.compareAndDelete(text(id), revision)),
  };
}

function collection(core: any, isPostgres: boolean): Methods {
  const name = (id: unknown): unknown => storedId(id, isPostgres);
  const possible = (ids: Iterable<unknown>): string[] => Array.from(ids, name).filter(isPossible);
  const item = (given: any): unknown => ({ id: name(given.id), data: document(given.data), ...expiry(given) });
  return {
    ...core,
    ...keyed(core, name),
    put: async (id, data, options) => core.put(name(id), document(data), expiry(options)),
    exists: async (id) => isPossible(name(id)) && core.exists(name(id)),
    getMany: async (ids) => core.getMany(possible(ids)),
    putMany: async (items) => core.putMany(Array.from(items, item)),
    deleteMany: async (ids) => core.deleteMany(possible(ids)),
    query: async (options) => core.query(query(options)),
    count: async (filter) => core.count(where(filter || {})),
    updateIf: async (id, args) =>
      typeof id === "string" && !isPossible(id) ? { applied: false } : core.updateIf(typeof id === "string" ? name(id) : id, update(args)),
  };
}

function kv(core: any): Methods {
  return {
    ...core,
    ...keyed(core, (key) => wellFormed(key as string)),
    set: async (key, value, options) => core.set(wellFormed(key), document(value), expiry(options)),
    async list(given, options) {
      const prefix = wellFormed(given ?? "");
      return prefix === "" || isPossible(prefix) ? core.list(prefix, isObject(options) ? options : {}) : [];
    },
  };
}

export function lenient(core: Handle, isPostgres: boolean): Handle {
  const storage = Object.entries(core.storage).map(([name, calls]) => [name, collection(calls, isPostgres)]);
  return { ...core, storage: Object.fromEntries(storage), kv: kv(core.kv) as unknown as Handle["kv"] };
}
