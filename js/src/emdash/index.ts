/** `cubbydb/emdash`: takes the place of `emdash/astro` in a site's `astro.config.mjs`. */

import { readFileSync } from "node:fs";
import stock, { type EmDashConfig as StockConfig } from "emdash/astro";
import type { Additions } from "../addon/upkeep.js";
import * as check from "../context/checks.js";
import type { FullCollection } from "../full.js";
import { MIDDLEWARE, SITE, type DevServer, siteModules } from "./modules.js";
import { unsupported } from "./refusals.js";
import { endBuild } from "./site/lifetime.js";

export * from "emdash/astro";

export interface CubbyDBSettings {
  /** Where the store is. By default `CUBBYDB_URL`, or else beside the site's own database. */
  url?: string | undefined;
  /** Indexes, searches and feeds that the site adds to its plugins' collections, by `PLUGIN/COLLECTION`. */
  extend?: Record<string, Additions> | undefined;
}

/** `Astro.locals.cubbydb`. */
export interface CubbyDBLocals {
  /** The site's own handle on `PLUGIN/COLLECTION`, with its additions. It checks no one's permission. */
  collection<T = unknown, F extends string = string>(path: string): Promise<FullCollection<T, F>>;
}

declare global {
  namespace App {
    interface Locals {
      cubbydb: CubbyDBLocals;
    }
  }
}

export interface EmDashConfig extends StockConfig {
  cubbydb?: CubbyDBSettings | undefined;
}

interface Setup {
  config: { adapter?: { name: string } };
  addMiddleware(middleware: { entrypoint: string; order: "pre" }): void;
  updateConfig(config: object): void;
}

function checkVersion(): void {
  const manifest = new URL("../package.json", import.meta.resolve("emdash"));
  const { version }: { version: string } = JSON.parse(readFileSync(manifest, "utf8"));
  const [major, minor = 0] = version.split(".").map(Number);
  if (major !== 1 || minor < 5) {
    throw unsupported(`it needs EmDash 1.5 or a later 1.x, and the site has ${version}; install emdash@1.5`);
  }
}

/** EmDash's integration, with its plugins' collections and key-value stores in CubbyDB. */
export default function emdash({ cubbydb, ...config }: EmDashConfig = {}): ReturnType<typeof stock> {
  checkVersion();
  const { url, extend } = check.known(cubbydb, { url: "string", extend: "object" });
  const inStandardFormat = (config.plugins ?? []).filter(({ format }) => format === "standard");
  const standard = Object.fromEntries(inStandardFormat.map(({ id, storage = {} }) => [id, storage]));
  // EmDash's command line looks for this very object, so it gains hooks and is not wrapped.
  const integration = stock(config);
  const hooks = integration.hooks as Record<string, ((options: any) => unknown) | undefined>;
  function before<T>(name: string, ours: (options: T) => unknown): void {
    const theirs = hooks[name];
    hooks[name] = async (options: T) => {
      await ours(options);
      await theirs?.(options);
    };
  }

  before("astro:config:setup", ({ config: { adapter }, addMiddleware, updateConfig }: Setup) => {
    if (adapter?.name === "@astrojs/cloudflare") {
      throw unsupported("Cloudflare Workers cannot load its native addon; import emdash/astro on this site");
    }
    addMiddleware({ entrypoint: MIDDLEWARE, order: "pre" });
    const plugins = [siteModules({ url, extend, standard, sandboxRunner: config.sandboxRunner })];
    updateConfig({ vite: { plugins, ssr: { external: ["cubbydb"] } } });
  });

  let server: DevServer;
  before("astro:server:setup", (options: { server: DevServer }) => (server = options.server));
  before("astro:server:start", async () => (await server.environments.ssr.runner.import(SITE)).start());
  before("astro:build:done", endBuild);
  return integration;
}
