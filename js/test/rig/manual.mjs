// The manual's examples of JavaScript and TypeScript.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY, output } from "./programs.mjs";

/** The code of each block in that language. */
export function examples(page, language) {
  const blocks = readFileSync(join(REPOSITORY, page), "utf8").matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"));
  const found = Array.from(blocks, ([, code]) => code);
  assert.ok(found.length > 0, `${page} has no ${language} block`);
  return found;
}

/** Runs a module in a folder. It must print what the comment after each `console.log` says. */
export async function prints(code, cwd, env) {
  writeFileSync(join(cwd, "example.mjs"), code);
  const promised = Array.from(code.matchAll(/console\.log\(.*; \/\/ (.*)/g), ([, line]) => `${line}\n`);
  const options = { cwd, env: { ...process.env, HOME: cwd, NO_COLOR: "1", ...env } };
  assert.equal(await output(process.execPath, ["example.mjs"], options), promised.join(""));
}
