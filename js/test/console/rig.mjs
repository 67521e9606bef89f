// A console on the sample data, and a browser that is logged in to it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pg from "pg";
import { chromium } from "playwright-core";
import { BINARY, REPOSITORY, folder, output } from "../rig/programs.mjs";

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Passes connections on to a server, except between `cut` and `mend`. */
async function proxyTo({ hostname, port }) {
  const sockets = new Set();
  let isCut = false;
  const server = createServer({ noDelay: true }, (near) => {
    if (isCut) return void near.destroy();
    const far = connect({ host: hostname, port, noDelay: true });
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(one);
      one.pipe(other);
      one.on("error", () => other.destroy()).on("close", () => sockets.delete(one) && other.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return { port: server.address().port, cut, mend: () => void (isCut = false) };
}

async function sql(statement) {
  const client = new pg.Client(process.env.CUBBYDB_TEST_POSTGRES);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** A home with the sample in it. On PostgreSQL it has a schema of its own, behind a proxy. */
export async function sampleSite(backend) {
  const home = folder();
  const env = { ...process.env, SAMPLE_KEY: randomBytes(32).toString("base64") };
  const [schema, consoles] = [`console_${randomBytes(4).toString("hex")}`, []];
  let proxy;
  if (backend === "PostgreSQL") {
    assert.ok(env.CUBBYDB_TEST_POSTGRES, "run this through scripts/test, which starts PostgreSQL");
    const url = new URL(env.CUBBYDB_TEST_POSTGRES);
    proxy = await proxyTo(url);
    await sql(`CREATE SCHEMA ${schema}`);
    env.SAMPLE_DATABASE = Object.assign(url, { port: proxy.port, search: `schema=${schema}&timeout_ms=20000` }).href;
  }
  await output(process.execPath, [join(REPOSITORY, "examples/console/fill.mjs"), BINARY, home], { env });

  return {
    home,
    proxy,
    cli: async (...args) => (await output(BINARY, ["--home", home, ...args], { env, maxBuffer: 1 << 26 })).trim(),
    /** Starts a console. Without `location`, it is on this home. */
    async console(args = [], location = ["--home", home]) {
      const server = spawn(BINARY, [...location, "console", ...args], { env, stdio: ["ignore", "pipe", "ignore"] });
      const ended = once(server, "exit");
      const stop = () => (server.kill(), ended);
      consoles.push(stop);
      return { link: await printedLink(server), stop };
    },
    async close() {
      await Promise.all(consoles.map((stop) => stop()));
      if (proxy) await sql(`DROP SCHEMA ${schema} CASCADE`);
    },
  };
}

export async function printedLink(server) {
  for await (const line of createInterface(server.stdout)) return JSON.parse(line).url;
  throw new Error("the console did not start");
}

const named = (role, name, within) => within.getByRole(role, { name, exact: true }).first();

/** A tab, with the verbs of someone who uses it. An uncaught error or a breach of the policy goes to `faults`. */
export async function openTab(context, link, faults) {
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  await page.goto(link);
  const dialog = page.getByRole("dialog").last();
  return {
    page,
    dialog,
    visit: (screen, params = {}) => page.goto(`${link.split("#")[0]}#/${screen}?${new URLSearchParams(params)}`),
    press: (name, within = page) => named("button", name, within).click(),
    follow: (name, within = page.locator("main")) => named("link", name, within).click(),
    confirm: (name) => named("button", name, dialog).click(),
    type: (label, text) => page.getByLabel(label, { exact: true }).fill(text),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    /** Waits until the table's first ids are these. */
    listed: (...ids) =>
      page.waitForFunction(
        (wanted) => wanted.every((id, row) => document.querySelectorAll("td.name")[row]?.textContent === id),
        ids,
      ),
    async downloaded(start) {
      const [file] = await Promise.all([page.waitForEvent("download"), start()]);
      const path = await file.path();
      return { path, name: file.suggestedFilename(), text: readFileSync(path, "utf8") };
    },
  };
}
