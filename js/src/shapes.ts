/** What the public types are made of. None of these is public. */

import type { CollectionDeclaration, QueueDeclaration } from "./types.js";

/** A value for some of the fields `F`. With no field it must be empty, which `{}` would not enforce. */
export type ByField<F extends string, V> = string extends F
  ? Record<string, V>
  : [F] extends [never]
    ? Record<string, never>
    : { [Field in F]?: V };

/** `Steps` has each method's own parameters, and `Place` those that they share. */
export type StepOf<Steps, Place> = { [Method in keyof Steps]: { method: Method; params: Place & Steps[Method] } }[keyof Steps];

/** A step names its collection as text, so one without a declared type takes any fields. */
export type DocumentOf<D> = D extends CollectionDeclaration<infer T> ? (unknown extends T ? any : T) : any;

/** A queue is declared among the collections, and is none. */
export type UnlessQueue<D, T> = D extends QueueDeclaration ? never : T;

/** What is used of an `AbortSignal`, a name that not every project's types have. */
export interface Signal {
  readonly aborted: boolean;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

export type FieldsOf<D> = D extends CollectionDeclaration<unknown, infer F> ? F : string;
