// One record in the drawer: documents, pairs, secrets and the host's keys.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const REFUNDS = { plugin: "shop", name: "refunds" };
const MARKUP = `<img src=x onerror="document.title='x'"></td><script>alert(1)</script>`;
const ODD = `${MARKUP} /?#&=%2F+..\\ é😀`;

export function documents(scenario) {
  scenario(
    "a document is created, edited as text and deleted",
    async ({ page, site, visit, sees, press, follow, type, confirm, listed, dialog }) => {
      const text = '{"2":12345678901234567890123,"1":1.50,"note":"a  b, {c}: \\"d\\"","none":{},"list":[]}';
      await visit("collection", REFUNDS);
      await follow("New document");
      await type("Id", "r1");
      await type("JSON", "{oops");
      await press("Save");
      await sees("not valid JSON");
      await type("JSON", text);
      await page.keyboard.press("Control+Enter");
      await sees("Created", dialog);
      await listed("r1");

      await press("Edit");
      await type("JSON", (await page.getByLabel("JSON").inputValue()).replace("1.50", "2.50"));
      await page.keyboard.press("Escape");
      await sees("Your edit is not saved");
      await follow("r1");
      await press("Save");
      await sees("Updated", dialog);
      assert.equal(await site.cli("get", "shop/refunds", "r1"), text.replace("1.50", "2.50"));

      await press("Delete");
      await sees("Delete 1 document?");
      await confirm("Delete");
      await sees("No documents yet");
    },
  );

  scenario(
    "neither an edit nor a delete overwrites a change unseen",
    async ({ page, site, visit, sees, press, type, confirm, dialog }) => {
      const put = (by) => site.cli("put", "shop/refunds", "r2", JSON.stringify({ by }));
      const author = async () => JSON.parse(await site.cli("get", "shop/refunds", "r2")).by;
      await put("first");
      await visit("collection", { ...REFUNDS, open: "r2" });
      await press("Edit");
      await type("JSON", '{"by": "me"}');
      await put("second");
      await press("Save");
      await sees('"by": "second"', page.locator("mark"));
      await put("third");
      await press("Replace theirs with mine");
      await sees('"by": "third"', page.locator("mark"));
      assert.equal(await author(), "third");
      await press("Replace theirs with mine");
      await sees("Updated", dialog);
      assert.equal(await author(), "me");

      await put("fourth");
      await press("Delete");
      await confirm("Delete");
      await sees("Nothing was deleted");
      await sees("fourth", dialog);
    },
  );

  scenario("markup in a document, an id or a key stays text", async ({ page, site, visit, sees, follow, listed, dialog }) => {
    const value = JSON.stringify({ [MARKUP]: MARKUP, tags: ["<b>"] });
    await site.cli("put", "shop/refunds", ODD, value);
    await site.cli("kv", "set", "audit-log", ODD, value);
    await site.cli("keys", "set", ODD, MARKUP);
    const screens = [
      ["collection", REFUNDS],
      ["keys", { plugin: "audit-log" }],
      ["keys", { plugin: "$host", prefix: "<" }],
      ["find", { text: "<img" }],
    ];
    for (const [screen, params] of screens) {
      await visit(screen, params);
      await page.reload();
      await listed(ODD);
      await follow(ODD);
      await sees("<script>alert(1)</script>", dialog.locator("pre"));
      assert.equal(await dialog.getByRole("heading").textContent(), ODD);
      assert.equal(await page.locator("body script, main img, dialog img, td b").count(), 0);
    }
  });

  scenario(
    "a 15 MB document is listed briefly, downloaded and replaced",
    async ({ page, site, visit, sees, press, follow, downloaded, dialog }) => {
      const [file, large] = [join(site.home, "large.json"), JSON.stringify({ id: "large", body: "fifteen ".repeat(1_875_000) })];
      writeFileSync(file, `{"id":"large","data":${large}}`);
      await site.cli("import", "shop/refunds", file);
      const [answer] = await Promise.all([page.waitForResponse("**/api/page"), visit("collection", REFUNDS)]);
      assert.ok((await answer.body()).length < 5000);
      await follow("large");
      await sees("15 MB", dialog);
      assert.ok((await downloaded(() => press("Download"))).text === large);

      const edited = large.replace("fifteen", "sixteen");
      writeFileSync(file, edited);
      await press("Edit");
      await page.getByLabel("File").setInputFiles(file);
      await sees("is ready to save");
      await press("Save");
      await sees("sixteen", dialog);
      assert.ok((await site.cli("get", "shop/refunds", "large")) === edited);
      await site.cli("delete", "shop/refunds", "large");
    },
  );

  scenario(
    "keys are edited, and a secret never reaches the browser",
    async ({ page, site, visit, sees, press, follow, type, listed, downloaded, dialog }) => {
      const received = [];
      await page.route("**/api/*", async (route) => {
        const response = await route.fetch();
        received.push(await response.text());
        await route.fulfill({ response });
      });
      await visit("keys", { plugin: "forms", open: "cache:blocklist" });
      await press("Edit");
      await type("JSON", '["junk.example"]');
      await press("Save");
      await sees("in 6 hours", dialog);
      await press("Close");
      await follow("Settings");
      await listed("settings:sender");
      await follow("settings:smtpPassword");
      await sees("never sent to the browser");
      await press("Replace");
      await type("JSON", '"new-smtp-password"');
      await press("Save");
      await sees("never sent to the browser");
      await visit("find", { text: "smtpPassword" });
      assert.equal(
        (await downloaded(() => press("Export"))).text,
        '{"plugin":"forms","collection":"$kv","id":"settings:smtpPassword"}\n',
      );
      assert.match(received.join(), /"secret":true/);
      assert.doesNotMatch(received.join(), /smtp-password/);

      await visit("keys", { plugin: "$host", open: "skills:weather" });
      await press("Edit");
      await type("Text", "not { JSON");
      await press("Save");
      await sees("Updated", dialog);
      assert.equal(await site.cli("keys", "get", "skills:weather", "--raw"), "not { JSON");
      await page.unrouteAll({ behavior: "ignoreErrors" });
    },
  );
}
