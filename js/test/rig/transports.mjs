// Each way to reach a `ctx`. A transport runs groups of the suite on a database, and gives the report.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "cubbydb/client";
import { Miniflare } from "miniflare";
import throughAddon from "../entries/addon.mjs";
import throughClient from "../entries/client.mjs";
import { GROUPS, run } from "../suite/index.mjs";
import { BINARY, REPOSITORY, bundle, cubbydb, folder, output, serve } from "./programs.mjs";

export const MANIFEST = join(REPOSITORY, "js/test/suite/manifest.json");

async function served(t, { groups, database }) {
  const token = await cubbydb(database, "token", "create", "suite");
  const hostToken = await cubbydb(database, "token", "create", "--host");
  return { groups, token, hostToken, url: await serve(t, database) };
}

async function deno(entry, job, ...permissions) {
  const args = ["run", "--no-lock", ...permissions, "js/test/entries/deno.mjs", entry, JSON.stringify(job)];
  const env = { ...process.env, DENO_DIR: folder(), DENO_NO_UPDATE_CHECK: "1" };
  return JSON.parse(await output("deno", args, { cwd: REPOSITORY, env }));
}

/** Not `node:readline`, which also ends a line at U+2028 and U+2029. */
async function* lines(stream) {
  let rest = "";
  for await (const text of stream.setEncoding("utf8")) {
    const parts = text.split("\n");
    parts[0] = rest + parts[0];
    rest = parts.pop();
    yield* parts;
  }
}

export const TRANSPORTS = {
  addon: (_, job) => throughAddon(job),
  "addon in Deno": (_, job) => deno("addon", job, "--allow-ffi", "--allow-read"),
  client: async (t, job) => throughClient(await served(t, job)),
  "client in Deno": async (t, job) => deno("client", await served(t, job), "--allow-read=js", "--allow-net=127.0.0.1"),

  async "client in workerd"(t, job) {
    const settings = { host: "127.0.0.1", cf: false, telemetry: { enabled: false }, compatibilityDate: "2026-04-01" };
    const workerd = new Miniflare({ ...settings, modules: true, script: bundle("entries/worker.mjs") });
    t.after(() => workerd.dispose());
    const body = JSON.stringify(await served(t, job));
    const reply = await workerd.dispatchFetch(await workerd.ready, { method: "POST", body });
    assert.ok(reply.ok, await reply.clone().text());
    return reply.json();
  },

  /** The client, with `cubbydb bridge` in place of a server. Replies to long polls come out of order. */
  async stdio(t, { groups, database }) {
    const bridge = spawn(BINARY, ["--db", database, "bridge", MANIFEST], { stdio: ["pipe", "pipe", "inherit"] });
    const [ended, awaited] = [once(bridge, "exit"), new Map()];
    t.after(() => bridge.stdin.end() && ended);
    async function handOut() {
      for await (const line of lines(bridge.stdout)) {
        const reply = JSON.parse(line);
        // A line that cannot be read has a reply without an id. It is the oldest but for long polls.
        const id = reply.id ?? [...awaited].find(([, { waits }]) => !waits)[0];
        awaited.get(id).resolve(Response.json(reply));
        awaited.delete(id);
      }
    }
    void handOut();
    let lastId = 0;
    const fetch = (_, { body, signal }) =>
      new Promise((resolve, reject) => {
        awaited.set(++lastId, { resolve, waits: body.includes('"waitMs"') });
        signal.addEventListener("abort", reject);
        bridge.stdin.write(`${body.replace('"id":1', `"id":${lastId}`)}\n`);
      });
    return run(groups, { ...connect("https://storage.invalid", "token", { fetch }), provider: undefined });
  },

  async sandbox(_, { groups, database }) {
    const plugin = folder();
    copyFileSync(MANIFEST, join(plugin, "manifest.json"));
    writeFileSync(join(plugin, "plugin.mjs"), bundle("entries/plugin.mjs"));
    const limits = ["--cpu-ms", "60000", "--wall-ms", "150000"];
    return JSON.parse(await cubbydb(database, "run", plugin, "--hook", "run", "--input", JSON.stringify(groups), ...limits));
  },
};

/** The others carry only a plugin's calls. */
export const hasProvider = (transport) => !["sandbox", "stdio"].includes(transport);

/** Runs groups of the suite through a transport, and makes a subtest of each case. */
export async function runSuite(t, transport, database, groups) {
  await cubbydb(database, "plugin", "install", MANIFEST);
  const report = await TRANSPORTS[transport](t, { groups, database });
  for (const group of groups) {
    for (const name of Object.keys(GROUPS[group])) {
      await t.test(`${group}: ${name}`, () => assert.ok(report[group][name] === "ok", report[group][name]));
    }
  }
}
