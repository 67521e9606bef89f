// What a host adds to a plugin's collection, and its own handle on one.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "cubbydb";
import { folder } from "./rig/programs.mjs";
import { INVALID } from "./suite/assert.mjs";

const FORMS = { id: "@acme/forms", version: "1.0.0", storage: { submissions: { indexes: ["status"] } } };
const PATH = "@acme/forms/submissions";
const ADDITIONS = { indexes: ["lower(data.email)"], search: { fields: ["data"] } };
const ANN = { status: "new", subject: "Tea", data: { email: "Ann@example.com", message: "Rye bread" } };
const BY_EMAIL = { "lower(data.email)": "ann@example.com" };
const NOT_INDEXED = { name: "StorageQueryError", code: "STORAGE_FIELD_NOT_INDEXED" };
const DENIED = { name: "StorageAccessError", code: "STORAGE_ACCESS_DENIED" };

async function opened(t, file = join(folder(), "test.db")) {
  const store = await open(file);
  t.after(store.close);
  const { submissions } = (await store.load(FORMS)).storage;
  await submissions.put("a", ANN);
  return { file, store, submissions, own: store.collection(PATH) };
}

const found = async (collection, text) => (await collection.search(text)).items.map(({ id }) => id);

test("additions serve the host and not the plugin, and outlast its upgrade", async (t) => {
  const { store, own } = await opened(t);
  await assert.rejects(own.count(BY_EMAIL), NOT_INDEXED);
  const built = [{ collection: "submissions", fields: ["lower(data.email)"], unique: false }];
  assert.deepEqual(await store.extend(PATH, ADDITIONS), { built, dropped: [], builtSearch: ["submissions"], warnings: [] });

  const { submissions } = (await store.load({ ...FORMS, version: "2.0.0", storage: { submissions: { indexes: ["subject"] } } })).storage;
  assert.deepEqual([await own.count({ ...BY_EMAIL, subject: "Tea" }), await found(await store.collection(PATH), "rye")], [1, ["a"]]);
  await assert.rejects(submissions.count(BY_EMAIL), NOT_INDEXED);
  await assert.rejects(submissions.search("rye"), NOT_INDEXED);
  await assert.rejects(own.count({ status: "new" }), NOT_INDEXED);
  assert.deepEqual((await store.plugins())[0].additions, { submissions: ADDITIONS });

  assert.deepEqual((await store.extend(PATH, {})).droppedSearch, ["submissions"]);
  await assert.rejects(own.count(BY_EMAIL), NOT_INDEXED);
});

test("a handle sees what another store of the same database adds, replaces and purges", async (t) => {
  const { file, own } = await opened(t);
  const { store: other } = await opened(t, file);
  assert.equal(await own.count(), 1);
  await other.extend(PATH, ADDITIONS);
  assert.deepEqual([await own.count(BY_EMAIL), await found(own, "rye")], [1, ["a"]]);
  await other.extend(PATH, { search: { fields: ["subject"] } });
  assert.deepEqual([await found(own, "rye"), await found(own, "tea")], [[], ["a"]]);

  await other.purge(FORMS.id);
  await assert.rejects(own.get("a"), DENIED);
  await other.load(FORMS);
  await own.put("b", {});
  assert.equal(await other.collection(PATH).count(), 1);
});

test("a handle shares the plugin's order, and may follow a load and additions that are not awaited", async (t) => {
  const { store, submissions, own } = await opened(t);
  const reads = Array.from({ length: 40 }, (_, n) => {
    const [writer, reader] = n % 2 ? [own, submissions] : [submissions, own];
    writer.put("n", n);
    return reader.get("n");
  });
  assert.deepEqual(await Promise.all(reads), [...reads.keys()]);

  const [before, , , , , , after] = await Promise.all([
    own.count(),
    store.purge(FORMS.id),
    store.load(FORMS),
    store.extend(PATH, { indexes: ["subject"] }),
    store.extend(PATH, ADDITIONS),
    own.put("a", ANN),
    found(own, "rye"),
    store.remove(FORMS.id),
    assert.rejects(own.get("a"), DENIED),
  ]);
  assert.deepEqual([before, after], [2, ["a"]]);
});

test("a bad path or bad additions are refused", async (t) => {
  const { store, own } = await opened(t);
  for (const args of [[], ["submissions"], [PATH, { scan: true }]]) assert.throws(() => store.collection(...args), INVALID);
  for (const args of [[PATH], [1, {}], ["submissions", {}], [PATH, new Map()]]) await assert.rejects(store.extend(...args), INVALID);
  for (const additions of [{ uniqueIndexes: ["a"] }, { indexes: ["tags[*]"] }, { index: [] }, null]) {
    await assert.rejects(store.extend(PATH, additions), { code: "STORAGE_INVALID_MANIFEST" });
  }
  for (const path of ["other/submissions", "@acme/forms/other", "@acme/forms/$kv", "$host/keys"]) {
    await assert.rejects(store.extend(path, {}), DENIED);
    await assert.rejects(store.collection(path).count(), DENIED);
  }
  await store.close();
  await assert.rejects(own.search("rye"), /closed/);
});
