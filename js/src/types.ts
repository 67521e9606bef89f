/** The types that plugins and hosts are written against. */

import type { ByField, DocumentOf, StepOf, UnlessQueue } from "./shapes.js";

export interface RangeFilter {
  gt?: number | string | undefined;
  gte?: number | string | undefined;
  lt?: number | string | undefined;
  lte?: number | string | undefined;
}

export interface InFilter {
  in: readonly (string | number | boolean | null)[];
}

export interface StartsWithFilter {
  startsWith: string;
}

export type WhereValue = string | number | boolean | null | RangeFilter | InFilter | StartsWithFilter;

/** Filters by field, joined by AND. Here and below, `F` is the fields that have an index. */
export type WhereClause<F extends string = string> = ByField<F, WhereValue>;

export interface QueryOptions<F extends string = string> {
  where?: WhereClause<F> | undefined;
  /** Indexed fields, in the order written. Ties follow creation order. */
  orderBy?: ByField<F, "asc" | "desc"> | undefined;
  /** 50 by default, and at most 100. */
  limit?: number | undefined;
  cursor?: string | null | undefined;
}

export interface PaginatedResult<T> {
  items: T[];
  /** Where the next page starts. Present only when `hasMore`. */
  cursor?: string;
  hasMore: boolean;
}

export interface Explanation {
  /** The fields of the index that serves the query. */
  index: string[] | null;
  scans: boolean;
  sorts: boolean;
  /** The index to declare, when the query scans or sorts. */
  suggestion: string[] | null;
  /** The same for each branch, where those of an `$or` are sought one by one. */
  branches?: Explanation[];
  /** What is probably not meant, such as `tags` for `tags[]`. */
  notes?: string[];
}

export interface VersionedValue<T = unknown> {
  value: T;
  revision: string;
}

export type ConditionalWriteResult = { applied: true; revision: string } | { applied: false };

export interface ConditionalDeleteResult {
  applied: boolean;
}

export type NumericDelta = { inc: number } | { dec: number };

export interface WriteOptions {
  /** The record is absent this many milliseconds later. */
  ttlMs?: number | undefined;
}

/** A change to top-level fields. Without `ttlMs`, the expiry stays as it is. */
interface Change<T> extends WriteOptions {
  set?: Partial<T>;
  delta?: { [K in keyof T]?: NumericDelta };
  unset?: readonly string[];
}

export interface UpdateIfArgs<T> extends Change<T> {
  /** The guard. Its fields need no index, and `{}` adds no condition. */
  where: WhereClause;
}

export interface UpsertArgs<T> extends Change<T> {
  /** What an absent document starts as, before the change. `{}` by default. */
  create?: Partial<T>;
}

export interface AggregateOptions<F extends string = string> {
  where?: WhereClause<F> | undefined;
  groupBy?: readonly F[] | undefined;
  /** The fields of a measure need no index. Values that are not numbers are skipped. */
  sum?: readonly string[] | undefined;
  avg?: readonly string[] | undefined;
  min?: readonly string[] | undefined;
  max?: readonly string[] | undefined;
}

/** One row of an aggregate, with only the measures that were asked for. */
export interface Group {
  key: Record<string, string | number | boolean | null>;
  count: number;
  sum?: Record<string, number>;
  avg?: Record<string, number | null>;
  min?: Record<string, number | null>;
  max?: Record<string, number | null>;
}

export type UpdateIfResult<T> = { applied: true; data: T } | { applied: false };

