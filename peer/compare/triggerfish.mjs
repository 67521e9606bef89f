// `cubbydb/triggerfish` beside a plain `node:sqlite` table, in this one process.
//
//   node triggerfish.mjs FOLDER     KEYS sets another size

import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { createStorage } from "../../js/dist/triggerfish.js";
import { measure } from "./measure.mjs";
import { digits, time } from "./report.mjs";

const KEYS = Number(process.env.KEYS ?? 100_000);
const GROUP = 100;
const keyOf = (n) => `conv:${Math.floor(n / GROUP)}:${String(n % GROUP).padStart(2, "0")}`;
const valueOf = (n) => JSON.stringify({ sequence: n, role: "user", content: "word ".repeat(40) });
/** Spreads consecutive calls over the whole table. */
const scattered = (n) => (n * 7919) % KEYS;

/** Fills a table, and gives a provider over it that lists with `LIKE`. */
function plain(file, durability) {
  const database = new DatabaseSync(file);
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${durability}`);
  database.exec("CREATE TABLE kv (key TEXT PRIMARY KEY, value TEXT NOT NULL)");
  const [get, set, list] = [
    "SELECT value FROM kv WHERE key = ?",
    "INSERT OR REPLACE INTO kv VALUES (?, ?)",
    "SELECT key FROM kv WHERE key LIKE ? || '%'",
  ].map((sql) => database.prepare(sql));
  database.exec("BEGIN");
  for (let n = 0; n < KEYS; n++) set.run(keyOf(n), valueOf(n));
  database.exec("COMMIT");
  return {
    get: async (key) => get.get(key)?.value ?? null,
    set: async (key, value) => void set.run(key, value),
    list: async (prefix) => list.all(prefix).map(({ key }) => key),
    close: async () => database.close(),
  };
}

const CALLS = [
  { name: "`get`", run: (storage, n) => storage.get(keyOf(scattered(n))) },
  { name: `\`list\` of ${GROUP} keys`, run: (storage, n) => storage.list(`conv:${Math.floor(scattered(n) / GROUP)}:`) },
  { name: "`set` of an existing key", writes: true, run: (storage, n) => storage.set(keyOf(scattered(n)), valueOf(-n)) },
  { name: "`set` of a new key", writes: true, run: (storage, n) => storage.set(keyOf(KEYS + n), valueOf(n)) },
];

const folder = mkdtempSync(join(process.argv[2], "triggerfish-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

console.log(`\n| Among ${KEYS.toLocaleString("en")} keys | Durability | CubbyDB | Plain table | Ratio |\n|---|---|--:|--:|--:|`);
for (const durability of ["full", "normal"]) {
  const [moved, own] = ["moved", "plain"].map((side) => join(folder, `${side}-${durability}.db`));
  await plain(moved, durability).close();
  const sides = [createStorage(`${moved}?durability=${durability}`), plain(own, durability)];
  for (const call of CALLS) {
    const [{ time: ours }, { time: theirs }] = await measure(call, sides.map((storage) => ({ submissions: storage })));
    console.log(`| ${call.name} | ${durability} | ${time(ours)} | ${time(theirs)} | ${digits(ours / theirs)} |`);
  }
  for (const side of sides) await side.close();
}
