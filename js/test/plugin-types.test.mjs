// What `cubbydb plugin types` prints, put through the real compiler.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARY, REPOSITORY, folder, output } from "./rig/programs.mjs";

/** The numbers of the lines of `source` that do not compile with a manifest's types. */
async function errors(manifest, source) {
  const cwd = folder();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(REPOSITORY, join(cwd, "node_modules/cubbydb"));
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  writeFileSync(join(cwd, "manifest.json"), manifest);
  writeFileSync(join(cwd, "storage.ts"), await output(BINARY, ["plugin", "types", "."], { cwd }));
  writeFileSync(join(cwd, "plugin.ts"), source);
  const args = ["--noEmit", "--strict", "--noUnusedLocals", "--module", "nodenext", "--pretty", "false", "plugin.ts"];
  const said = await output(join(REPOSITORY, "node_modules/.bin/tsc"), args, { cwd }).catch((error) => {
    assert.match(error.stdout, /error TS/, error.message);
    return error.stdout;
  });
  const found = said.split("\n").filter((line) => /^\S/.test(line));
  return [...new Set(found.map((line) => Number(/^plugin\.ts\((\d+),/.exec(line)?.[1] ?? assert.fail(said))))];
}

/** Asserts that each line of `refused` has an error, and no line of `allowed`. */
async function assertCompilesOnly(manifest, allowed, refused) {
  const lines = [...allowed, ...refused];
  const found = await errors(JSON.stringify(manifest), lines.join("\n"));
  assert.deepEqual(found.map((number) => lines[number - 1]), refused);
}

test("only what the manifest allows compiles", async () => {
  const storage = { items: { indexes: ["kind", ["kind", "n"]], uniqueIndexes: ["sku"] }, "audit-log": {} };
  const allowed = [
    'import type { Context } from "./storage.js";',
    "declare const ctx: Context<{ items: { kind: string; price: number } }>;",
    'const { items, "audit-log": log } = ctx.storage;',
    'items.query({ where: { kind: "a", n: { gt: 1 }, sku: { in: ["x"] } }, orderBy: { n: "desc" } });',
    'items.updateIf("a", { where: { price: 1 }, set: { price: 2 } });',
    '(await items.get("a"))?.price.toFixed();',
    'log.count({}); log.query(); log.put("a", 1); ctx.kv.get("a");',
  ];
  const refused = [
    "items.query({ where: { price: 1 } });",
    'items.query({ where: { kind: "a", price: 1 } });',
    'items.query({ orderBy: { price: "asc" } });',
    'items.count({ Kind: "a" });',
    "items.iterate({ where: { price: 1 } });",
    "items.explain({ where: { price: 1 } });",
    'log.count({ kind: "a" });',
    'log.query({ orderBy: { kind: "asc" } });',
    'items.put("a", { kind: 1, price: 1 });',
    "ctx.storage.other;",
  ];
  await assertCompilesOnly({ id: "@acme/shop", storage }, allowed, refused);
});

test("only the declared queues and feeds compile, each with its own type", async () => {
  const storage = { orders: { changes: true }, notes: {}, mail: { queue: { maxAttempts: 3 } }, "any-job": { queue: {} } };
  const allowed = [
    'import type { FullContext, FullPlugin } from "./storage.js";',
    "type Documents = { orders: { total: number }; mail: { to: string } };",
    "declare const ctx: FullContext<Documents>;",
    'const [{ mail, "any-job": jobs }, { orders, notes }] = [ctx.queues, ctx.storage];',
    'mail.send({ to: "ann" }, { id: "a", delayMs: 1 }); mail.sendMany([{ body: { to: "ann" } }]); jobs.send(1); notes.count();',
    "for (const { body, receipt } of await mail.receive({ waitMs: 1 })) mail.retry(receipt, { error: body.to });",
    "mail.consume(({ body, attempt }) => body.to.repeat(attempt), { concurrency: 8, signal: AbortSignal.abort() });",
    'ctx.atomic([{ method: "queue.send", params: { queue: "mail", body: { to: "ann" } } }]);',
    'ctx.atomic([{ method: "queue.ack", params: { queue: "any-job", receipt: "" } }]);',
    '(await orders.changes({ after: "now", waitMs: 1 })).changes[0].data?.total.toFixed();',
    "for await (const { changes } of orders.watch()) for (const one of changes) if (!one.deleted) one.data.total.toFixed();",
    '({ hooks: { paid: (_, { queues }) => queues.mail.send({ to: "ann" }) } }) satisfies FullPlugin<Documents>;',
  ];
  const refused = [
    "mail.send({ to: 1 });",
    "mail.sendMany([{ body: {} }]);",
    "mail.consume(({ body }) => body.total);",
    "jobs.consume(({ body }) => body.to);",
    "ctx.queues.other;",
    "ctx.queues.orders;",
    "ctx.storage.mail;",
    'ctx.atomic([{ method: "queue.send", params: { queue: "mail", body: { to: 1 } } }]);',
    'ctx.atomic([{ method: "queue.ack", params: { queue: "orders", receipt: "" } }]);',
    'ctx.atomic([{ method: "storage.delete", params: { collection: "mail", id: "a" } }]);',
    'ctx.atomic([{ method: "storage.deleteWhere", params: { collection: "mail", where: {} } }]);',
    "notes.changes();",
    "notes.watch();",
    "orders.watch({ waitMs: 1 });",
    "(await orders.changes()).changes[0].data.total;",
    "({ hooks: { paid: (_, { queues }) => queues.mail.send(1) } }) satisfies FullPlugin<Documents>;",
  ];
  await assertCompilesOnly({ id: "shop", storage }, allowed, refused);
});

test("a manifest without collections has types too", async () => {
  const source = 'import type { Context } from "./storage.js";\ndeclare const ctx: Context;\nctx.kv;\nctx.storage.a;';
  assert.deepEqual(await errors('{"slug": "empty"}', source), [4]);
});

const read = (file) => readFileSync(join(REPOSITORY, file), "utf8");

test("the manual's plugin compiles", async () => {
  const source = /```ts\n(.*?)```/s.exec(read("docs/manifest.md"))[1];
  assert.deepEqual(await errors(read("examples/forms/emdash-plugin.jsonc"), source), []);
});
