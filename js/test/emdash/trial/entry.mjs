// Stands between the example site's configuration and the integration, to add what the tests need.

import { fileURLToPath } from "node:url";
import ours from "cubbydb/emdash";
import stock from "emdash/astro";
import { JOBS, POSTS, PROBE } from "./manifest.mjs";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

// Stock EmDash does not run a plugin that declares terms.
const storage = { ...PROBE.storage, ...(process.env.TRIAL_ENTRY === "stock" ? { posts: {} } : { posts: POSTS, jobs: JOBS }) };
const probe = (id, version) => ({ ...PROBE, storage, id, version, format: "standard", entrypoint: beside("probe.mjs") });

/**
 * EmDash builds its configuration in. Reading some at the start lets one build serve every test. The sandbox
 * listens on a fixed port, so it runs only where a test asks. Installed plugins load only if there is a
 * marketplace, which the tests never call.
 */
const AT_START = {
  "\0virtual:emdash/config": (code) => `${code.replace("export default", "const config =")}
    Object.assign(config.database, JSON.parse(process.env.TRIAL_DATABASE));
    if (process.env.TRIAL_SANDBOX) config.marketplace = "http://127.0.0.1:" + process.env.PORT;
    export default config;`,
  "\0virtual:emdash/sandbox-runner": (code) => `${code.replace("sandboxEnabled = true", "sandboxEnabled = Boolean(process.env.TRIAL_SANDBOX)")}
    export const sandboxBypassed = process.env.TRIAL_SANDBOX === "bypassed";`,
  "\0virtual:emdash/sandboxed-plugins": (code) => `${code}
    if (!process.env.TRIAL_SANDBOX) sandboxedPlugins.length = 0;`,
};
const atStart = { name: "at-start", transform: { filter: { id: /^.virtual:emdash/ }, handler: (code, id) => AT_START[id]?.(code) } };

/** In place of the example's additions, so that the forms plugin does the same work in both builds. */
const EXTEND = { "boxed/posts": { search: { fields: ["title"] }, changes: true }, "absent/posts": {} };

function setup({ updateConfig, injectRoute }) {
  updateConfig({ vite: { plugins: [atStart] } });
  injectRoute({ pattern: "/static", entrypoint: beside("static.astro"), prerender: true });
  injectRoute({ pattern: "/host", entrypoint: beside("host.mjs") });
}

export default function emdash(config) {
  const integration = { stock, ours }[process.env.TRIAL_ENTRY]({
    ...config,
    cubbydb: process.env.TRIAL_URL ? { ...config.cubbydb, url: process.env.TRIAL_URL } : { extend: EXTEND },
    database: { ...config.database, entrypoint: beside("dialect.mjs") },
    plugins: [...config.plugins, probe("probe", "2026.01.15")],
    sandboxed: [probe("boxed", "nightly")],
    sandboxRunner: "@emdash-cms/sandbox-workerd/sandbox",
  });
  return [integration, { name: "trial", hooks: { "astro:config:setup": setup } }];
}
