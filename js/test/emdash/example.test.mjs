// The example site as its readers meet it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, test } from "node:test";
import { examples } from "../rig/manual.mjs";
import { counts, newSqlite, plant } from "./databases.mjs";
import { createForm, submit } from "./forms.mjs";
import { EXAMPLE, SANDBOX, during, killAll, launch, start, until } from "./site.mjs";

afterEach(killAll);

const unspaced = (code) => code.replaceAll(/\s/g, "");

/** The page of the example that reads by its additions. Only the dev server lets a script have an admin's session. */
async function checkInbox({ origin }) {
  const signedIn = await fetch(`${origin}/_emdash/api/setup/dev-bypass?content=0`, { redirect: "manual" });
  const cookie = signedIn.headers.getSetCookie().map((line) => line.split(";")[0]).join("; ");
  for (const [query, isFound] of [["q=hel&email=Visitor@example.com", true], ["", true], ["q=bye", false], ["topic=bread", false]]) {
    const page = await fetch(`${origin}/inbox?${query}`, { headers: { cookie } });
    assert.deepEqual([query, page.status, /example.com: Hello/.test(await page.text())], [query, 200, isFound]);
  }
}

test("the manual's changed line and additions are the example's", () => {
  const config = readFileSync(join(EXAMPLE, "astro.config.mjs"), "utf8");
  for (const page of ["README.md", "docs/from-emdash.md"]) assert.ok(config.includes(/^\+(.*)/m.exec(examples(page, "diff")[0])[1]), page);
  assert.ok(unspaced(config).includes(unspaced(examples("docs/from-emdash.md", "js")[0])));
});

test("the demo builds, starts and fills a site, and leaves its admin to be set up", async () => {
  const db = newSqlite();
  const demo = await launch("demo", db);
  const address = () => /The site is at (\S+),/.exec(demo.output)?.[1];
  await until("the demo", () => demo.end !== null || address());
  assert.match(demo.output, /visitor59@example.com[^]*The best match[^]*book the course[^]*"score"[^]*The site is at/);
  assert.equal((await fetch(`${address()}/inbox`)).status, 403);
  assert.deepEqual(await counts(db, "emdash-forms", "submissions"), { emdash: 0, store: 60 });
  assert.match(await (await fetch(address())).text(), /Rye bread is back[^]*<textarea/);
  assert.equal((await (await fetch(`${address()}/_emdash/api/setup/status`)).json()).data.needsSetup, true);
});

test("astro dev moves the data to the store that the setting names, for plugins in its process and in the sandbox", async () => {
  const db = newSqlite();
  await during("stock", db, () => plant(db, "boxed", "items", [["old", {}]]));
  const site = await start("dev", db, { ...SANDBOX, TRIAL_URL: db.store, CUBBYDB_URL: join(db.cwd, "unused.db") });
  await submit(site, await createForm(site), "Hello");
  await checkInbox(site);
  await site.as("boxed", "storage.items.put", "new", {});
  await site.stop();
  assert.deepEqual(await counts(db, "emdash-forms", "submissions"), { emdash: 0, store: 1 });
  assert.deepEqual(await counts(db, "boxed", "items"), { emdash: 1, store: 2 });
});

test("with `sandbox: false`, a sandboxed plugin's collections are in the store too", async () => {
  const db = newSqlite();
  const site = await start("ours", db, { TRIAL_SANDBOX: "bypassed" });
  await site.as("boxed", "storage.items.put", "new", {});
  assert.match(site.output, /Sandbox disabled/);
  assert.deepEqual(await counts(db, "boxed", "items"), { emdash: 0, store: 1 });
});
