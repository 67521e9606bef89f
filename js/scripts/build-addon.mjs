// Builds the addon for this platform and puts it in the package.
// Set CUBBYDB_ADDON to a library that cargo has already built to use that instead.

import { spawnSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { ADDON } from "../dist/addon/file.js";

function build() {
  const args = ["build", "--release", "--locked", "--package=cubbydb-node", "--message-format=json-render-diagnostics"];
  const cargo = spawnSync("cargo", args, { stdio: ["ignore", "pipe", "inherit"], encoding: "utf8", maxBuffer: 2 ** 28 });
  if (cargo.status !== 0) {
    console.error(`The addon was not built. It needs Rust's cargo and a C compiler. ${cargo.error?.message ?? ""}`);
    process.exit(1);
  }
  const messages = cargo.stdout.trim().split("\n").map((line) => JSON.parse(line));
  return messages.findLast(({ target }) => target?.name === "cubbydb_node").filenames[0];
}

const library = process.env.CUBBYDB_ADDON || build();
// Writing over a library crashes the processes that have it loaded.
rmSync(ADDON, { force: true });
copyFileSync(library, ADDON);
