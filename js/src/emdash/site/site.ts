/** A site's open store, with a handle for each of its plugins. */

import { warn } from "../../addon/native.js";
import { open } from "../../addon/store.js";
import { quoted } from "../../context/json.js";
import { StorageAccessError } from "../../errors.js";
import type { FullCollection } from "../../full.js";
import { openLedger } from "../move/ledger.js";
import { moveIn } from "../move/move.js";
import { asConfigured, load } from "../plugin/declaration.js";
import { type Handle, handle, noting } from "../plugin/handle.js";
import { lenient } from "../plugin/lenient.js";
import { step } from "../refusals.js";
import { extend } from "./additions.js";
import type { Declared, Host } from "./host.js";
import { locate } from "./location.js";

export interface Site {
  /** Makes the store match a plugin's declaration. Its calls wait for that, and try again if it has failed. */
  declare(plugin: Declared): Promise<unknown>;
  handle(id: string): Promise<Handle>;
  /** The site's own handle on `PLUGIN/COLLECTION`. */
  collection(path: string): FullCollection;
  uninstall(id: string, deleteData: boolean): Promise<void>;
  /** A new site has no tables to mark until EmDash has started. */
  markNewDatabase(): Promise<void>;
  /** It never fails, as nothing could be done about it. */
  close(): Promise<void>;
}

/** Callers share one attempt, and after a failure the next caller makes another. */
function untilItWorks<T>(work: () => Promise<T>): () => Promise<T> {
  let attempt: Promise<T> | undefined;
  return () =>
    (attempt ??= work().catch((error: unknown) => {
      attempt = undefined;
      throw error;
    }));
}

export async function openSite(host: Host): Promise<Site> {
  const locations = locate(host);
  const store = await step("the store cannot be opened", () => open(locations.store));
  try {
    const ledger = await step("the store cannot be written", () => openLedger(store));
    const move = (): Promise<boolean> => moveIn({ host, locations, store, ledger });
    let isMarked = await move();

    const handles = new Map<string, () => Promise<Handle>>();
    const adopt = async (source: Parameters<typeof handle>[0]): Promise<Handle> =>
      lenient(await handle(source, ledger.noteWrite), locations.isPostgres);

    /** For what EmDash runs without showing its manifest, as it does with an installed plugin under `sandbox: false`. */
    const installed = (id: string) => async () => {
      const ctx = await store.plugin(id);
      if (ctx) return ctx;
      const message = `${quoted(id)} is no plugin of this site; add it to plugins or sandboxed in astro.config.mjs`;
      throw new StorageAccessError(message, { code: "STORAGE_ACCESS_DENIED", retryable: false });
    };

    /** EmDash's runner has been shown a configured plugin without its terms. A purge has taken the additions too. */
    const extended = (shown: Declared) => async () => {
      const { id, version } = shown;
      const ctx = await load(store, host.sandboxedPlugins.find((it) => it.id === id && it.version === version) ?? shown);
      await extend(store, host, (owner) => owner === id);
      return ctx;
    };

    const site: Site = {
      declare(plugin) {
        const loaded = untilItWorks(() => adopt(extended(plugin)));
        handles.set(plugin.id, loaded);
        return loaded();
      },
      handle: (id) => handles.get(id)?.() ?? adopt(installed(id)),
      collection: (path) => noting(store.collection(path), ledger.noteWrite),
      async uninstall(id, deleteData) {
        handles.delete(id);
        await (deleteData ? store.purge(id) : store.remove(id));
        ledger.noteWrite();
      },
      async markNewDatabase() {
        if (isMarked) return;
        // Meanwhile other requests do not try. After a failure none does, as the next start will.
        isMarked = true;
        try {
          isMarked = await move();
        } catch (error) {
          warn((error as Error).message);
        }
      },
      async close() {
        await ledger.flush();
        await store.close().catch((error: Error) => warn(`the store did not close: ${error.message}`));
      },
    };
    for (const plugin of [...host.plugins().map((it) => asConfigured(it, host.standard)), ...host.sandboxedPlugins]) {
      await step(`the plugin ${quoted(plugin.id)} cannot be loaded`, () => site.declare(plugin));
    }
    await step("the setting cubbydb.extend is refused", () => extend(store, host, (id) => !handles.has(id)));
    return site;
  } catch (error) {
    // The first failure is the one to tell.
    await store.close().catch(() => {});
    throw error;
  }
}
