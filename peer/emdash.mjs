// EmDash's storage layer, without the rest of the CMS.

import { readFileSync, readdirSync } from "node:fs";

import { Kysely, sql } from "kysely";

/** Something that a release exports only from one of its bundler's chunks. */
export async function internal(release, name) {
  const dist = new URL(`node_modules/${release}/dist/`, import.meta.url);
  const exported = new RegExp(`^export \\{.*\\b${name} as (\\w+)`, "m");
  for (const file of readdirSync(dist).filter((entry) => entry.endsWith(".mjs"))) {
    const alias = readFileSync(new URL(file, dist), "utf8").match(exported)?.[1];
    if (alias) return import(new URL(file, dist)).then((chunk) => chunk[alias]);
  }
  throw new Error(`${release} does not export ${name}`);
}

/** A SQLite file or a PostgreSQL URL, with the tables of "emdash" or "emdash-0.32". */
export async function open(release, url) {
  const isServer = url.startsWith("postgres");
  const driver = await import(isServer ? `${release}/db/postgres` : "emdash/db/sqlite");
  const dialect = driver.createDialect(isServer ? { connectionString: url } : { url });
  const db = new Kysely({ dialect });
  const { runMigrations } = await import(`${release}/db`);
  // Unless it is told the schema, Kysely takes the tables of any other for its own.
  const own = isServer ? (await sql`SELECT current_schema() AS name`.execute(db)).rows[0].name : undefined;
  await runMigrations(db, { migrationTableSchema: own });
  return db;
}
