/** `ctx.storage.NAME`. Every method is async, so that a refused argument is a rejection. */

import type { FullCollection } from "../full.js";
import type { PaginatedResult } from "../types.js";
import { exact, refuseExtra } from "./arguments.js";
import { type Calls, waiting } from "./calls.js";
import * as check from "./checks.js";
import { PAGE_ITEMS } from "./limits.js";
import { watch } from "./watch.js";

interface Item {
  id: string;
  data: unknown;
}

const checkId = (id: unknown): string => check.text(id, "an id");
const checkIds = (ids: unknown): string[] => check.list(ids, "the ids", checkId);

/** Gives a copy, as the caller may give the item another id while the call is in flight. */
function checkItem(given: unknown): unknown {
  const item: Partial<Item> & { toJSON?: () => unknown } = Object(given);
  const id = checkId(item.id);
  return typeof item.toJSON === "function" ? { id, toJSON: () => item.toJSON?.() } : { ...item };
}

/** The options of an iterator are read when it is made, and a refusal waits for the first item. */
function iterator<T>(name: string, args: unknown[], make: () => AsyncIterableIterator<T>): AsyncIterableIterator<T> {
  try {
    refuseExtra(name, 1, args);
    return make();
  } catch (error) {
    return (async function* () {
      yield await Promise.reject<T>(error);
    })();
  }
}

export function collection(calls: Calls, name: string): FullCollection {
  const read = <T>(method: string, params: check.Params): Promise<T> =>
    calls.read(`storage.${method}`, { collection: name, ...params });
  const write = <T>(method: string, params: check.Params): Promise<T> =>
    calls.write(`storage.${method}`, { collection: name, ...params });

  const methods = exact<Omit<FullCollection, "putMany" | "iterate" | "watch">>({
    get: async (id) => read("get", { id: checkId(id) }),
    exists: async (id) => read("exists", { id: checkId(id) }),
    getVersioned: async (id) => read("getVersioned", { id: checkId(id) }),
    describe: async (id) => read("describe", { id: checkId(id) }),
    expire: async (id, ttlMs) => write("expire", { id: checkId(id), ...check.options({ ttlMs }) }),
    put: async (id, data, options) => void (await write("put", { id: checkId(id), data, ...check.options(options) })),
    delete: async (id) => write("delete", { id: checkId(id) }),
    compareAndSet: async (id, revision, data, options) =>
      write("compareAndSet", {
        id: checkId(id),
        expectedRevision: check.revision(revision),
        data,
        ...check.options(options),
      }),
    compareAndDelete: async (id, revision) =>
      write("compareAndDelete", { id: checkId(id), expectedRevision: check.revision(revision) }),
    updateIf: async (id, args) => write("updateIf", { id: checkId(id), ...check.options(args) }),
    upsert: async (id, args) => write("upsert", { id: checkId(id), ...check.options(args) }),
    updateWhere: async (args) => write("updateWhere", check.options(args)),
    deleteWhere: async (where) => write("deleteWhere", check.options({ where })),
    aggregate: async (options) => read("aggregate", check.options(options)),
    deleteMany: async (ids) => write("deleteMany", { ids: checkIds(ids) }),
    query: async (options) => read("query", check.options(options)),
    explain: async (options) => read("explain", check.options(options)),
    count: async (where) => read("count", check.options({ where })),
    search: async (text, options) =>
      read("search", { text: check.text(text, "the text of a search"), ...check.options(options, ["collection", "text"]) }),
    async changes(options) {
      const params: check.Params = { collection: name, ...check.options(options) };
      // Later calls do not wait for a long poll, so "now" is settled by a call that they do wait for.
      if (params["after"] === "now" && waiting(params)) {
        params["after"] = (await calls.read<{ cursor: string }>("storage.changes", { ...params, waitMs: 0 })).cursor;
      }
      return calls.read("storage.changes", params, waiting(params));
    },
    async getMany(ids) {
      const found = await read<Item[]>("getMany", { ids: checkIds(ids) });
      return new Map(found.map(({ id, data }) => [id, data]));
    },
  });

  async function* pages(params: check.Params): AsyncIterableIterator<Item> {
    params["limit"] ??= PAGE_ITEMS;
    do {
      const page = await read<PaginatedResult<Item>>("query", params);
      yield* page.items;
      params["cursor"] = page.cursor;
    } while (params["cursor"]);
  }

  return Object.freeze<FullCollection>({
    ...methods,

    async putMany(items, ...rest: unknown[]) {
      check.nothingMore(rest, "putMany, whose items each have their own ttlMs,");
      await write("putMany", { items: check.list(items, "the items", checkItem) });
    },

    iterate: (...args) => iterator("iterate", args, () => pages(check.options(args[0]))),
    watch: (...args) => iterator("watch", args, () => watch(calls, name, args[0])),
  });
}
