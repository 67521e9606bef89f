/** Which calls through one store, or one connection, must take effect in the order made. */

import { type Call, type Send, inTurn } from "./calls.js";
import type { Params } from "./checks.js";
import type { Claims, Lanes, Mode } from "./lanes.js";
import type { Lifetime } from "./lifetime.js";

type Join = Parameters<Claims>[0];
type Work<T> = () => T | Promise<T>;

/** The ids or keys that a call names, or nothing if it may touch any in its collection. */
function keysOf({ id, key, ids, keys, items }: Params): unknown[] | undefined {
  const one = id ?? key;
  if (one !== undefined) return [one];
  const many = ids ?? keys ?? (Array.isArray(items) ? items.map((item) => item.id) : undefined);
  return Array.isArray(many) ? many : undefined;
}

const namesKeys = ({ params = {} }: Partial<Call>): boolean => keysOf(params) !== undefined;

/** A call's first claim on a lane is the one that counts, so the steps that need a whole collection come first. */
function widestFirst(steps: Partial<Call>[]): Partial<Call>[] {
  return [...steps.filter((step) => !namesKeys(step)), ...steps.filter(namesKeys)];
}

/** The names of a collection's lanes. The key-value store and the provider each count as one collection. */
interface Names {
  collection: unknown;
  all: string;
  scan: string;
  keys: string;
}

/** Gives the way for one owner's calls to join the lanes of their collections. */
function joiner(owner: string): (join: Join, call: Partial<Call>, writes: boolean) => void {
  // Making the names and hashing them would be most of a call's cost, and a burst tends to be on one collection.
  let names: Names | undefined;

  return (join, { method, params = {} }, writes) => {
    const collection = params["collection"] ?? (`${method}`.startsWith("kv.") ? "$kv" : "$provider");
    if (names?.collection !== collection) {
      const name = `${owner} ${collection}`;
      names = { collection, all: `all ${name}`, scan: `scan ${name}`, keys: `key ${name} ` };
    }
    const keys = keysOf(params);
    join(names.all, writes && !keys ? "alone" : "shared");
    // Queries go together and so do writes of single keys, but the two take turns.
    if (writes && keys) join(names.scan, "writing");
    if (!writes && !keys) join(names.scan, "reading");
    for (const key of keys ?? []) join(names.keys + key, writes ? "alone" : "shared");
  };
}

/** The ids of messages that a call on a queue names. */
function messageIds({ id, ids, messages }: Params): unknown[] {
  const named = Array.isArray(messages) ? messages.map((message) => message.id) : [ids ?? id].flat();
  return named.filter((one) => typeof one === "string");
}

/**
 * On a queue, calls of one kind go together and the kinds take turns. A receipt does not tell its message's id, so the
 * calls that name ids are a kind of their own: a `send` must not overtake the `ack` that frees its id.
 */
function joinQueues(join: Join, owner: string, steps: Partial<Call>[], writes: boolean): void {
  const kinds = new Map<string, Mode>();
  for (const { method, params = {} } of steps) {
    const [name, ids] = [`${owner} ${params["queue"]}`, messageIds(params)];
    let kind: Mode = writes ? "writing" : "reading";
    if (method === "queue.receive") kind = "leasing";
    if (ids.length > 0) kind = "naming";
    kinds.set(name, (kinds.get(name) ?? kind) === kind ? kind : "alone");
    for (const key of [ids, params["receipts"] ?? params["receipt"] ?? []].flat()) join(`key ${name} ${key}`, "alone");
  }
  for (const [name, kind] of kinds) join(`queue ${name}`, kind);
}

const isOnQueue = ({ method }: Partial<Call>): boolean => typeof method === "string" && method.startsWith("queue.");

export class Order {
  readonly #lanes: Lanes;
  /** Every call is in the lane of the current era. A sweep waits in that lane, and starts a new one behind it. */
  #era = "era 0";
  #sweeps = 0;
  readonly lifetime: Lifetime | undefined;

  constructor(lanes: Lanes, lifetime?: Lifetime) {
    this.#lanes = lanes;
    this.lifetime = lifetime;
  }

  /** Keeps the calls of one plugin, or of the host, in order. All the contexts of an owner share its lanes. */
  of(owner: string, send: Send): Send {
    const [own, joinCollection] = [`owner ${owner}`, joiner(owner)];
    return (message, writes, call) => {
      const claims: Claims = (join) => {
        join(this.#era, "shared");
        join(own, "shared");
        const steps = call.method === "atomic" ? widestFirst(call.params["steps"] as Partial<Call>[]) : [call];
        // The bridge refuses a malformed step, but only once its turn has come.
        if (steps.some(isOnQueue)) joinQueues(join, owner, steps.filter(isOnQueue), writes);
        for (const step of steps) if (!isOnQueue(step)) joinCollection(join, step, writes);
      };
      return inTurn((work) => this.#lanes.run(claims, work), call, () => send(message, writes, call), this.lifetime);
    };
  }

  /** Loads or finds a plugin. A build of its indexes may be long, so only removals and additions wait for it. */
  opening<T>(work: Work<T>): T | Promise<T> {
    return this.#lanes.run((join) => {
      join(this.#era, "shared");
      join("catalog", "reading");
    }, work);
  }

  /** Replaces the host's additions, after the earlier changes of the catalog and before the later ones. */
  extending<T>(work: Work<T>): T | Promise<T> {
    return this.#lanes.run((join) => {
      join(this.#era, "shared");
      join("catalog", "alone");
    }, work);
  }

  /** Removes a plugin, after its earlier calls and before its later ones. */
  removing<T>(owner: string, work: Work<T>): T | Promise<T> {
    return this.#lanes.run((join) => {
      join(this.#era, "shared");
      join("catalog", "writing");
      join(`owner ${owner}`, "alone");
    }, work);
  }

  /** Comes after every earlier call, and lets later ones go on. */
  following<T>(work: Work<T>): T | Promise<T> {
    return this.#lanes.run((join) => {
      join(this.#era, "alone");
      this.#era = `era ${++this.#sweeps}`;
      join(this.#era, "shared");
    }, work);
  }

  /** Comes after every earlier call, and before later ones. */
  closing<T>(work: Work<T>): T | Promise<T> {
    return this.#lanes.run((join) => join(this.#era, "alone"), work);
  }
}
