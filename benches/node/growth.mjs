// Calls whose cost must not follow the data: each at one size, and at a tenth of it.

import { setTimeout } from "node:timers/promises";
import { open } from "../../js/dist/index.js";
import { DOCUMENTS } from "../../peer/compare/calls.mjs";
import { BACKENDS, timed } from "./places.mjs";
import { compare, table, time } from "./turns.mjs";

const SIZES = [2 * DOCUMENTS, DOCUMENTS / 5];
const storage = { live: { indexes: [["formId", "n"], "status"] }, expired: { uniqueIndexes: ["n"] } };
const ONE_FORM = { where: { formId: "contact" } };

async function filled(create, size) {
  const { url, settle } = await create();
  const store = await open(`${url}${url.includes("?") ? "&" : "?"}expire_every_ms=0`);
  const { live, expired } = (await store.load({ id: "forms", storage })).storage;
  for (let first = 0; first < size; first += 5000) {
    const numbers = Array.from({ length: 5000 }, (_, at) => first + at);
    await live.putMany(numbers.map((n) => ({ id: `${n}`, data: { formId: "contact", status: `s${n % 4}`, n } })));
    await expired.putMany(numbers.map((n) => ({ id: `${n}`, data: { n }, ttlMs: 1 })));
  }
  await settle();
  return { store, live, expired, cursor: (await live.query(ONE_FORM)).cursor };
}

async function drain(live, options) {
  for await (const found of live.iterate(options)) void found;
}

const CALLS = {
  "no order, with an index on the filter alone": ({ live }) => live.query({ where: { status: "s1" } }),
  "no order, with a longer index: the first page": ({ live }) => live.query(ONE_FORM),
  "no order, with a longer index: a later page": ({ live, cursor }) => live.query({ ...ONE_FORM, cursor }),
  "`put` that reuses an expired unique value": ({ expired }, n) => expired.put(`new ${n}`, { n }),
};

for (const [backend, create] of Object.entries(BACKENDS)) {
  const sides = [];
  for (const size of SIZES) sides.push(await filled(create, size));
  const row = table(backend, ...SIZES.map((size) => `${size.toLocaleString("en")} documents`), 1.5);
  for (const [name, run] of Object.entries(CALLS)) row(name, await compare(...sides.map((side) => ({ run: (n) => run(side, n) }))));

  const [{ live }] = sides;
  const drains = [];
  for (const side of sides) drains.push(await timed(() => drain(side.live, ONE_FORM)));
  const ordered = await timed(() => drain(live, { ...ONE_FORM, orderBy: { n: "asc" } }));
  console.log(`\nReading every page with no order takes ${drains.map(time).join(" and ")}; with an order, the first takes ${time(ordered)}.`);

  const counting = (options) => ({
    prepare: () => live.put("gone", { status: "s1" }, options).then(() => setTimeout(2)),
    run: () => live.count({ status: "s1" }),
  });
  const { ratio } = await compare(counting({ ttlMs: 1 }), counting({}));
  console.log(`One expired row makes a \`count\` take ${ratio.toFixed(2)} times as long.`);
  for (const { store } of sides) await store.close();
}
