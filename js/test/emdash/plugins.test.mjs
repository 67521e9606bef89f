// What plugins see through `cubbydb/emdash`, in the site's process and in its sandbox.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { DATABASES, counts } from "./databases.mjs";
import { SANDBOX, during, killAll, start } from "./site.mjs";
import { PROBE } from "./trial/manifest.mjs";

/** From "Other answers" in docs/from-emdash.md. EmDash's depend on its database. */
const DOCUMENTED = {
  "a cut emoji in a document": { gives: "cut \uFFFD" },
  "a prefix in capitals": { gives: 0 },
  "a number as text in a filter": { gives: 0 },
};

const put = (id, n) => ({ method: "storage.put", params: { collection: "items", id, data: { n } } });

const ids = ({ items }) => items.map(({ id }) => id);

const oddResults = async (site) => ({ probe: await site.call("plugins/probe/odd"), boxed: await site.call("plugins/boxed/odd") });

/** Leaves what an install from the marketplace does. */
async function install(db, id) {
  const bundle = join(db.cwd, ".emdash/uploads/marketplace", id, "1.0.0");
  mkdirSync(bundle, { recursive: true });
  copyFileSync(new URL("trial/probe.mjs", import.meta.url), join(bundle, "backend.js"));
  writeFileSync(join(bundle, "manifest.json"), JSON.stringify({ ...PROBE, id, version: "1.0.0", capabilities: [], allowedHosts: [], admin: {} }));
  await db.sql(`INSERT INTO _plugin_state (plugin_id, version, status, source) VALUES ('${id}', '1.0.0', 'active', 'marketplace')`);
}

/** Two documents of `probe/items` with one slug, as from before its index was unique. */
async function storeDuplicates(db) {
  const [manifest, lines] = ["manifest.json", "items.jsonl"].map((name) => join(db.cwd, name));
  writeFileSync(manifest, JSON.stringify({ id: "probe", storage: { items: {} } }));
  writeFileSync(lines, ["a", "b"].map((id) => JSON.stringify({ id, data: { slug: "twin" } })).join("\n"));
  await db.cli("plugin", "install", manifest);
  await db.cli("import", "probe/items", lines);
}

