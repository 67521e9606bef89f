/** What both `cubbydb` and `cubbydb/client` export. */

import type { CollectionDeclaration } from "./types.js";

export * from "./errors.js";
export * from "./namespace.js";
export type * from "./types.js";

/** Declares a collection in code, and gives its documents the type `T`. */
export function collection<T>(indexes: CollectionDeclaration = {}): CollectionDeclaration<T> {
  return indexes as CollectionDeclaration<T>;
}
