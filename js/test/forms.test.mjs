// The example plugin's routes that look inside its submissions.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { REPOSITORY, cubbydb, folder } from "./rig/programs.mjs";

const FORMS = join(REPOSITORY, "examples/forms");

test("the example finds submissions by tag, page, sender and word", async () => {
  const database = join(folder(), "test.db");
  const route = async (name, ...args) => JSON.parse(await cubbydb(database, "run", FORMS, "--route", name, ...args));
  const ids = async (name) => (await route(name)).submissions.map(({ id }) => id);
  await cubbydb(database, "run", FORMS, "--hook", "plugin:install");
  await cubbydb(database, "import", "forms/submissions", join(FORMS, "submissions.jsonl"));
  const input = { id: "new", formId: "contact", email: "Ann@Example.com", message: "Two invoices", tags: ["billing"], page: "/jobs" };
  await route("submit", "--input", JSON.stringify(input));

  const billing = await ids("tagged?tag=billing");
  assert.deepEqual([billing[0], billing.length], ["new", 5]);
  assert.deepEqual(await ids("from?email=ann@example.COM"), ["new"]);
  assert.equal((await route("pages"))["/jobs"], 1);
  const invoices = await ids("search?q=invo");
  assert.deepEqual([invoices[0], invoices.length], ["new", 2]);
  assert.deepEqual(await ids("search?q=cruise"), [], "spam is left out");
});