for (const [name, newDatabase] of DATABASES) {
  describe(name, () => {
    let db, site, onStock;
    after(killAll);
    before(async () => {
      onStock = await during("stock", await newDatabase(), oddResults, SANDBOX);
      db = await newDatabase();
      await during("stock", db, async () => {
        for (const id of ["removed", "purged"]) await install(db, id);
      });
      await storeDuplicates(db);
      site = await start("ours", db, SANDBOX);
    });

    test("odd calls give what they give on stock EmDash, but for the documented differences", async () => {
      assert.deepEqual(onStock.probe["a limit as text"], { gives: ["d1", "d2"] });
      for (const [plugin, results] of Object.entries(await oddResults(site))) {
        assert.deepEqual(results, { ...onStock[plugin], ...DOCUMENTED });
        assert.equal((await counts(db, plugin, "odd")).emdash, 0);
      }
    });

    test("a setting saved through the admin API, a secret too, is what the plugin reads next", async () => {
      for (const values of [{ greeting: "Hello", apiKey: "first-secret" }, { greeting: "Hej", apiKey: "second-secret" }]) {
        await site.call("admin/plugins/probe/settings", { values }, "PUT");
        for (const [key, value] of Object.entries(values)) {
          assert.equal(await site.as("probe", "settings.get", key), value);
          assert.equal(await site.as("probe", "kv.get", `settings:${key}`), value);
        }
      }
      const [{ value }] = await db.sql("SELECT value FROM options WHERE name = 'plugin:probe:settings:apiKey'");
      assert.doesNotMatch(value, /second-secret/);

      await site.call("admin/plugins/emdash-forms/settings", { values: { turnstileSecretKey: "secret" } }, "PUT");
      assert.deepEqual(await site.forms("settings/turnstile-status"), { hasSiteKey: false, hasSecretKey: true });
    });

    test("a plugin in the site's process has CubbyDB's further calls, which cannot reach a setting", async () => {
      await site.as("probe", "atomic", [put("one", 1), put("two", 2)]);
      const where = { n: { gte: 1 } };
      assert.deepEqual((await site.as("probe", "storage.items.iterate", { where, orderBy: { n: "desc" } })).map(({ id }) => id), ["two", "one"]);
      assert.equal(await site.as("probe", "storage.items.deleteWhere", where), 2);
      await assert.rejects(site.as("probe", "atomic", [{ method: "kv.set", params: { key: "settings:greeting", value: 1 } }]), /use ctx.settings/);
    });

    test("a plugin's terms serve it wherever it runs, and its search in the site's process", async () => {
      const posts = [
        { id: "a", data: { n: 1, author: { email: "Ann@example.com" }, tags: ["tea"], title: "Opening hours", body: "Rye bread" } },
        { id: "b", data: { n: 2, tags: ["tea", "rye"] } },
        { id: "c", data: { n: 3 } },
      ];
      for (const plugin of ["probe", "boxed"]) {
        const call = (method, ...args) => site.as(plugin, `storage.posts.${method}`, ...args);
        await call("putMany", posts);
        for (const [where, wanted] of [
          [{ "tags[]": "tea" }, 2],
          [{ n: { gte: 1, ne: 2, notIn: [3] } }, 1],
          [{ $or: [{ "lower(author.email)": "ANN@example.com" }, { n: { gt: 2, near: 1 } }] }, 2],
        ]) {
          assert.deepEqual([plugin, where, await call("count", where)], [plugin, where, wanted]);
        }
        await assert.rejects(call("count", { $or: [null] }));
      }
      assert.deepEqual(ids(await site.as("probe", "storage.posts.search", "bre", { prefix: true })), ["a"]);
      assert.equal(await site.as("probe", "storage.posts.updateWhere", { where: { "tags[]": "tea" }, set: { seen: true } }), 2);
      await site.as("probe", "kv.set", "brief", 1);
      assert.equal(await site.as("probe", "kv.expire", "brief", 3_600_000), true);
      assert.equal(typeof (await site.as("probe", "kv.describe", "brief")).expiresAt, "number");
      await assert.rejects(site.as("probe", "kv.expire", "settings:greeting", 1), /use ctx.settings/);
      assert.doesNotMatch(site.output, /Failed to sync storage index/);
    });

    test("a plugin in the site's process has its queues and its feed", async () => {
      const { cursor } = await site.as("probe", "storage.posts.changes", { after: "now" });
      const polled = site.as("probe", "queues.jobs.receive", { waitMs: 30_000 });
      await site.as("probe", "atomic", [
        { method: "storage.put", params: { collection: "posts", id: "sent", data: {} } },
        { method: "queue.send", params: { queue: "jobs", body: "sent" } },
      ]);
      const [{ body, receipt }] = await polled;
      await site.as("probe", "queues.jobs.retry", receipt);
      assert.deepEqual([body, (await site.as("probe", "queues.jobs.stats")).dead], ["sent", 1]);
      assert.deepEqual((await site.as("probe", "storage.posts.changes", { after: cursor })).changes, [{ id: "sent", data: {} }]);
    });

    test("the site searches a plugin's collection by its own additions", async () => {
      async function own(...call) {
        const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(["boxed/posts", ...call]) };
        return (await fetch(`${site.origin}/host`, request)).json();
      }
      await site.as("boxed", "storage.posts.put", "own", { title: "Closed on Mondays" });
      assert.deepEqual(ids(await own("search", "mondays")), ["own"]);
      const { cursor } = await own("changes", { after: "now" });
      assert.equal(await own("delete", "own"), true);
      assert.deepEqual((await own("changes", { after: cursor })).changes, [{ id: "own", deleted: true }]);
      assert.equal(await site.as("boxed", "storage.posts.get", "own"), null);
      assert.match(site.output, /cubbydb.extend names "absent\/posts"/);
    });

    test("a unique index holds, unless duplicates were there before it", async () => {
      await site.as("boxed", "storage.items.put", "a", { slug: "twin" });
      await assert.rejects(site.as("boxed", "storage.items.put", "b", { slug: "twin" }));
      assert.equal((await counts(db, "boxed", "items")).store, 1);
      assert.equal(await site.as("probe", "storage.items.count", { slug: "twin" }), 2);
      assert.match(site.output, /"probe" runs without a unique index/);
    });

    test("uninstalling keeps a plugin's data or deletes it, as the admin chooses", async () => {
      for (const id of ["removed", "purged"]) await site.as(id, "storage.items.put", "a", { n: 1 });
      for (const id of ["removed", "purged"]) await site.call(`admin/plugins/${id}/uninstall`, { deleteData: id === "purged" });
      const plugins = (await db.cli("plugin", "list")).trim().split("\n").flatMap((line) => JSON.parse(line));
      assert.equal(plugins.find(({ id }) => id === "removed").installed, false);
      assert.equal(plugins.find(({ id }) => id === "purged"), undefined);
      await db.cli("plugin", "install", join(db.cwd, "manifest.json"), "--as", "removed", "--force");
      assert.equal((await counts(db, "removed", "items")).store, 1);
    });
  });
}