/** A declared collection of JSON documents. Each call is atomic. */
export interface StorageCollection<T = unknown, F extends string = string> {
  get(id: string): Promise<T | null>;
  put(id: string, data: T, options?: WriteOptions): Promise<void>;
  /** Gives whether the document existed. */
  delete(id: string): Promise<boolean>;
  exists(id: string): Promise<boolean>;
  /** Gives those that were found, in the order asked. */
  getMany(ids: readonly string[]): Promise<Map<string, T>>;
  putMany(items: readonly ({ id: string; data: T } & WriteOptions)[]): Promise<void>;
  /** Gives how many documents were removed. */
  deleteMany(ids: readonly string[]): Promise<number>;
  getVersioned(id: string): Promise<VersionedValue<T> | null>;
  /** A revision of `null` means "only if absent". */
  compareAndSet(
    id: string,
    expectedRevision: string | null,
    data: T,
    options?: WriteOptions,
  ): Promise<ConditionalWriteResult>;
  compareAndDelete(id: string, expectedRevision: string): Promise<ConditionalDeleteResult>;
  /** Checks the guard and applies the change in one step. It never inserts. */
  updateIf(id: string, args: UpdateIfArgs<T>): Promise<UpdateIfResult<T>>;
  /** `updateIf` with no guard, which creates the document if it is absent. */
  upsert(id: string, args: UpsertArgs<T>): Promise<UpdateIfResult<T>>;
  /** Removes every match, and gives how many. `{}` matches all. */
  deleteWhere(where: WhereClause<F>): Promise<number>;
  /** Groups in ascending order of key. Without `groupBy` there is exactly one. */
  aggregate(options?: AggregateOptions<F>): Promise<Group[]>;
  query(options?: QueryOptions<F>): Promise<PaginatedResult<{ id: string; data: T }>>;
  /** Every match, fetched a page at a time. `limit` is the size of a page. */
  iterate(options?: QueryOptions<F>): AsyncIterableIterator<{ id: string; data: T }>;
  explain(options?: QueryOptions<F>): Promise<Explanation>;
  count(where?: WhereClause<F>): Promise<number>;
}

/** A part of a list of keys. */
export interface ListOptions {
  /** Start after this key. */
  after?: string | undefined;
  limit?: number | undefined;
}

/** A plugin's key-value store. Values are any JSON. */
export interface KVAccess {
  get<T>(key: string): Promise<T | null>;
  set(key: string, value: unknown, options?: WriteOptions): Promise<void>;
  delete(key: string): Promise<boolean>;
  /** Entries in code-point order of their keys. */
  list(prefix?: string, options?: ListOptions): Promise<{ key: string; value: unknown }[]>;
  getVersioned<T>(key: string): Promise<VersionedValue<T> | null>;
  compareAndSet(
    key: string,
    expectedRevision: string | null,
    value: unknown,
    options?: WriteOptions,
  ): Promise<ConditionalWriteResult>;
  compareAndDelete(key: string, expectedRevision: string): Promise<ConditionalDeleteResult>;
}

/** The keys under `settings:`, named without that prefix. */
export type SettingsAccess = KVAccess;

export interface LogAccess {
  debug(message: string, data?: unknown): void;
  info(message: string, data?: unknown): void;
  warn(message: string, data?: unknown): void;
  error(message: string, data?: unknown): void;
}

declare const documents: unique symbol;
declare const fields: unique symbol;

/** A collection's `search`. */
export interface TextIndex<F extends string = string> {
  /** Every string at or below these paths is searched. */
  fields: readonly F[];
  /** Such as `"english"`. With one, words are compared by their stems. */
  language?: string;
}

/** A queue's settings. */
export interface Retries {
  /** The deliveries after which a message is dead. 8 by default. */
  maxAttempts?: number;
  /** The wait before the second delivery, which doubles for each later one. 1,000 by default. */
  backoffMs?: number;
}

/** A collection's indexes, as a manifest writes them. `T` is the type of its documents. */
export interface CollectionDeclaration<T = unknown, F extends string = string> {
  indexes?: readonly (string | readonly string[])[];
  uniqueIndexes?: readonly (string | readonly string[])[];
  search?: TextIndex;
  /** Whether it has a change feed. */
  changes?: boolean;
  /** Makes it a queue, which has none of the above. */
  queue?: Retries;
  /** These carry `T` and `F`, and are never there at run time. */
  readonly [documents]?: T;
  readonly [fields]?: readonly F[];
}

/** `T` is the type of its messages' bodies. */
export interface QueueDeclaration<T = unknown> extends CollectionDeclaration<T> {
  queue: Retries;
}

export type StorageDeclaration = Record<string, CollectionDeclaration>;

export type PluginStorage<S extends StorageDeclaration = StorageDeclaration> = {
  readonly [Name in keyof S]: S[Name] extends CollectionDeclaration<infer T, infer F>
    ? UnlessQueue<S[Name], StorageCollection<T, F>>
    : StorageCollection;
};

