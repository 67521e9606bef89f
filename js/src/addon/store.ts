/** A store in this process. */

import { fileURLToPath } from "node:url";
import { closer, exact, refuseExtra } from "../context/arguments.js";
import * as check from "../context/checks.js";
import { type Loaded, pluginContext } from "../context/index.js";
import { encode } from "../context/json.js";
import { Lanes } from "../context/lanes.js";
import { Lifetime } from "../context/lifetime.js";
import { Order } from "../context/order.js";
import { provider } from "../context/provider.js";
import type { FullCollection, FullPluginContext } from "../full.js";
import type { FullProvider, LogAccess, PluginContext, StorageDeclaration, StorageProvider } from "../types.js";
import { HostCollections } from "./collections.js";
import { type NativeBridge, type NativeStore, addon, settled } from "./native.js";
import { type Retention, retention } from "./retention.js";
import { sender } from "./traffic.js";
import { type Additions, type Upkeep, upkeep } from "./upkeep.js";

/** A native plugin's manifest. Its other members, such as `hooks`, are ignored. */
export interface Manifest<S extends StorageDeclaration = StorageDeclaration> {
  id: string;
  version?: string;
  storage?: S;
  admin?: { settingsSchema?: Record<string, unknown> };
  /** As `admin.settingsSchema`, where EmDash's descriptors have it. */
  settingsSchema?: unknown;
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
  /** The collections whose search was built, if any. */
  builtSearch?: string[];
  droppedSearch?: string[];
  warnings: string[];
}

/** A plugin's `ctx`, with what its load changed. To add members of your own, spread it. */
export interface LoadedPlugin<S extends StorageDeclaration = StorageDeclaration> extends PluginContext<S> {
  readonly report: LoadReport;
}

/** What the `load` of `open`'s store gives. */
export interface FullLoadedPlugin<S extends StorageDeclaration = StorageDeclaration> extends FullPluginContext<S> {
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
  /** Ends long polls and loops, and waits for the earlier calls. Later ones fail. */
  close(): Promise<void>;
}

/** What `open` gives. */
export interface FullStore extends Store, Upkeep {
  /** Makes the database match a manifest: one in code, a file, or the folder that holds it. */
  load<S extends StorageDeclaration = StorageDeclaration>(
    manifest: Manifest<S> | string | URL,
    options?: LoadOptions,
  ): Promise<FullLoadedPlugin<S>>;
  /** An installed plugin, as any process last loaded it. */
  plugin<S extends StorageDeclaration = StorageDeclaration>(id: string): Promise<FullPluginContext<S> | null>;
  /** Adds indexes, a search or a feed to `PLUGIN/COLLECTION`, in place of any earlier additions. They serve `collection` alone. */
  extend(path: string, additions: Additions): Promise<LoadReport>;
  /** The host's own handle on `PLUGIN/COLLECTION`, with all that is declared and added, now or later. */
  collection<T = unknown, F extends string = string>(path: string): FullCollection<T, F>;
  readonly provider: FullProvider;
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

/** What `openHome` gives. */
export type FullHomeStore = FullStore & HomeStore;

function consoleLog(id: string): LogAccess {
  const at =
    (level: keyof LogAccess) =>
    (...values: unknown[]): void =>
      console[level](`[${id}]`, ...values);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** All that storage needs of a settings schema. The rest, such as a default of `Infinity`, need not be JSON. */
function secretsOf(schema: unknown): object {
  return Object.fromEntries(
    Object.entries(Object(schema)).flatMap(([name, setting]) =>
      Object(setting).type === "secret" ? [[name, { type: "secret" }]] : [],
    ),
  );
}

function manifestSource(manifest: Manifest | string | URL): [source: string, isPath: boolean] {
  if (manifest instanceof URL) return [fileURLToPath(manifest), true];
  if (typeof manifest === "string") return [manifest, true];
  const { id, slug, version, storage, admin, settingsSchema }: Manifest & { slug?: string } = Object(manifest);
  const secrets = { ...secretsOf(admin?.settingsSchema), ...secretsOf(settingsSchema) };
  return [encode({ id, slug, version, storage, admin: { settingsSchema: secrets } }), false];
}

function store(native: NativeStore): FullStore {
  const lifetime = new Lifetime();
  const order = new Order(new Lanes(), lifetime);
  const close = closer(async () => {
    lifetime.closing.stop();
    return order.closing(async () => {
      native.endWaits();
      await lifetime.released();
      await settled(native.close());
    });
  });
  function context<S extends StorageDeclaration>(bridge: NativeBridge): FullLoadedPlugin<S> {
    const loaded: Loaded & { report: LoadReport } = JSON.parse(bridge.describe());
    const ctx = pluginContext(order.of(loaded.id, sender(bridge)), loaded, consoleLog(loaded.id), lifetime);
    return { ...ctx, report: loaded.report } as FullLoadedPlugin<S>;
  }

  const collections = new HostCollections(native, order);
  function removing(id: string, remove: () => Promise<boolean>): Promise<boolean> {
    check.text(id, "a plugin id");
    return collections.changing((work) => order.removing(id, work), remove);
  }

  const plugins = exact<Pick<FullStore, "load" | "plugin" | "extend" | "remove" | "purge">>({
    async load(manifest, options) {
      const { as, force = false } = check.known(options, { as: "string", force: "boolean" });
      const source = manifestSource(manifest);
      return context(await collections.changing((work) => order.opening(work), () => native.load(...source, as, force)));
    },
    async plugin(id) {
      check.text(id, "a plugin id");
      const bridge = await order.opening(() => settled(native.plugin(id)));
      return bridge && context(bridge);
    },
    async extend(path, additions) {
      check.text(path, "a collection's path");
      const json = encode(additions);
      return JSON.parse(await collections.changing<string>((work) => order.extending(work), () => native.extend(path, json)));
    },
    remove: async (id) => removing(id, () => native.remove(id)),
    purge: async (id) => removing(id, () => native.purge(id)),
  });
  return {
    ...plugins,
    collection<T, F extends string>(path: string, ...rest: unknown[]) {
      refuseExtra("collection", 1, [path, ...rest]);
      return collections.handle(path) as unknown as FullCollection<T, F>;
    },
    ...upkeep(native, order),
    provider: provider(order.of("$host", sender(native.host())), close),
    retention: retention(native, order),
    close,
  };
}

/** Opens a store, creating it if need be. `url` is a SQLite file's path, `memory:`, or a database's URL. */
export async function open(url: string, ...rest: never[]): Promise<FullStore> {
  check.nothingMore(rest, "open, whose settings go in the URL,");
  return store(await settled(addon().Store.open(check.text(url, "the URL"))));
}

/** Opens the store of a home folder, as its YAML file says, or else on SQLite. */
export async function openHome(options?: HomeOptions): Promise<FullHomeStore> {
  refuseExtra("openHome", 1, [...arguments]);
  const { name, path } = check.known(options, { name: "string", path: "string" });
  const home = await settled(addon().Home.find(name, path));
  return {
    ...store(await settled(home.open())),
    root: home.root(),
    ...exact({ workspace: async (agentId: string) => settled(home.workspace(check.text(agentId, "an agent id"))) }),
  };
}
