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
  assert.deepEqual(
    await errors(JSON.stringify({ id: "@acme/shop", storage }), [...allowed, ...refused].join("\n")),
    refused.map((_, at) => allowed.length + at + 1),
  );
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
