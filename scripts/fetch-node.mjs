// Unpacks the Node project's newest build of a major version, with its npm and its headers, into a new folder.
// The npm package `node` is somebody else's copy, so this one comes from nodejs.org, or from NODEJS_ORG_MIRROR.
//
//   node scripts/fetch-node.mjs MAJOR FOLDER

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

const [major, folder] = process.argv.slice(2);
const releases = `${process.env.NODEJS_ORG_MIRROR || "https://nodejs.org/dist"}/latest-v${major}.x`;

async function download(name) {
  const response = await fetch(`${releases}/${name}`, { signal: AbortSignal.timeout(600_000) });
  if (!response.ok) throw new Error(`${name} has the status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

mkdirSync(dirname(folder), { recursive: true });
const unpacked = mkdtempSync(`${folder}.`);
try {
  const ending = `-${process.platform}-${process.arch}.tar.gz`;
  const line = String(await download("SHASUMS256.txt")).split("\n").find((entry) => entry.endsWith(ending));
  if (!line) throw new Error(`no file's name ends in ${ending}`);
  const [checksum, name] = line.split(/ +/);
  const input = await download(name);
  if (createHash("sha256").update(input).digest("hex") !== checksum) throw new Error(`${name} has the wrong checksum`);
  execFileSync("tar", ["-xzf", "-", "--strip-components=1", "--no-same-owner", "-C", unpacked], { input });
  execFileSync(join(unpacked, "bin/node"), ["--version"]); // It needs glibc.
  renameSync(unpacked, folder);
} catch (error) {
  console.error(`cannot fetch Node from ${releases}: ${error.cause?.message || error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(unpacked, { recursive: true, force: true });
}
