/** What both `cubbydb` and `cubbydb/client` export. */

import type { CollectionDeclaration, QueueDeclaration, Retries, TextIndex } from "./types.js";

export * from "./errors.js";
export type * from "./full.js";
export * from "./namespace.js";
export type * from "./queues.js";
export type * from "./terms.js";
export type * from "./types.js";

/** Declares a collection in code, and gives its documents the type `T`. */
export function collection<T>(indexes?: CollectionDeclaration): CollectionDeclaration<T>;
/** The same, where the declaration and every query may name only the terms `F`, such as `Term<T>`. */
export function collection<T, F extends string>(indexes: {
  indexes?: readonly (F | readonly F[])[];
  uniqueIndexes?: readonly (F | readonly F[])[];
  search?: TextIndex<F>;
  changes?: boolean;
}): CollectionDeclaration<T, F>;
export function collection(indexes: CollectionDeclaration = {}): CollectionDeclaration {
  return indexes;
}

/** Declares a queue in code, and gives its messages' bodies the type `T`. */
export function queue<T>(retries: Retries = {}): QueueDeclaration<T> {
  return { queue: retries };
}
