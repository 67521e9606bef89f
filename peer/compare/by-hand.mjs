// The baseline: one table with a typed column for each field, and prepared statements.

import { DatabaseSync } from "node:sqlite";
import pg from "pg";
import { INDEXES } from "./forms.mjs";

const FIELDS = ["formId", "status", "createdAt", "score", "email", "subject", "message", "reviewCount"];
const quoted = (fields) => fields.map((field) => `"${field}"`).join(", ");
const COLUMNS = quoted(["id", ...FIELDS]);
const REPLACE = `ON CONFLICT (id) DO UPDATE SET ${FIELDS.map((field) => `"${field}" = excluded."${field}"`)}`;

const values = ({ id, data }) => [id, ...FIELDS.map((field) => data[field])];
const asItem = ({ id, ...data }) => ({ id, data });

function sqlite(path) {
  const db = new DatabaseSync(path);
  db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 16000");
  const prepared = new Map();
  const run = (sql, parameters = []) => {
    if (!prepared.has(sql)) prepared.set(sql, db.prepare(sql.replaceAll(/\$\d+/g, "?")));
    return prepared.get(sql).all(...parameters);
  };
  const putMany = (insert, items) => {
    run("BEGIN");
    for (const item of items) run(insert, values(item));
    run("COMMIT");
  };
  return { run, putMany, text: "text", close: () => db.close() };
}

async function postgres(url) {
  const client = new pg.Client(url);
  await client.connect();
  const names = new Map();
  const run = async (text, parameters) => {
    if (!names.has(text)) names.set(text, `s${names.size}`);
    return (await client.query({ name: names.get(text), text, values: parameters })).rows;
  };
  const select = `SELECT * FROM json_populate_recordset(NULL::submissions, $1)`;
  const putMany = (_, items) =>
    run(`INSERT INTO submissions ${select} ${REPLACE}`, [JSON.stringify(items.map(({ id, data }) => ({ id, ...data })))]);
  return { run, putMany, text: 'text COLLATE "C"', close: () => client.end() };
}

/** It has only the calls that the comparison makes. A page is given as what follows `FROM`. */
export async function byHand(url) {
  const { run, putMany, text, close } = url.startsWith("postgres") ? await postgres(url) : sqlite(url);
  const type = (field) => ({ score: "double precision", reviewCount: "integer" })[field] ?? text;
  await run(`CREATE TABLE submissions (id ${text} PRIMARY KEY, ${FIELDS.map((field) => `"${field}" ${type(field)}`)})`);
  for (const fields of INDEXES) await run(`CREATE INDEX by_${fields.join("_")} ON submissions (${quoted(fields)})`);

  const insert = `INSERT INTO submissions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ${REPLACE}`;
  const review = `UPDATE submissions SET status = $1, "reviewCount" = "reviewCount" + 1 WHERE id = $2 AND score >= 0 RETURNING ${COLUMNS}`;
  const get = `SELECT ${COLUMNS} FROM submissions WHERE id = $1`;
  const submissions = {
    get: async (id) => asItem((await run(get, [id]))[0]).data,
    put: async (id, data) => void (await run(insert, values({ id, data }))),
    putMany: async (items) => void (await putMany(insert, items)),
    updateIf: async (id, { set }) => ({ applied: true, data: asItem((await run(review, [set.status, id]))[0]).data }),
    count: async ({ status }) => Number((await run("SELECT count(*) AS n FROM submissions WHERE status = $1", [status]))[0].n),
    page: async (rest) => (await run(`SELECT ${COLUMNS} FROM submissions ${rest} LIMIT 50`)).map(asItem),
  };
  return { submissions, close };
}
