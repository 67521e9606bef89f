/** All that the package gives a plugin. Each type extends one of `types.ts`, which is the least that a mock needs. */

import type { PluginQueues, QueueStep } from "./queues.js";
import type { DocumentOf, FieldsOf, Signal, StepOf, UnlessQueue } from "./shapes.js";
import type { Filter } from "./terms.js";
import type * as least from "./types.js";

export interface FullQueryOptions<F extends string = string> extends Omit<least.QueryOptions<F>, "where"> {
  where?: Filter<F> | undefined;
}

export interface FullAggregateOptions<F extends string = string> extends Omit<least.AggregateOptions<F>, "where"> {
  where?: Filter<F> | undefined;
}

/** A change to the documents that match. */
export interface UpdateArgs<T, F extends string = string> extends Omit<least.UpdateIfArgs<T>, "where"> {
  where: Filter<F>;
}

export interface SearchOptions<F extends string = string> extends Omit<FullQueryOptions<F>, "orderBy"> {
  /** Whether a document needs every word, as by default, or one. */
  match?: "all" | "any" | undefined;
  /** Whether the last word may be incomplete. */
  prefix?: boolean | undefined;
}

export interface Hit<T = unknown> {
  id: string;
  data: T;
  /** BM25, above zero. Only the scores of one search can be compared. */
  score: number;
}

/** What a store knows of a record, beside its value. Times are in milliseconds, as `Date.now()` is. */
export interface Description {
  revision: string;
  createdAt: number;
  updatedAt: number;
  expiresAt: number | null;
}

/** A document as it now is, or its absence. */
export type Change<T = unknown> = { id: string; data: T; deleted?: never } | { id: string; data?: never; deleted: true };

export interface ChangePage<T = unknown> {
  changes: Change<T>[];
  /** Where to go on after these changes, also in another process. */
  cursor: string;
  hasMore: boolean;
}

export interface ChangesOptions {
  /** A cursor, or `"now"`. Without it, the feed starts with every present document. */
  after?: string | null | undefined;
  /** 100 by default, and at most. */
  limit?: number | undefined;
  /** How long to wait if there is no change, up to a minute. */
  waitMs?: number | undefined;
}

export interface WatchOptions extends Omit<ChangesOptions, "waitMs"> {
  signal?: Signal | undefined;
}

export interface FullCollection<T = unknown, F extends string = string> extends least.StorageCollection<T, F> {
  describe(id: string): Promise<Description | null>;
  /** Sets the expiry, or with `null` clears it, and keeps the document. Gives whether it existed. */
  expire(id: string, ttlMs: number | null): Promise<boolean>;
  /** Checks the guard, whose terms need no index, and applies the change in one step. It never inserts. */
  updateIf(id: string, args: UpdateArgs<T>): Promise<least.UpdateIfResult<T>>;
  /** Changes every match or none, and gives how many. `{}` matches all. */
  updateWhere(args: UpdateArgs<T, F>): Promise<number>;
  /** Removes every match, and gives how many. `{}` matches all. */
  deleteWhere(where: Filter<F>): Promise<number>;
  /** Groups in ascending order of key. Without `groupBy` there is exactly one. */
  aggregate(options?: FullAggregateOptions<F>): Promise<least.Group[]>;
  query(options?: FullQueryOptions<F>): Promise<least.PaginatedResult<{ id: string; data: T }>>;
  /** Every match, fetched a page at a time. `limit` is the size of a page. */
  iterate(options?: FullQueryOptions<F>): AsyncIterableIterator<{ id: string; data: T }>;
  explain(options?: FullQueryOptions<F>): Promise<least.Explanation>;
  count(where?: Filter<F>): Promise<number>;
  /** The documents that have the words of `text`, which is never syntax: best first, and then newest first. */
  search(text: string, options?: SearchOptions<F>): Promise<least.PaginatedResult<Hit<T>>>;
  /** A page of the change feed, which the collection must declare. */
  changes(options?: ChangesOptions): Promise<ChangePage<T>>;
  /** Each page that has changes, as it comes, until `signal` aborts or the store closes. */
  watch(options?: WatchOptions): AsyncIterableIterator<ChangePage<T>>;
}

export interface FullKVAccess extends least.KVAccess {
  describe(key: string): Promise<Description | null>;
  /** Sets the expiry, or with `null` clears it, and keeps the value. Gives whether it existed. */
  expire(key: string, ttlMs: number | null): Promise<boolean>;
}

export type FullPluginStorage<S extends least.StorageDeclaration = least.StorageDeclaration> = {
  readonly [Name in keyof S]: S[Name] extends least.CollectionDeclaration<infer T, infer F>
    ? UnlessQueue<S[Name], FullCollection<T, F>>
    : FullCollection;
};

interface CollectionSteps<T, F extends string> {
  "storage.expire": { id: string; ttlMs: number | null };
  "storage.updateIf": { id: string } & UpdateArgs<T>;
  "storage.updateWhere": UpdateArgs<T, F>;
  "storage.deleteWhere": { where: Filter<F> };
}

/** Also a change of expiry, a write of all that a filter matches, or a queue's step. */
export type FullAtomicStep<S extends least.StorageDeclaration = least.StorageDeclaration> =
  | least.AtomicStep<S>
  | QueueStep<S>
  | { [Name in keyof S]: StepOf<CollectionSteps<DocumentOf<S[Name]>, FieldsOf<S[Name]>>, { collection: UnlessQueue<S[Name], Name> }> }[keyof S]
  | { method: "kv.expire"; params: { key: string; ttlMs: number | null } };

export interface FullStorageContext<S extends least.StorageDeclaration = least.StorageDeclaration> extends least.StorageContext<S> {
  readonly storage: FullPluginStorage<S>;
  readonly queues: PluginQueues<S>;
  readonly kv: FullKVAccess;
  readonly settings: FullKVAccess;
  /** Applies writes across the collections, the queues and the key-value store, in order, all or nothing. */
  atomic(steps: readonly FullAtomicStep<S>[]): Promise<least.AtomicResult>;
}

export interface FullPluginContext<S extends least.StorageDeclaration = least.StorageDeclaration>
  extends FullStorageContext<S>, Pick<least.PluginContext<S>, "plugin" | "log"> {}

/** The default export of a plugin that runs on CubbyDB alone. */
export type FullSandboxedPlugin<S extends least.StorageDeclaration = least.StorageDeclaration> = least.SandboxedPlugin<
  S,
  FullPluginContext<S>
>;
