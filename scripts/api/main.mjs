// Holds the public API of the library crates against that of the last release, which is kept in released/.
//
//   node scripts/api/main.mjs            fails if a released fact no longer holds
//   node scripts/api/main.mjs record     at a release, records the API as it is

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { facts } from "./facts.mjs";

const CRATES = ["cubbydb", "cubbydb-console", "cubbydb-host", "cubbydb-sandbox", "cubbydb-server"];

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const env = { ...process.env, RUSTDOC: here("rustdoc") };
const cargo = (args) =>
  execFileSync("cargo", [...args.split(" "), "--locked", "--no-deps"], { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const workspace = JSON.parse(cargo("metadata --format-version 1"));

function api(name) {
  const file = join(workspace.target_directory, "doc", `${name.replaceAll("-", "_")}.json`);
  const { features } = workspace.packages.find((crate) => crate.name === name);
  return [
    ...Object.keys(features).filter((feature) => feature !== "operator").map((feature) => `${name} has the feature ${feature}`),
    ...(features.default ?? []).map((feature) => `${name} has the feature ${feature} by default`),
    ...facts(JSON.parse(readFileSync(file, "utf8"))),
  ];
}

// Selecting the workspace and an example gives the dependencies the features that clippy has checked them with.
cargo("doc --quiet --workspace --all-features --lib --example custom_provider");
const complete = Object.fromEntries(CRATES.map((name) => [name, api(name)]));
// So that nothing moves behind a feature unnoticed.
cargo("doc --quiet --package cubbydb");
const present = { ...complete, cubbydb: api("cubbydb"), "cubbydb-features": complete.cubbydb };

const snapshot = (name) => here(`released/${name}.txt`);

if (process.argv[2] === "record") {
  present["cubbydb-features"] = complete.cubbydb.filter((fact) => !present.cubbydb.includes(fact));
  for (const [name, lines] of Object.entries(present)) writeFileSync(snapshot(name), `${lines.join("\n")}\n`);
} else {
  for (const [name, lines] of Object.entries(present)) {
    const released = readFileSync(snapshot(name), "utf8").trim().split(/\r?\n/);
    const broken = released.filter((fact) => !lines.includes(fact));
    console.log(`${name}: ${released.length - broken.length} of ${released.length} released facts hold`);
    for (const fact of broken) {
      const subject = /^\S+?:? /.exec(fact)[0];
      const now = lines.filter((line) => line.startsWith(subject) && !released.includes(line));
      console.error([`  released: ${fact}`, ...now.map((line) => `       now: ${line}`)].join("\n"));
      process.exitCode = 1;
    }
  }
  if (process.exitCode) console.error("A program that was written against the release may no longer compile. See docs/upgrading.md.");
}
