/** A plugin's `ctx` that outlives its tables. It knows no call by its signature, so it passes on those of later releases. */

import type { PluginContext } from "../../types.js";
import { codeOf } from "../refusals.js";

/** The members that the store serves. The others are EmDash's. */
export type Handle = Omit<PluginContext, "plugin" | "log" | "settings">;

const EMDASH_MEMBERS = new Set(["plugin", "log", "settings", "report"]);
/** Any other call counts as a write. */
const READS = new Set(
  "get getMany getVersioned describe exists query iterate count list aggregate explain search changes watch dead stats".split(" "),
);

/** A restore or a purge has dropped the tables that the call was for, so it did nothing. */
const isStale = (error: unknown): boolean => codeOf(error) === "STORAGE_ACCESS_DENIED";

type Attempt<T> = (ctx: PluginContext) => T;

/** The same collection, which tells `onWrite` when a write has ended. */
export function noting<T extends object>(collection: T, onWrite: () => void): T {
  const methods = Object.entries(collection).map(([name, call]) => [
    name,
    READS.has(name) ? call : (...args: unknown[]) => call(...args).finally(onWrite),
  ]);
  return Object.fromEntries(methods);
}

/** `load` gives the plugin's present `ctx`. `onWrite` is told when a write has ended, however it did. */
export async function handle(load: () => Promise<PluginContext>, onWrite: () => void): Promise<Handle> {
  let current = await load();
  let reloading: Promise<unknown> | undefined;

  async function again<T>(error: unknown, used: PluginContext, attempt: Attempt<T>): Promise<T> {
    if (!isStale(error)) throw error;
    if (used === current) {
      await (reloading ??= load()
        .then((ctx) => (current = ctx))
        .finally(() => (reloading = undefined)));
    }
    return attempt(current);
  }

  /** It starts over only if it has given nothing yet. */
  async function* stream(items: AsyncIterable<unknown>, used: PluginContext, attempt: Attempt<any>): AsyncIterable<unknown> {
    let hasBegun = false;
    try {
      for await (const item of items) {
        hasBegun = true;
        yield item;
      }
    } catch (error) {
      if (hasBegun) throw error;
      yield* await again(error, used, attempt);
    }
  }

  function method(path: string[]): (...args: unknown[]) => unknown {
    const writes = !READS.has(path.at(-1) ?? "");
    return (...args) => {
      const attempt: Attempt<any> = (ctx) => path.reduce((owner: any, name) => owner[name], ctx)(...args);
      const used = current;
      const result = attempt(used);
      if (result?.[Symbol.asyncIterator]) return stream(result, used, attempt);
      if (!(result instanceof Promise)) return result;
      const answer = result.catch((error) => again(error, used, attempt));
      return writes ? answer.finally(onWrite) : answer;
    };
  }

  /** Only declared collections are `storage`'s own members, so any other is `undefined`, as in EmDash. */
  function mirror(value: unknown, path: string[]): unknown {
    if (typeof value === "function") return method(path);
    if (typeof value !== "object" || value === null) return value;
    const members = Object.entries(value).filter(([name]) => path.length > 0 || !EMDASH_MEMBERS.has(name));
    return Object.fromEntries(members.map(([name, member]) => [name, mirror(member, [...path, name])]));
  }
  return mirror(current, []) as Handle;
}