type Expecting<Revision = string | null> = { expectedRevision: Revision };

interface CollectionSteps<T> {
  "storage.put": { data: T } & WriteOptions;
  "storage.delete": unknown;
  "storage.compareAndSet": Expecting & { data: T } & WriteOptions;
  "storage.compareAndDelete": Expecting<string>;
  "storage.updateIf": UpdateIfArgs<T>;
  "storage.upsert": UpsertArgs<T>;
  "storage.check": Expecting;
}

interface KVSteps {
  "kv.set": { value: unknown } & WriteOptions;
  "kv.delete": unknown;
  "kv.compareAndSet": Expecting & { value: unknown } & WriteOptions;
  "kv.compareAndDelete": Expecting<string>;
  "kv.check": Expecting;
}

/** A write of one key, or a check of its revision, where `null` means "must be absent". */
export type AtomicStep<S extends StorageDeclaration = StorageDeclaration> =
  | { [Name in keyof S]: StepOf<CollectionSteps<DocumentOf<S[Name]>>, { collection: UnlessQueue<S[Name], Name>; id: string }> }[keyof S]
  | StepOf<KVSteps, { key: string }>;

/** Each step's usual result, or else the position of the first whose condition failed. */
export type AtomicResult = { applied: true; results: unknown[] } | { applied: false; failedAt: number };

/** All that a plugin can store. */
export interface StorageContext<S extends StorageDeclaration = StorageDeclaration> {
  readonly storage: PluginStorage<S>;
  readonly kv: KVAccess;
  readonly settings: SettingsAccess;
  /** Applies writes across the collections and the key-value store, in order, all or nothing. */
  atomic(steps: readonly AtomicStep<S>[]): Promise<AtomicResult>;
}

export interface PluginContext<S extends StorageDeclaration = StorageDeclaration> extends StorageContext<S> {
  readonly plugin: { readonly id: string; readonly version: string };
  readonly log: LogAccess;
}

export interface RouteContext {
  input: unknown;
  request: { url: string; method: string; headers: Record<string, string> };
  /** What is known of the client. The sandbox always gives it; a host that calls a route itself may not. */
  requestMeta?: {
    ip: string | null;
    userAgent: string | null;
    referer: string | null;
    geo: { country: string | null; region: string | null; city: string | null } | null;
  };
}

/** Declared as a method, so that a handler may name a narrower type for its first argument. */
interface Handler<Event, Context> {
  handler(event: Event, ctx: Context): unknown;
}

type Entry<Event, Context> = Handler<Event, Context>["handler"] | (Handler<Event, Context> & Record<string, unknown>);

/** The default export of a plugin's module. */
export interface SandboxedPlugin<S extends StorageDeclaration = StorageDeclaration, Context = PluginContext<S>> {
  // The host defines each hook's event.
  hooks?: Record<string, Entry<any, Context>>;
  routes?: Record<string, Entry<RouteContext, Context>>;
}

/** Text by key, for the host's own state. */
export interface StorageProvider {
  get(key: string): Promise<string | null>;
  set(key: string, value: string): Promise<void>;
  delete(key: string): Promise<void>;
  /** Keys that start with `prefix`, literally and in the same case, in code-point order. */
  list(prefix?: string, options?: ListOptions): Promise<string[]>;
  /** Removes every key of the host, and no plugin's data. */
  clear(): Promise<void>;
  close(): Promise<void>;
}

export interface ProviderEntry<T = string> {
  key: string;
  value: T;
}

export interface EntriesOptions extends ListOptions {
  /** Start at the highest key. `after` then gives the keys below it. */
  reverse?: boolean | undefined;
}

/** The provider of a store or a connection. */
export interface FullProvider extends StorageProvider {
  /** Gives those that were found, in the order asked. */
  getMany(keys: readonly string[]): Promise<Map<string, string>>;
  /** The keys that `list` gives, with their values. */
  entries(prefix?: string, options?: EntriesOptions): Promise<ProviderEntry[]>;
  /** Stores `value` if the key holds `expected` or, given `null`, is absent. Gives whether it did. */
  compareAndSet(key: string, expected: string | null, value: string): Promise<boolean>;
}
