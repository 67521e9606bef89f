/** A store in this process. */

import { fileURLToPath } from "node:url";
import * as check from "../context/checks.js";
import { type Loaded, pluginContext } from "../context/index.js";
import { encode } from "../context/json.js";
import { provider } from "../context/provider.js";
import type { LogAccess, PluginContext, StorageDeclaration, StorageProvider } from "../types.js";
import { type NativeBridge, type NativeStore, addon, settled } from "./native.js";
import { type Retention, retention } from "./retention.js";
import { traffic } from "./traffic.js";

/** A native plugin's manifest. Its other members, such as `hooks`, are ignored. */
export interface Manifest<S extends StorageDeclaration = StorageDeclaration> {
  id: string;
  version?: string;
  storage?: S;
  admin?: { settingsSchema?: Record<string, unknown> };
}

export interface LoadOptions {
  /** The id to use in place of the one that the manifest claims. Set it for packages that you do not trust. */
  as?: string;
  /** Apply the manifest even if a higher version is installed. */
  force?: boolean;
}

export interface LoadReport {
  built: { collection: string; fields: string[]; unique: boolean }[];
  dropped: LoadReport["built"];
  warnings: string[];
}

/** A plugin's `ctx`, with what its load changed. To add members of your own, spread it. */
export interface LoadedPlugin<S extends StorageDeclaration = StorageDeclaration> extends PluginContext<S> {
  readonly report: LoadReport;
}

/** An open database. It belongs to the host, which gives each plugin its `ctx` and nothing more. */
export interface Store {
  /** Makes the database match a manifest: one in code, a file, or the folder that holds it. */
  load<S extends StorageDeclaration = StorageDeclaration>(
    manifest: Manifest<S> | string | URL,
    options?: LoadOptions,
  ): Promise<LoadedPlugin<S>>;
  /** An installed plugin, as any process last loaded it. */
  plugin<S extends StorageDeclaration = StorageDeclaration>(id: string): Promise<PluginContext<S> | null>;
  /** Uninstalls a plugin and keeps its data. Gives whether it was installed. */
  remove(id: string): Promise<boolean>;
  /** Uninstalls a plugin and deletes its data. Gives whether there was any. */
  purge(id: string): Promise<boolean>;
  /** The host's own keys. Its `close` closes the store. */
  readonly provider: StorageProvider;
  readonly retention: Retention;
  /** Waits for the calls in flight. Later ones fail. */
  close(): Promise<void>;
}

export interface HomeOptions {
  /** `"myhost"` gives `~/.myhost`, with `myhost.yaml` and `data/myhost.db`. By default `"cubbydb"`. */
  name?: string;
  /** The folder, in place of `~/.NAME`. */
  path?: string;
}

/** A store that is set up by a home folder's configuration. */
export interface HomeStore extends Store {
  readonly root: string;
  /** An agent's own folder, made if need be. */
  workspace(agentId: string): Promise<string>;
}

function consoleLog(id: string): LogAccess {
  const at =
    (level: keyof LogAccess) =>
    (...values: unknown[]): void =>
      console[level](`[${id}]`, ...values);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

function manifestSource(manifest: Manifest | string | URL): [source: string, isPath: boolean] {
  if (manifest instanceof URL) return [fileURLToPath(manifest), true];
  if (typeof manifest === "string") return [manifest, true];
  const { id, slug, version, storage, admin }: Manifest & { slug?: string } = Object(manifest);
  return [encode({ id, slug, version, storage, admin: { settingsSchema: admin?.settingsSchema } }), false];
}

function store(native: NativeStore): Store {
  const { sender, drained } = traffic();
  async function close(): Promise<void> {
    await drained();
    await settled(native.close());
  }
  function context<S extends StorageDeclaration>(bridge: NativeBridge): LoadedPlugin<S> {
    const loaded: Loaded & { report: LoadReport } = JSON.parse(bridge.describe());
    const ctx = pluginContext(sender(bridge), loaded, consoleLog(loaded.id));
    return { ...ctx, report: loaded.report } as LoadedPlugin<S>;
  }

  return {
    async load(manifest, options) {
      const { as, force = false } = check.known(options, { as: "string", force: "boolean" });
      return context(await settled(native.load(...manifestSource(manifest), as, force)));
    },
    async plugin(id) {
      const bridge = await settled(native.plugin(check.text(id, "a plugin id")));
      return bridge && context(bridge);
    },
    remove: async (id) => settled(native.remove(check.text(id, "a plugin id"))),
    purge: async (id) => settled(native.purge(check.text(id, "a plugin id"))),
    provider: provider(sender(native.host()), close),
    retention: retention(native),
    close,
  };
}

/** Opens a store, creating it if need be. `url` is a SQLite file's path, `memory:`, or a database's URL. */
export async function open(url: string, ...rest: never[]): Promise<Store> {
  check.nothingMore(rest, "open, whose settings go in the URL,");
  return store(await settled(addon().Store.open(check.text(url, "the URL"))));
}

/** Opens the store of a home folder, as its YAML file says, or else on SQLite. */
export async function openHome(options?: HomeOptions): Promise<HomeStore> {
  const { name, path } = check.known(options, { name: "string", path: "string" });
  const home = await settled(addon().Home.find(name, path));
  return {
    ...store(await settled(home.open())),
    root: home.root(),
    workspace: async (agentId) => settled(home.workspace(check.text(agentId, "an agent id"))),
  };
}
