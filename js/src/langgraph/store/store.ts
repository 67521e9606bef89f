/** LangGraph's long-term store. */

import { BaseStore, type Operation, type OperationResults, validateNamespace } from "@langchain/langgraph-checkpoint";
import type { FullStore } from "../../addon/store.js";
import * as check from "../../context/checks.js";
import type { FullStorageContext } from "../../full.js";
import { opened } from "../arguments.js";
import { type Items, identify, itemOf, manifest } from "./layout.js";
import { listNamespaces, search } from "./reads.js";
import { type Change, apply, changeOf, pathList } from "./writes.js";

export interface CubbyStoreOptions {
  /** Such as `"english"`. With one, a query's words are compared by their stems. */
  language?: string | undefined;
  /** The paths that a query covers, in an item that is put without its own `index`. By default, the whole value. */
  fields?: string[] | undefined;
}

/** Keeps memories as the plugin `langgraph-store`. A query finds them by their words: there are no embeddings. */
export class CubbyStore extends BaseStore {
  readonly #ctx: FullStorageContext;
  readonly #items: Items;
  readonly #fields: string[] | undefined;

  /** Sets up what it needs in the store, which stays the caller's to close. */
  static async open(store: Pick<FullStore, "load">, options?: CubbyStoreOptions): Promise<CubbyStore> {
    const { language, fields } = check.known(options, { language: "string", fields: "object" });
    const paths = fields === undefined ? undefined : pathList(fields, "fields");
    return new CubbyStore(await opened(store).load(manifest(language)), paths);
  }

  private constructor(ctx: FullStorageContext, fields: string[] | undefined) {
    super();
    this.#ctx = ctx;
    this.#items = ctx.storage["items"] as Items;
    this.#fields = fields;
  }

  /** As in LangGraph's own store, a batch's reads come before all of its writes. */
  async batch<Op extends Operation[]>(operations: Op): Promise<OperationResults<Op>> {
    const changes: Change[] = [];
    const reads = operations.map((operation) => this.#plan(operation, changes));
    const results = await Promise.all(reads.map((read) => read?.() ?? null));
    await apply(this.#ctx, changes);
    return results as OperationResults<Op>;
  }

  /** Checks an operation. Gives its read, or adds its write to `changes`. */
  #plan(operation: Operation, changes: Change[]): (() => Promise<unknown>) | undefined {
    if ("namespacePrefix" in operation) {
      validateNamespace(operation.namespacePrefix, { allowEmpty: true, allowReservedRoot: true });
      return () => search(this.#items, operation);
    }
    if (!("namespace" in operation)) return () => listNamespaces(this.#items, operation);
    validateNamespace(operation.namespace, { allowReservedRoot: true });
    check.text(operation.key, "an item's key");
    if ("value" in operation) return void changes.push(changeOf(operation, this.#fields));
    const { id } = identify(operation.namespace, operation.key);
    return () => this.#items.get(id).then((row) => row && itemOf(row));
  }
}
