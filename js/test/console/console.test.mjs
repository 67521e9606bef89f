// Drives every screen in Chromium, on each backend. A backend's tests run in order, on one sample site.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { access } from "./access.mjs";
import { documents } from "./documents.mjs";
import { launch, openTab, sampleSite } from "./rig.mjs";
import { store } from "./store.mjs";
import { tables } from "./tables.mjs";

const browser = await launch();
after(() => browser.close());

for (const backend of ["SQLite", "PostgreSQL"]) {
  describe(backend, () => {
    const faults = [];
    let site, link, context, tab;
    before(async () => {
      site = await sampleSite(backend);
      ({ link } = await site.console());
      context = await browser.newContext({ reducedMotion: "reduce" });
    });
    after(() => Promise.all([context?.close(), site?.close()]));

    /** A test that starts on the overview. A new tab is slow, so the next test gets the same, unless this one fails. */
    const scenario = (name, steps) =>
      test(name, async (t) => {
        const open = async (address) => {
          const another = await openTab(context, address, faults);
          t.after(() => another.page.close());
          return another;
        };
        tab ??= await openTab(context, link, faults);
        const { page } = tab;
        try {
          await page.setViewportSize({ width: 1280, height: 720 });
          await tab.visit("");
          await tab.sees("Quota");
          await steps({ ...tab, site, link, open, t });
        } catch (error) {
          tab = undefined;
          t.diagnostic(`The page shows: ${(await page.locator("body").innerText()).slice(-1500)}`);
          await page.close();
          throw error;
        }
        assert.deepEqual(faults.splice(0), []);
      });

    for (const group of [tables, documents, store, access]) group(scenario, backend);
  });
}
