/** Loads a plugin as EmDash does, which logs an index that it cannot build and runs the plugin without it. */

import { warn } from "../../addon/native.js";
import type { Store } from "../../addon/store.js";
import { quoted } from "../../context/json.js";
import type { ErrorCode } from "../../errors.js";
import type { CollectionDeclaration, PluginContext, StorageDeclaration } from "../../types.js";
import { codeOf } from "../refusals.js";
import type { Declared } from "../site/host.js";

type Index = string | readonly string[];

const FIELD = /^[A-Za-z]\w*$/;

const isValid = (index: Index): boolean => [index].flat().every((field) => FIELD.test(field));

function each(storage: StorageDeclaration, change: (declared: CollectionDeclaration) => CollectionDeclaration): StorageDeclaration {
  return Object.fromEntries(Object.entries(storage).map(([name, declared]) => [name, change(declared)]));
}

/** Without queues, the keys that EmDash ignores, and the indexes that it refuses. */
function asEmDashReads(storage: StorageDeclaration): StorageDeclaration {
  const collections = Object.fromEntries(Object.entries(storage).filter(([, declared]) => !declared.queue));
  return each(collections, ({ indexes = [], uniqueIndexes = [] }) => ({
    indexes: indexes.filter(isValid),
    uniqueIndexes: uniqueIndexes.filter(isValid),
  }));
}

/** A plugin as EmDash is shown it. EmDash indexes its own table too, and answers 503 for a plugin that has a term. */
export function withoutTerms<Plugin extends Declared>(plugin: Plugin): Plugin {
  return { ...plugin, storage: asEmDashReads(plugin.storage ?? {}) };
}

/** EmDash keeps only the indexes of a plugin in the standard format, so the rest is taken from the site's configuration. */
export function asConfigured(plugin: Declared, configured: Record<string, StorageDeclaration>): Declared {
  const collections = Object.entries(plugin.storage ?? {}).map(([name, declared]) => {
    const { search, changes, queue } = configured[plugin.id]?.[name] ?? {};
    return [name, queue ? { queue } : { ...declared, ...(search && { search }), ...(changes && { changes }) }];
  });
  return { ...plugin, storage: Object.fromEntries(collections) };
}

const plain = (declared: CollectionDeclaration, which: readonly Index[]): CollectionDeclaration => ({
  ...declared,
  indexes: [...(declared.indexes ?? []), ...which],
  uniqueIndexes: declared.uniqueIndexes?.filter((index) => !which.includes(index)),
});

/** The declarations to try in turn: with one unique index made plain, and at last with all of them. */
function* lessUnique(storage: StorageDeclaration): Iterable<StorageDeclaration> {
  for (const [name, declared] of Object.entries(storage)) {
    for (const index of declared.uniqueIndexes ?? []) yield { ...storage, [name]: plain(declared, [index]) };
  }
  yield each(storage, (declared) => (declared.uniqueIndexes ? plain(declared, declared.uniqueIndexes) : declared));
}

/** Gives an error of that code as a value. */
const catching = (code: ErrorCode, loading: Promise<PluginContext>): Promise<PluginContext | Error> =>
  loading.catch((error: Error) => (codeOf(error) === code ? error : Promise.reject(error)));

export async function load(store: Store, { id, version, storage = {} }: Declared): Promise<PluginContext> {
  /** EmDash takes any text as a version. One that cannot be compared counts as the latest. */
  async function despiteVersion(declared: StorageDeclaration): Promise<PluginContext> {
    const ctx = await catching("STORAGE_INVALID_MANIFEST", store.load({ id, version, storage: declared }));
    return ctx instanceof Error ? store.load({ id, storage: declared }, { force: true }) : ctx;
  }

  async function despiteDuplicates(declared: StorageDeclaration): Promise<PluginContext> {
    const whole = await catching("STORAGE_UNIQUE_VIOLATION", despiteVersion(declared));
    if (!(whole instanceof Error)) return whole;
    for (const lesser of lessUnique(declared)) {
      const ctx = await catching("STORAGE_UNIQUE_VIOLATION", despiteVersion(lesser));
      if (ctx instanceof Error) continue;
      warn(`the plugin ${quoted(id)} runs without a unique index until its duplicates are gone: ${whole.message}`);
      return ctx;
    }
    throw whole;
  }

  const asDeclared = await catching("STORAGE_INVALID_MANIFEST", despiteDuplicates(storage));
  if (!(asDeclared instanceof Error)) return asDeclared;
  const ctx = await despiteDuplicates(asEmDashReads(storage));
  warn(`the plugin ${quoted(id)} runs without a part of its declaration: ${asDeclared.message}`);
  return ctx;
}
