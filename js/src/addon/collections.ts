/** The host's own handles on plugins' collections. They follow the catalog, where a plugin's `ctx` keeps its manifest. */

import { type Call, type Reply, type Send, calls } from "../context/calls.js";
import * as check from "../context/checks.js";
import { collection } from "../context/collection.js";
import { invalid } from "../context/failures.js";
import { quoted } from "../context/json.js";
import type { Order } from "../context/order.js";
import type { ErrorCode } from "../errors.js";
import type { FullCollection } from "../full.js";
import { type NativeStore, settled } from "./native.js";
import { sender } from "./traffic.js";

/** The call did nothing, and may work by a newer declaration. */
const STALE: (ErrorCode | undefined)[] = ["STORAGE_FIELD_NOT_INDEXED", "STORAGE_ACCESS_DENIED"];

/** The parts of `PLUGIN/COLLECTION`. A plugin's id may hold a slash too. */
export function splitPath(path: unknown): [plugin: string, name: string] {
  const text = check.text(path, "a collection's path");
  const at = text.lastIndexOf("/");
  if (at < 0) throw invalid(`${quoted(text)} names no collection; write it as PLUGIN/COLLECTION`);
  return [text.slice(0, at), text.slice(at + 1)];
}

function notInstalled(id: string): Reply {
  const data = { name: "StorageAccessError", code: "STORAGE_ACCESS_DENIED", retryable: false, suggestion: "load the plugin first" } as const;
  return { jsonrpc: "2.0", error: { message: `the plugin ${quoted(id)} is not installed`, data } };
}

export class HostCollections {
  readonly #native: NativeStore;
  readonly #order: Order;
  /** By plugin: its bridge, with the declaration and the additions of when it was bound. */
  readonly #bound = new Map<string, Promise<Send>>();
  /** Settles once the changes that have been asked for so far have ended. */
  #changes: Promise<unknown> = Promise.resolve();

  constructor(native: NativeStore, order: Order) {
    this.#native = native;
    this.#order = order;
  }

  /** Makes a change to the catalog in the turn that `inTurn` gives it. */
  async changing<T>(inTurn: (work: () => Promise<T>) => T | Promise<T>, change: () => Promise<T>): Promise<T> {
    const changed = inTurn(() => settled(change()).finally(() => this.#bound.clear()));
    this.#changes = Promise.allSettled([this.#changes, changed]).then(() => {});
    return changed;
  }

  handle(path: unknown): FullCollection {
    const [id, name] = splitPath(path);
    const send: Send = (...request) => {
      // Only the changes before the call: a later one may be waiting for it.
      const earlier = this.#changes;
      return this.#order.of(id, (...ordered) => this.#send(id, earlier, ordered))(...request);
    };
    return collection(calls(send, this.#order.lifetime), name);
  }

  async #send(id: string, earlier: Promise<unknown>, request: [string, boolean, Call]): Promise<Reply> {
    // A search that another process has replaced does not fail. It would go on answering by the old fields.
    if (request[2].method === "storage.search") this.#bound.delete(id);
    const used = this.#bind(id);
    const reply = await (await used)(...request);
    if (!STALE.includes(reply.error?.data.code)) return reply;
    await earlier;
    this.#forget(id, used);
    return (await this.#bind(id))(...request);
  }

  #bind(id: string): Promise<Send> {
    const known = this.#bound.get(id);
    if (known) return known;
    const binding = settled(this.#native.extendedPlugin(id)).then((bridge): Send => {
      if (bridge) return sender(bridge);
      this.#forget(id, binding);
      return () => notInstalled(id);
    });
    binding.catch(() => this.#forget(id, binding));
    this.#bound.set(id, binding);
    return binding;
  }

  /** Leaves a newer binding alone, so that calls which fail together share it. */
  #forget(id: string, binding: Promise<Send>): void {
    if (this.#bound.get(id) === binding) this.#bound.delete(id);
  }
}
