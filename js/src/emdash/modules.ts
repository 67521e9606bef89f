/** The Vite plugin that puts CubbyDB between EmDash and the modules that list its plugins. */

import type { Host } from "./site/host.js";
import { close } from "./site/lifetime.js";

export const SITE = "virtual:cubbydb/site";
export const MIDDLEWARE = "virtual:cubbydb/middleware";
const PLUGINS = "virtual:emdash/plugins";
const SANDBOXED = "virtual:emdash/sandboxed-plugins";
const RUNNER = "virtual:emdash/sandbox-runner";

/** It stays outside the bundle, with the addon, so it is handed what it needs of EmDash. */
const RUNTIME = "cubbydb/internal/emdash";
const NODE_SERVER = /@astrojs\/node\/dist\/server\.js$/;
const OURS = "\0cubbydb:";

export interface DevServer {
  environments: { ssr: { runner: { import(id: string): Promise<{ start(): Promise<unknown> }> } } };
}

interface Settings extends Pick<Host, "url" | "extend" | "standard"> {
  sandboxRunner: string | undefined;
}

/** By the name that EmDash or Astro imports. Inside these, EmDash's names mean its own modules. */
const sources = ({ sandboxRunner, ...settings }: Settings): Record<string, string> => ({
  [SITE]: `
    import { PluginStorageRepository } from "emdash";
    import config from "virtual:emdash/config";
    import { createDialect } from "virtual:emdash/dialect";
    import { plugins } from "${PLUGINS}";
    import { sandboxedPlugins } from "${SANDBOXED}";
    import { attach } from "${RUNTIME}";
    const settings = ${JSON.stringify(settings)};
    attach({ ...settings, database: config.database, createDialect, plugins, sandboxedPlugins }, PluginStorageRepository);
    export { onRequest, start, trusted, sandboxed, withoutTerms } from "${RUNTIME}";`,
  [MIDDLEWARE]: `export { onRequest } from "${SITE}";`,
  [PLUGINS]: `
    import { plugins as stock } from "${PLUGINS}";
    import { trusted } from "${SITE}";
    export const plugins = () => stock().map(trusted);`,
  [SANDBOXED]: `
    import { sandboxedPlugins as stock } from "${SANDBOXED}";
    import { withoutTerms } from "${SITE}";
    export const sandboxedPlugins = stock.map(withoutTerms);`,
  [RUNNER]: `
    import { createSandboxRunner as stock } from "${RUNNER}";
    import { sandboxed } from "${SITE}";
    export * from "${RUNNER}";
    export const createSandboxRunner = (options) => sandboxed(stock(options), ${JSON.stringify(sandboxRunner)});`,
});

export function siteModules(settings: Settings): object {
  const modules = new Map(Object.entries(sources(settings)));
  return {
    name: "cubbydb",
    enforce: "pre",
    resolveId(id: string, importer?: string) {
      const isStock = importer?.startsWith(OURS) && id.startsWith("virtual:emdash/");
      return modules.has(id) && !isStock ? OURS + id : null;
    },
    load: (id: string) => (id.startsWith(OURS) ? modules.get(id.slice(OURS.length)) : null),
    // Astro loads middleware at the first request, which is too late to stop a server from starting.
    transform: {
      filter: { id: NODE_SERVER },
      handler: (code: string) => `import { start as startCubbyDB } from "${SITE}"; await startCubbyDB(); ${code}`,
    },
    // The dev server stops, or restarts with another configuration.
    closeBundle: close,
  };
}
