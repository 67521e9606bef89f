/** What both `cubbydb` and `cubbydb/client` export. */

import type { CollectionDeclaration, TextIndex } from "./types.js";

export * from "./errors.js";
export type * from "./full.js";
export * from "./namespace.js";
export type * from "./terms.js";
export type * from "./types.js";

/** Declares a collection in code, and gives its documents the type `T`. */
export function collection<T>(indexes?: CollectionDeclaration): CollectionDeclaration<T>;
/** The same, where the declaration and every query may name only the terms `F`, such as `Term<T>`. */
export function collection<T, F extends string>(indexes: {
  indexes?: readonly (F | readonly F[])[];
  uniqueIndexes?: readonly (F | readonly F[])[];
  search?: TextIndex<F>;
}): CollectionDeclaration<T, F>;
export function collection(indexes: CollectionDeclaration = {}): CollectionDeclaration {
  return indexes;
}
