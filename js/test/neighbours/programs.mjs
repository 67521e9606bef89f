// The processes that the tests start: `node programs.mjs PROGRAM LIBRARY FILE [ARGUMENT]`.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { writeSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { LIBRARIES, MANIFEST, connect, locks, open } from "./libraries.mjs";

const [program, library, file, argument] = process.argv.slice(2);

/** The line is in the pipe before the next write starts, so a kill loses none. */
const say = (line) => writeSync(1, `${line}\n`);
const stay = () => setInterval(() => {}, 60_000);

await {
  /** Opens the file, runs one query and closes. The last connection to close removes the WAL. */
  query() {
    const connection = LIBRARIES[library](file, 0);
    try {
      // This may be more than the pipe takes at once, which `say` would cut short.
      console.log(JSON.stringify(connection.prepare(argument).all().map((row) => Object.values(row)[0])));
    } catch (error) {
      console.log(JSON.stringify(error.message));
    }
    connection.close();
  },

  /** Reads again and again, each time on a new connection, and fails if anything goes missing. */
  async reader() {
    for (let seen = 0; ; await setTimeout(5)) {
      const connection = LIBRARIES[library](file, 120_000);
      const { rows } = connection.prepare("SELECT count(*) AS rows FROM own").get();
      assert.ok(rows >= seen, `${rows} rows after ${seen}`);
      seen = rows;
      connection.close();
    }
  },

  /** Writes through both libraries at once. Each closes and reopens while the other writes on. */
  async writer() {
    async function throughStore() {
      for (let n = 0; ; ) {
        const store = await open(file);
        const { docs } = (await store.load(MANIFEST)).storage;
        const put = (id) => docs.put(id, { n, filler: "x".repeat(2000) }).then(() => say(`docs ${id}`));
        for (const end = n + 8; n < end; n++) {
          await Promise.all([put(`${argument}-${n}a`), put(`${argument}-${n}b`), docs.count()]);
        }
        await store.close();
      }
    }
    async function throughLibrary() {
      for (let n = 0; ; ) {
        const connection = connect(library, file);
        for (const end = n + 45; n < end; n++) {
          connection.prepare("INSERT INTO own VALUES (?)").run(`${argument}-${n}`);
          say(`own ${argument}-${n}`);
          await (n % 3 ? setImmediate() : setTimeout(1));
        }
        connection.close();
      }
    }
    async function startChildren() {
      for (;;) await promisify(execFile)("sleep", ["0.02"]);
    }
    await Promise.all([throughStore(), throughLibrary(), startChildren()]);
  },

  /** The other library comes and goes between the store's writes. */
  async visited() {
    const keys = (await open(file)).provider;
    await keys.set("0", "before");
    const visitor = LIBRARIES[library](file, 120_000);
    visitor.prepare("SELECT count(*) FROM sqlite_schema").get();
    visitor.close();
    for (let n = 1; n <= 20; n++) await keys.set(`${n}`, "after");
    say("written");
    stay();
  },

  /** Leaves a child that outlives it. */
  async parent() {
    await (await open(file)).provider.set("key", "value");
    say(spawn("sleep", ["600"], { stdio: "ignore", detached: true }).pid);
    stay();
  },

  /** Tries to open a store in the file that it is using, and then writes on. */
  async refused() {
    const connection = connect(library, file);
    const held = locks(file, "POSIX");
    const refusal = () => open(file).then(() => ({}), ({ code, message }) => ({ code, message }));
    const errors = [await refusal(), await refusal()];
    connection.exec("INSERT INTO own VALUES ('after')");

    for (const value of ["new", "again"]) {
      const stores = await Promise.all([open(`${file}.alone`), open(`${file}.alone`)]);
      await stores[0].provider.set("key", value);
      assert.equal(await stores[1].provider.get("key"), value);
      await Promise.all(stores.map((store) => store.close()));
    }
    say(JSON.stringify({ errors, locks: [held, locks(file, "POSIX")] }));
    stay();
  },
}[program]();
