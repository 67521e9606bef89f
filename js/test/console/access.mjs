// The login, the command's options, and the demo.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { BINARY, REPOSITORY } from "../rig/programs.mjs";
import { printedLink } from "./rig.mjs";

export function access(scenario, backend) {
  if (backend !== "SQLite") return;

  scenario("the login leaves the address, and serves its own console only", async ({ page, site, link, open, sees }) => {
    const [base, secret] = link.split("#login=");
    assert.match(base, /^http:\/\/127\.0\.0\.1:\d+\/$/);
    assert.equal((await open(link)).page.url(), `${base}#/`);
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.reload();
    await sees("Quota");
    assert.ok(requests.every((url) => url.startsWith(base) && !url.includes(secret)));

    const other = await site.console();
    const second = await open(other.link.split("#")[0]);
    await second.sees("You are not logged in");
    await second.page.goto(other.link);
    await second.sees("Quota");
    await (await open(base)).sees("Quota");
    assert.deepEqual(await page.context().cookies(), []);

    await second.visit("collection", { plugin: "forms", name: "submissions", live: "1" });
    await second.listed("sub_1239");
    assert.deepEqual(await other.stop(), [0, null]);
    await second.sees("server does not answer");
  });

  scenario("a read-only console offers no change", async ({ site, open }) => {
    const { page, visit, sees } = await open((await site.console(["--read-only"])).link);
    await sees("Read-only");
    const screens = [
      ["collection", { plugin: "shop", name: "orders", sort: "total", open: "ord_0419" }, "Created"],
      ["find", { text: "ord_0419" }, "Found in"],
      ["upkeep", {}, "No tokens"],
    ];
    for (const [screen, params, content] of screens) {
      await visit(screen, params);
      await sees(content);
      assert.equal(
        await page
          .locator("button:enabled, a")
          .filter({ hasText: /^(New|Edit|Delete|Erase|Add|Compact|Download a)/ })
          .count(),
        0,
      );
    }
  });

  scenario("a home's database that is opened without its rules is not swept", async ({ site, open }) => {
    const { visit, sees } = await open((await site.console([], ["--db", join(site.home, "data/cubbydb.db")])).link);
    await sees("submissions");
    await visit("retention");
    await sees("--db would skip the rules");
  });

  scenario("the demo opens on the sample", async ({ open, t }) => {
    const demo = spawn(join(REPOSITORY, "examples/console/demo"), {
      env: { ...process.env, CUBBYDB: BINARY },
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const ended = once(demo, "exit");
    t.after(() => process.kill(-demo.pid, "SIGINT") && ended);
    await (await open(await printedLink(demo))).sees("4 dead letters");
  });
}
