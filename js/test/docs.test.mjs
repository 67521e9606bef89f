// The manual's examples and the package's types, in a project that depends on the package.

import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { examples, prints } from "./rig/manual.mjs";
import { REPOSITORY, cubbydb, folder, output, serve } from "./rig/programs.mjs";

function project() {
  const root = folder();
  mkdirSync(join(root, "node_modules"));
  symlinkSync(REPOSITORY, join(root, "node_modules/cubbydb"));
  symlinkSync(join(REPOSITORY, "examples"), join(root, "examples"));
  return root;
}

/** Strictly, and without Node's types, which a Worker or Deno does not have. */
function compile(cwd, file) {
  const flags = ["--strict", "--exactOptionalPropertyTypes", "--module", "nodenext", "--target", "es2022"];
  return output(join(REPOSITORY, "node_modules/.bin/tsc"), [...flags, file], { cwd });
}

test("the types take what is right and refuse what is wrong", async () => {
  const root = project();
  copyFileSync(new URL("types.ts", import.meta.url), join(root, "types.mts"));
  await compile(root, "types.mts");
});

test("the manual's JavaScript prints what it says", async (t) => {
  const database = join(folder(), "test.db");
  await cubbydb(database, "plugin", "install", join(REPOSITORY, "examples/forms"));
  const env = { STORAGE_URL: await serve(t, database), STORAGE_TOKEN: await cubbydb(database, "token", "create", "forms") };
  for (const code of examples("docs/javascript.md", "js")) await prints(code, project(), env);
});

// On these pages, each example goes on from the one before.
for (const page of ["manifest", "collections", "search", "queues", "changes", "recipes"]) {
  test(`the examples of ${page}.md print what they say`, () => prints(examples(`docs/${page}.md`, "js").join("\n"), project()));
}

test("the manual's TypeScript compiles, and prints what it says", async () => {
  for (const code of examples("docs/javascript.md", "ts")) {
    const root = project();
    writeFileSync(join(root, "typed.mts"), code);
    await compile(root, "typed.mts");
    await prints(readFileSync(join(root, "typed.mjs"), "utf8"), root);
  }
});
