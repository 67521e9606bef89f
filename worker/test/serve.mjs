// Runs the Worker and its databases on loopback: serve.mjs PORT FOLDER TOKEN
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Miniflare } from "miniflare";

const DATABASES = 1500; // Each test takes one, and they are never given out again.
const [port, folder, token] = process.argv.slice(2);
const root = fileURLToPath(new URL("..", import.meta.url));

const miniflare = new Miniflare({
  host: "127.0.0.1",
  port: Number(port),
  cf: false,
  telemetry: { enabled: false },
  unsafeLocalExplorer: true,
  compatibilityDate: "2026-04-01",
  modulesRoot: root,
  modules: ["test/router.mjs", "dist/index.js"].map((file) => ({ type: "ESModule", path: join(root, file) })),
  bindings: { TOKEN: token },
  d1Databases: Array.from({ length: DATABASES }, (_, number) => `DB${number}`),
  d1Persist: join(folder, "data"),
});
await miniflare.ready;
writeFileSync(join(folder, "ready"), "");
