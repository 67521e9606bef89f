// Bundles the sandbox's JavaScript into its crate, which then builds with cargo alone.
// With --check, fails if the crate's copy is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const target = new URL("../../crates/cubbydb-sandbox/src/runtime.generated.js", import.meta.url);

const [{ text }] = buildSync({
  absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
  entryPoints: ["js/src/sandbox/runtime.ts"],
  bundle: true,
  format: "esm",
  target: "es2024",
  minifyWhitespace: true,
  lineLimit: 120,
  banner: { js: "// @generated from js/src/sandbox by `npm run build:sandbox`. Do not edit." },
  write: false,
}).outputFiles;

if (!process.argv.includes("--check")) {
  writeFileSync(target, text);
} else if (readFileSync(target, "utf8") !== text) {
  console.error(`${fileURLToPath(target)} is out of date; run \`npm run build:sandbox\``);
  process.exitCode = 1;
}
