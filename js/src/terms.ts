/** The types of terms, such as `data.email`, `tags[]` and `lower(name)`, and of filters on them. */

import type { ByField } from "./shapes.js";
import type { RangeFilter, WhereClause, WhereValue } from "./types.js";

/** What holds no members once it is JSON. */
type Leaf = string | number | boolean | null | undefined | { toJSON(): unknown };

/** `Depth` has an item for each name so far. A recursive document would have no last term, so past five any goes. */
type Below<V, Path extends string, Depth extends unknown[], Each extends string> = unknown extends V
  ? Open<Path, Each>
  : V extends Leaf
    ? V extends number | boolean | null | undefined
      ? Path
      : Path | `lower(${Path})`
    : V extends readonly (infer Element)[]
      ? Path | (Each extends "[]" ? Below<Element, `${Path}[]`, Depth, ""> : never)
      : Depth["length"] extends 5
        ? Open<Path, Each>
        : Path | Members<V, `${Path}.`, Depth, Each>;

/** Anything at or below a path. */
type Open<Path extends string, Each extends string> =
  `${Path}${"" | Each}${"" | `.${string}`}` extends infer Any extends string ? Any | `lower(${Any})` : never;

/** `Each` is `[]` until the term has used its one. */
type Members<T, Prefix extends string, Depth extends unknown[], Each extends string> = {
  [Name in keyof T & string]: Below<T[Name], `${Prefix}${Name}`, [...Depth, Name], Each>;
}[keyof T & string];

/** Every term that reaches into a `T`, as in `collection<Post, Term<Post>>(…)`. */
export type Term<T> = unknown extends T ? string : T extends Leaf | readonly unknown[] ? never : Members<T, "", [], "[]">;

/** Matches whatever equality, or `in`, does not: missing and null too. It may have bounds as well. */
export interface NotFilter extends RangeFilter {
  ne?: string | number | boolean | null;
  notIn?: readonly (string | number | boolean | null)[];
}

/** A term with `[]` cannot be negated. */
type Conditions<F extends string> = { [Name in F]?: Name extends `${string}[]${string}` ? WhereValue : WhereValue | NotFilter };

/** A filter without `$or`. */
export type FilterBranch<F extends string = string> =
  | WhereClause<F>
  | (string extends F ? Record<string, WhereValue | NotFilter> : [F] extends [never] ? ByField<F, never> : Conditions<F>);

interface Choice<F extends string> {
  /** Matches what any of its branches does, so nothing if it has none. */
  $or: readonly FilterBranch<F>[];
}

/** A `WhereClause` that may also have `ne`, `notIn` and `$or`. */
export type Filter<F extends string = string> =
  | FilterBranch<F>
  | (Choice<F> & (string extends F ? Record<string, WhereValue | NotFilter | Choice<F>["$or"]> : Conditions<F>));
