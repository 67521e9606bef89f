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
    let site, link;
    before(async () => {
      site = await sampleSite(backend);
      ({ link } = await site.console());
    });
    after(() => site?.close());

    /** A test with a logged-in tab in a browser profile of its own. */
    const scenario = (name, steps) =>
      test(name, async (t) => {
        const [context, faults] = [await browser.newContext(), []];
        t.after(() => context.close());
        const open = (address) => openTab(context, address, faults);
        const tab = await open(link);
        await tab.sees("Overview");
        await steps({ ...tab, site, link, open, t }).catch(async (error) => {
          throw new Error(`${error.message}\nThe page shows:\n${(await tab.page.locator("body").innerText()).slice(-1500)}`, { cause: error });
        });
        assert.deepEqual(faults, []);
      });

    for (const group of [tables, documents, store, access]) group(scenario, backend);
  });
}
