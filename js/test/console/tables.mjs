// The overview, and a collection's table.

import assert from "node:assert/strict";
import { CALLS } from "../../../examples/console/sample.mjs";

const SUBMISSIONS = { plugin: "forms", name: "submissions" };
const newestFirst = CALLS.forms[0][1].items.toReversed();
const ids = (items) => items.slice(0, 5).map(({ id }) => id);

export function tables(scenario, backend) {
  scenario("the overview counts, shows quotas and dead letters, and checks", async ({ page, sees, press, follow, listed }) => {
    await sees("2,668");
    await sees("Quota: 1,254 of 1,500 records");
    await sees("4 dead letters");
    await sees(backend, page.locator(".tiles"));
    await press("Run a check");
    await sees("No problem was found");
    await page.getByRole("link", { name: /^sessions: 64/ }).click();
    await listed("sessions:sess_0000");
    await page.goBack();
    await follow("4 dead letters");
    await listed("forms / emails", "shop / webhooks");
  });

  scenario("a table pages and sorts, and Back and reload keep the view", async ({ page, visit, sees, press, follow, listed }) => {
    await visit("collection", SUBMISSIONS);
    await listed("sub_1239", "sub_1238");
    await sees("1,240 documents");
    const heads = ["id", "form", "status", "data.email", "data.message", "data.city", "score", "tags", "receivedAt"];
    assert.deepEqual(await page.locator("th").allTextContents(), heads);
    await press("Next");
    await listed("sub_1189");
    await press("Previous");
    await listed("sub_1239");
    await page.goBack();
    await page.reload();
    await listed("sub_1189");
    await follow("receivedAt");
    await listed("sub_0000", "sub_0001");
    await follow("receivedAt");
    await listed("sub_1239", "sub_1238");
    await visit("collection", { plugin: "shop", name: "refunds" });
    await sees("No documents yet");
    await visit("collection", { plugin: "shop", name: "absent" });
    await sees('has no "absent"');
  });

  scenario("filters scan until their index is added, and the view exports", async (tab) => {
    const { page, site, visit, sees, press, type, confirm, follow, listed, downloaded } = tab;
    await visit("collection", SUBMISSIONS);
    await listed("sub_1239");
    await press("Filter");
    await type("Field", "data.city");
    await type("Value", "Zürich");
    await confirm("Apply");
    const local = newestFirst.filter(({ data }) => data.data.city === "Zürich");
    await listed(...ids(local));
    await sees("This query scans");
    await press("Add the index");
    await page.getByText("This query scans").waitFor({ state: "detached" });
    assert.deepEqual(JSON.parse(await site.cli("extend", "forms/submissions")).indexes, ["data.city"]);

    await press("Filter");
    await type("Field", "score");
    await page.getByLabel("Test").selectOption("gte");
    await type("Value", "high");
    await confirm("Apply");
    await sees('"high" is not a number');
    await type("Value", "50");
    await confirm("Apply");
    const best = local.filter(({ data }) => data.score >= 50);
    await sees(`${best.length} documents`);
    await press("Columns");
    for (const name of ["form", "status", "data.email", "data.message", "tags", "receivedAt"])
      await page.getByLabel(name, { exact: true }).uncheck();
    await confirm("Show these");
    await sees("6 hidden");
    await press("Export");
    const { name, text } = await downloaded(() => confirm("Download"));
    assert.equal(name, "forms-submissions.csv");
    assert.deepEqual(text.trim().split(/\r?\n/), [
      "id,data.city,score",
      ...best.map(({ id, data }) => `${id},Zürich,${data.score}`),
    ]);

    await follow("and");
    await sees(`${newestFirst.filter(({ data }) => data.score >= 50 || data.data.city === "Zürich").length} documents`);
  });

  scenario(
    "a text search finds and exports, and is offered where there is none",
    async ({ page, visit, sees, press, type, confirm, listed, downloaded }) => {
      await visit("collection", SUBMISSIONS);
      await type("Search the text", "cafe sund");
      await page.keyboard.press("Enter");
      await sees("Best matches first");
      await press("Export");
      await page.getByLabel("JSON Lines").check();
      const exported = (await downloaded(() => confirm("Download"))).text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      assert.equal(exported.length, newestFirst.filter(({ data }) => data.data.message.includes("café")).length);
      await listed(...ids(exported));

      await visit("collection", { plugin: "shop", name: "products", q: "fountain" });
      await press("Add a search…");
      await confirm("Add the search");
      await listed("prod_2");
    },
  );

  scenario(
    "a live table follows another process, without a feed and with one",
    async ({ page, site, visit, sees, press, listed }) => {
      await visit("collection", { plugin: "shop", name: "orders" });
      await press("Live");
      await sees("has no change feed");
      await site.cli("put", "shop/orders", "polled", "{}");
      await listed("polled");
      const waiting = page.waitForRequest((request) => request.url().endsWith("/changes") && request.postDataJSON().cursor);
      await press("Add a feed");
      await waiting;
      await site.cli("delete", "shop/orders", "polled");
      await listed("ord_0419");
    },
  );

  scenario("Stop aborts a slow query's request", async ({ page, visit, sees, press, listed }) => {
    await page.route("**/api/page", () => {}, { times: 1 });
    await Promise.all([page.waitForRequest("**/api/page"), visit("collection", SUBMISSIONS)]);
    await Promise.all([page.waitForEvent("requestfailed", (request) => request.url().endsWith("/page")), press("Stop")]);
    await sees("Stopped");
    await press("Start again");
    await listed("sub_1239");
  });

  scenario(
    "the keyboard reaches a document, and a narrow window every screen",
    async ({ page, sees, press, follow, listed, dialog }) => {
      await page.keyboard.press("Control+k");
      await page.keyboard.type("shop prod");
      await page.keyboard.press("Enter");
      await listed("prod_7");
      await page.getByRole("link", { name: "prod_7" }).focus();
      for (const key of ["ArrowDown", "j", "Enter"]) await page.keyboard.press(key);
      await sees("Tea tin", dialog);
      await page.keyboard.press("Escape");
      await page.waitForURL((url) => !url.hash.includes("open"));
      assert.equal(await page.locator(":focus").textContent(), "prod_5");

      const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      const light = await background();
      await press("Switch between light and dark");
      assert.notEqual(await background(), light);

      await page.setViewportSize({ width: 360, height: 700 });
      const screens = {
        Overview: "Quota",
        submissions: "sub_1239",
        "Host keys": "config:v1",
        webhooks: "410 Gone",
        Retention: "To remove",
        Upkeep: "No tokens",
      };
      for (const [screen, content] of Object.entries(screens)) {
        await press("Menu");
        await follow(screen, page.getByRole("navigation"));
        await sees(content);
        assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth), 360, screen);
      }
    },
  );
}
