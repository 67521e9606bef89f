/**
 * Sandboxed plugins. A runner has no seam for storage, but its bridge reaches collections through EmDash's
 * `PluginStorageRepository`, whose methods are replaced here. Its key-value calls are SQL of its own, and stay.
 */

import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { warn } from "../../addon/native.js";
import { quoted } from "../../context/json.js";
import { StorageAccessError } from "../../errors.js";
import { unsupported } from "../refusals.js";
import type { Declared } from "../site/host.js";
import { start } from "../site/lifetime.js";

/** Both fields are private to EmDash. */
interface Repository {
  pluginId: string;
  collection: string;
}

export type RepositoryClass = new (db: unknown, plugin: string, collection: string, indexes: string[]) => Repository;

interface Runner {
  load(manifest: Declared, code: string): Promise<{ invokeHook(name: string, event: any): Promise<unknown> }>;
}

const CALLS = new Set(
  "get put delete exists getMany putMany deleteMany getVersioned compareAndSet compareAndDelete updateIf query count".split(" "),
);
const WORKERD_RUNNER = "@emdash-cms/sandbox-workerd";
const redirected = new WeakSet<RepositoryClass>();

async function call({ pluginId, collection }: Repository, method: string, args: unknown[]): Promise<unknown> {
  const { storage } = await (await start()).handle(pluginId);
  if (Object.hasOwn(storage, collection)) return Reflect.get(storage[collection] as object, method)(...args);
  const message = `the plugin ${quoted(pluginId)} does not declare the collection ${quoted(collection)}`;
  throw new StorageAccessError(message, { code: "STORAGE_ACCESS_DENIED", retryable: false });
}

export function redirect(Stock: RepositoryClass): void {
  if (redirected.has(Stock)) return;
  const methods = Object.getOwnPropertyNames(Stock.prototype).filter((name) => name !== "constructor");
  const sample = new Stock(null, "plugin", "collection", []);
  // A method that was left alone would go on using EmDash's table.
  if (sample.pluginId !== "plugin" || sample.collection !== "collection" || !methods.every((name) => CALLS.has(name))) {
    throw unsupported("this EmDash stores plugins' data in a way that this release does not know; update cubbydb, or install emdash@1.5");
  }
  for (const method of methods) {
    const stock = Stock.prototype[method];
    Stock.prototype[method] = function (this: Repository, ...args: unknown[]) {
      // Sign-in providers are not plugins.
      return this.pluginId.startsWith("auth:") ? stock.apply(this, args) : call(this, method, args);
    };
  }
  redirected.add(Stock);
}

/** A runner that is outside the site's bundle has an EmDash of its own, which may even be another release. */
async function redirectCopyOf(runner: string): Promise<void> {
  let emdash: string;
  try {
    emdash = createRequire(createRequire(import.meta.url).resolve(runner)).resolve("emdash");
  } catch {
    // It is no installed package, so it is in the bundle.
    return;
  }
  redirect((await import(pathToFileURL(emdash).href)).PluginStorageRepository);
}

/** `specifier` is the site's `sandboxRunner`, which may be a module of its own around EmDash's runner. */
export function sandboxed(runner: Runner, specifier: string | undefined): Runner {
  const load = runner.load.bind(runner);
  let copies: Promise<unknown> | undefined;
  runner.load = async (manifest, code) => {
    await (copies ??= Promise.all([specifier ?? WORKERD_RUNNER, WORKERD_RUNNER].map(redirectCopyOf)));
    // Not awaited: EmDash's runner starts workerd in any pause between loads, and then waits in vain for the later plugins.
    (await start()).declare(manifest).catch((error: Error) => warn(`the plugin ${quoted(manifest.id)} has no storage: ${error.message}`));
    const plugin = await load(manifest, code);
    const invokeHook = plugin.invokeHook.bind(plugin);
    // EmDash sends this event whether or not the plugin has the hook, and uninstalls even if the hook fails.
    plugin.invokeHook = (name, event) =>
      name === "plugin:uninstall"
        ? invokeHook(name, event).finally(async () => (await start()).uninstall(manifest.id, event.deleteData === true))
        : invokeHook(name, event);
    return plugin;
  };
  return runner;
}
