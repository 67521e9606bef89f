// Programs that use the installed package, as TypeScript, esbuild, Vite and Next build them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { USER, npm } from "../rig/packages.mjs";
import { REPOSITORY, folder, output } from "../rig/programs.mjs";

const ROUND_TRIP = `
  import { open } from "cubbydb";
  async function roundTrip() {
    const { provider } = await open("memory:");
    await provider.set("a", "it works");
    return provider.get("a");
  }`;
const PROGRAM = `${ROUND_TRIP} roundTrip().then(console.log);`;

const { exports, peerDependencies = {} } = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"));
const ENTRIES = Object.keys(exports).filter((entry) => exports[entry].types);
const needsPeer = (entry) => Object.keys(peerDependencies).some((name) => name.includes(entry.slice(2)));

function write(root, name, text) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}

const node = (cwd, ...args) => output(process.execPath, args, { cwd, env: USER, timeout: 900_000 });

async function typescript(root, entries, ...more) {
  const code = `${entries.map((entry, n) => `export * as entry${n} from "cubbydb${entry.slice(1)}";`).join("\n")}
    import { open } from "cubbydb";
    // @ts-expect-error: without the package's types, this would pass.
    export const store = open(1);`;
  for (const name of ["typed.ts", "typed.cts", "typed.mts"]) write(root, name, code);
  const resolutions = [
    ["commonjs", "node10", "typed.ts"],
    ["node16", "node16", "typed.cts", "typed.mts"],
    ["nodenext", "nodenext", "typed.cts", "typed.mts"],
    ["esnext", "bundler", "typed.ts"],
  ];
  for (const [module, resolution, ...names] of resolutions) {
    const flags = ["--strict", "--noEmit", "--skipDefaultLibCheck", "--target", "es2022", "--module", module, ...more];
    await node(root, "node_modules/typescript/bin/tsc", ...flags, "--moduleResolution", resolution, ...names);
  }
}

async function esbuild(root) {
  write(root, "program.mjs", PROGRAM);
  for (const [format, name] of [["esm", "out.mjs"], ["cjs", "out.cjs"]]) {
    const options = { absWorkingDir: root, entryPoints: ["program.mjs"], bundle: true, platform: "node", format };
    for (const external of [["cubbydb"], []]) {
      assert.deepEqual(buildSync({ ...options, external, outfile: `esbuild/${name}` }).warnings, []);
      assert.equal(await node(root, `esbuild/${name}`), "it works\n");
    }
    const elsewhere = folder();
    cpSync(join(root, "esbuild", name), join(elsewhere, name));
    await assert.rejects(node(elsewhere, name), { stderr: /mark "cubbydb" as external/ });
  }
}

async function vite(root) {
  write(root, "program.mjs", PROGRAM);
  for (const ssr of [{}, { noExternal: true }]) {
    write(root, "vite.config.mjs", `export default ${JSON.stringify({ ssr })};`);
    await node(root, "node_modules/vite/bin/vite.js", "build", "--ssr", "program.mjs", "--outDir", "vite");
    assert.equal(await node(root, "vite/program.mjs"), "it works\n");
  }
}

async function next(root, t) {
  const site = join(root, "next");
  const route = 'export const dynamic = "force-dynamic"; export const GET = async () => new Response(await roundTrip());';
  write(site, "app/route.js", `${ROUND_TRIP} ${route}`);
  const cli = join(root, "node_modules/next/dist/bin/next");
  for (const config of [{}, { serverExternalPackages: ["cubbydb"] }]) {
    write(site, "next.config.mjs", `export default ${JSON.stringify(config)};`);
    await node(site, cli, "build");
    const args = [cli, "start", "--hostname", "127.0.0.1", "--port", "0"];
    const server = spawn(process.execPath, args, { cwd: site, env: USER, stdio: ["ignore", "pipe", "inherit"] });
    const ended = once(server, "exit");
    t.after(() => server.kill("SIGKILL") && ended);
    let url;
    for await (const line of createInterface(server.stdout)) if ((url = line.match(/http:\/\/127[\d.:]+/)?.[0])) break;
    assert.equal(await (await fetch(url)).text(), "it works");
  }
}

/** `installed` is a project that has the package. */
export async function bundlers(t, installed) {
  const root = folder();
  for (const name of ["package.json", "package-lock.json"]) cpSync(new URL(name, import.meta.url), join(root, name));
  await npm(["ci", "--ignore-scripts"], root);
  cpSync(join(installed, "node_modules"), join(root, "node_modules"), { recursive: true, verbatimSymlinks: true });

  await t.test("every entry has types under every module resolution", async () => {
    await typescript(root, ENTRIES.filter((entry) => !needsPeer(entry)));
    // The other declarations import packages that are not installed here.
    await typescript(root, ENTRIES, "--skipLibCheck");
  });
  await t.test("esbuild's bundles run, or say what to mark as external", () => esbuild(root));
  await t.test("Vite's server builds run", () => vite(root));
  await t.test("a route of Next runs", (each) => next(root, each));
}
