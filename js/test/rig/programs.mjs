// The programs that the tests start, and the folders that they work in.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { buildSync } from "esbuild";

export const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));
export const BINARY = process.env.CUBBYDB ?? join(REPOSITORY, "target/debug/cubbydb");

const SCRATCH = mkdtempSync(join(tmpdir(), "cubbydb-js-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));
process.env.CUBBYDB_HOME = join(SCRATCH, "home");

/** An empty folder that goes with this process. */
export const folder = () => mkdtempSync(join(SCRATCH, "test-"));

/** Gives what a program printed, if it succeeds. */
export async function output(program, args, options) {
  try {
    return (await promisify(execFile)(program, args, { timeout: 180_000, ...options })).stdout;
  } catch (error) {
    error.message += error.stdout ?? "";
    throw error;
  }
}

export const cubbydb = (database, ...args) => output(BINARY, ["--db", database, ...args]);

/** Runs `cubbydb serve` until the test ends, and gives its URL. */
export async function serve(t, database, ...args) {
  const server = spawn(BINARY, ["--db", database, "serve", "--listen", "127.0.0.1:0", "--log", "error", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  t.after(() => server.kill() && ended);
  for await (const line of createInterface(server.stdout)) return JSON.parse(line).url;
  throw new Error("the server did not start");
}

/** One module with all that a file under js/test imports. */
export function bundle(file) {
  const entryPoints = [join(REPOSITORY, "js/test", file)];
  return buildSync({ entryPoints, bundle: true, format: "esm", platform: "neutral", write: false }).outputFiles[0].text;
}
