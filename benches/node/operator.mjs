// The console's first screens as a collection grows, its scans, and the memory of the commands that read it all.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { open } from "../../js/dist/index.js";
import { item, items } from "../../peer/compare/forms.mjs";
import { BACKENDS, BINARY, FOLDER, timed } from "./places.mjs";
import { compare, median, time } from "./turns.mjs";

const LARGE = 10 * Number(process.env.DOCUMENTS ?? 100_000);
const PLACE = { plugin: "forms", collection: "submissions" };
/** No index has this field, and no document this value. */
const SCAN = { ...PLACE, filters: ['{"subject": "none"}'] };

const start = (url, ...words) => spawn(BINARY, ["--db", url, ...words], { stdio: ["ignore", "pipe", "inherit"] });

async function filled(create, count) {
  const { url, settle } = await create();
  const store = await open(url);
  const { storage } = await store.load({ id: "forms", storage: { submissions: { indexes: ["createdAt"] }, copies: {}, notes: {} } });
  for (let first = 0; first < count; first += 5000) await storage.submissions.putMany(items(first, 5000));
  await settle();
  const child = start(url, "console", "--listen", "127.0.0.1:0");
  const [line] = await once(createInterface(child.stdout), "line");
  const [address, login] = JSON.parse(line).url.split("#login=");
  async function call(name, input, signal) {
    const reply = await fetch(`${address}api/${name}`, { method: "POST", headers: { "cubbydb-login": login }, body: JSON.stringify(input), signal });
    assert.equal(reply.status, 200);
    return reply.json();
  }
  return { url, call, pid: child.pid, notes: storage.notes, stop: () => Promise.all([child.kill() && once(child, "exit"), store.close()]) };
}

const SCREENS = {
  "the overview": ({ call }) => call("outline", {}),
  "a collection's first screen": async ({ call }) => {
    await call("explain", PLACE);
    assert.equal((await call("page", PLACE)).rows.length, 50);
  },
};

/** The milliseconds of CPU that a process has used. Linux counts them in hundredths of a second. */
function cpu(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ");
  return 10 * (Number(fields[13]) + Number(fields[14]));
}

/** How long the console goes on working after the browser has left a scan. */
async function afterCancelling({ call, pid }) {
  await assert.rejects(call("page", SCAN, AbortSignal.timeout(100)));
  const before = cpu(pid);
  await setTimeout(2000);
  return cpu(pid) - before;
}

/** A plugin's `put` beside eight scans, over its time alone. */
async function besideScans({ call, notes }) {
  const { id, data } = item(0);
  async function sample() {
    const times = [];
    while (times.length < 200) times.push(await setTimeout(5).then(() => timed(() => notes.put(id, data))));
    return median(times);
  }
  const [alone, abort] = [await sample(), new AbortController()];
  const scans = Array.from({ length: 8 }, () => assert.rejects(call("count", SCAN, abort.signal)));
  const beside = await sample();
  abort.abort();
  await Promise.all(scans);
  return beside / alone;
}

/** A command's time and its peak memory, as last seen before it ended. */
async function command(url, ...words) {
  const [child, began] = [start(url, ...words), performance.now()];
  child.stdout.resume();
  let kilobytes = 0;
  while (child.exitCode === null) {
    kilobytes = readFileSync(`/proc/${child.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1] ?? kilobytes;
    await setTimeout(20);
  }
  assert.equal(child.exitCode, 0);
  return `${time(performance.now() - began)}, ${Math.round(kilobytes / 1024)} MB`;
}

const rows = new Map();
const note = (name, cell) => rows.set(name, [...(rows.get(name) ?? []), cell]);
for (const create of Object.values(BACKENDS)) {
  const [large, small, file] = [await filled(create, LARGE), await filled(create, LARGE / 10), join(FOLDER, "export.csv")];
  for (const [name, show] of Object.entries(SCREENS)) {
    const { times, ratio } = await compare({ run: () => show(large) }, { run: () => show(small) });
    note(`${name}, and over its time at a tenth`, `${time(times[0])}, ${ratio.toFixed(2)}`);
  }
  note("a scan of all of them", time(await timed(() => large.call("page", SCAN))));
  note("the console's CPU time after a scan is cancelled", `${await afterCancelling(large)} ms`);
  note("a plugin's `put` beside 8 scans, over its time alone", (await besideScans(large)).toFixed(2));
  await Promise.all([large.stop(), small.stop()]);
  note("`find`", await command(large.url, "find", item(7).data.email));
  note("`export` to CSV", await command(large.url, "export", "forms/submissions", file));
  note("`import` of that file", await command(large.url, "import", "forms/copies", file));
}
console.log(`\n| ${LARGE.toLocaleString("en")} documents | ${Object.keys(BACKENDS).join(" | ")} |\n|---|--:|--:|`);
for (const [name, cells] of rows) console.log(`| ${name} | ${cells.join(" | ")} |`);
