// Queues, retention, finding a person, and upkeep.

import assert from "node:assert/strict";
import { join } from "node:path";
import { cubbydb } from "../rig/programs.mjs";

export function store(scenario, backend) {
  scenario(
    "dead letters show their errors, and are requeued",
    async ({ page, site, visit, sees, press, follow, confirm, dialog }) => {
      await visit("queues");
      await follow("shop / webhooks");
      await sees("the certificate of hooks.example.com has expired");
      await follow("hook_0001");
      await sees("ord_0401", dialog);
      await press("Close");
      await press("Requeue", page.getByRole("row", { name: /hook_0001/ }));
      await sees("3 dead letters");
      await press("Requeue all");
      await sees("Requeue 3 dead letters?");
      await confirm("Requeue");
      await sees("No dead letters");
      assert.deepEqual(JSON.parse(await site.cli("queue", "stats", "shop/webhooks")), {
        ready: 12,
        delayed: 3,
        leased: 0,
        dead: 0,
      });
    },
  );

  scenario("a sweep is planned, asked about and run", async ({ site, visit, sees, press, follow, confirm, dialog }) => {
    await visit("retention");
    await sees("14 days from seenAt");
    await follow("In a year");
    await sees("would remove 965 records, 1 of them expired");
    await follow("Now");
    await press("Sweep now…");
    await sees("180 from audit-log/entries", dialog);
    await confirm("Cancel");
    assert.equal(await site.cli("count", "audit-log/entries"), "900");
    await press("Sweep now…");
    await sees("Remove 202 records?");
    await confirm("Sweep");
    await sees("would remove nothing");
    assert.equal(await site.cli("count", "audit-log/entries"), "720");
  });

  scenario("a person is found, exported and erased", async ({ page, site, visit, sees, press, type, confirm, downloaded }) => {
    const person = JSON.parse(await site.cli("get", "forms/submissions", "sub_0003")).data.email;
    const expected = (await site.cli("find", person)).split("\n").map((line) => JSON.parse(line));
    assert.deepEqual(new Set(expected.map((hit) => hit.collection)), new Set(["submissions", "$queue:emails", "orders", "$kv"]));
    await visit("find");
    await type("Text to find", person.toUpperCase());
    await press("Find");
    await sees(`Found in ${expected.length} records`);
    const exported = (await downloaded(() => press("Export"))).text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      exported.map(({ plugin, collection, id }) => ({ plugin, collection, id })),
      expected,
    );
    assert.ok(exported.every(({ data }) => JSON.stringify(data).includes(person)));

    await press("Erase…");
    await sees(`Erase ${expected.length} records?`);
    await confirm("Erase");
    await sees(`Erased ${expected.length} records`);
    assert.ok(page.url().endsWith("#/find"));
    assert.equal(await site.cli("find", person), "");

    await visit("find", { text: "example.com" });
    await sees("The first 500 are listed");
  });

  scenario(
    "a backup restores, and tokens come and go",
    async ({ page, site, visit, sees, press, confirm, listed, downloaded }) => {
      await visit("upkeep");
      const [{ path, name }, copy] = [await downloaded(() => press("Download a backup")), join(site.home, "copy.db")];
      assert.match(name, /^backup-[\dT-]+Z\.cubby$/);
      await cubbydb(copy, "restore", path);
      assert.equal((await cubbydb(copy, "count", "shop/orders")).trim(), await site.cli("count", "shop/orders"));
      await press("Compact…");
      await confirm("Compact");
      await sees("and now takes");

      await press("New token");
      await page.getByLabel("It reaches").selectOption("shop");
      await confirm("Create");
      const token = await page.getByLabel("Token", { exact: true }).inputValue();
      await confirm("Done");
      const { id, plugin } = JSON.parse(await site.cli("token", "list"));
      assert.deepEqual([token.split("_")[1], plugin], [id, "shop"]);
      await listed(id);
      await press("Revoke");
      await confirm("Revoke");
      await sees("No tokens");
    },
  );

  if (backend !== "PostgreSQL") return;
  scenario(
    "the database goes away and returns, and no edit is lost",
    async ({ page, site, link, open, visit, sees, press, type, t, dialog }) => {
      const live = await open(link);
      await live.visit("collection", { plugin: "forms", name: "submissions", live: "1" });
      await live.listed("sub_1239");
      await visit("collection", { plugin: "forms", name: "submissions", new: "1" });
      await type("Id", "patient");
      await type("JSON", '{"status": "kept"}');

      t.after(site.proxy.mend);
      site.proxy.cut();
      const [late] = await Promise.all([open(link), press("Save")]);
      for (const within of [dialog, live.page, late.page]) await within.getByRole("alert").waitFor();
      assert.doesNotMatch(await late.page.getByRole("alert").textContent(), /test-password/);
      site.proxy.mend();

      await press("Save");
      await sees("Created", dialog);
      await live.listed("patient");
      await late.press("Try again");
      await late.sees("Quota");
      assert.equal(await page.getByRole("alert").count(), 0);
    },
  );
}
