// Follows docs/tutorial.md from top to bottom, in an empty folder.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { REPOSITORY, folder, output } from "./rig/programs.mjs";

/** The page's files and commands, in order. */
function* steps() {
  const page = readFileSync(join(REPOSITORY, "docs/tutorial.md"), "utf8");
  for (const [, file, language, text] of page.matchAll(/(?:Save this as `([^`]+)`:\n\n)?```(\w+)\n(.*?)```/gs)) {
    if (file) {
      yield { file, text };
      continue;
    }
    assert.equal(language, "console", `the page does not say where to save:\n${text}`);
    for (const example of text.split(/^\$ /m).slice(1)) {
      const [command, ...shown] = example.split("\n");
      yield { command, shown: shown.join("\n") };
    }
  }
}

/** Each `…` stands for anything within a line. */
function assertShows(shown, printed) {
  const parts = shown.split("…").map((part) => part.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  assert.match(printed, new RegExp(`^${parts.join(".*")}$`));
}

/** In place of the archives, which are slow to make. install.test.mjs installs those. */
function linkThePackage(cwd) {
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  symlinkSync(REPOSITORY, join(cwd, "node_modules/cubbydb"));
  const script = '#!/bin/sh\nexec node node_modules/cubbydb/js/dist/bin.js "$@"\n';
  writeFileSync(join(cwd, "node_modules/.bin/cubbydb"), script, { mode: 0o755 });
}

/** Logs in by the printed link, and then presses Ctrl-C. Gives what the first screen is told. */
async function visitConsole(script, shown, options) {
  const shell = spawn("bash", ["-c", script], { ...options, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(shell, "close");
  try {
    const { value: line } = await createInterface(shell.stdout)[Symbol.asyncIterator]().next();
    assertShows(shown, `${line}\n`);
    const link = new URL(JSON.parse(line).url);
    const headers = { "cubbydb-login": link.hash.replace("#login=", "") };
    return await (await fetch(new URL("api/outline", link), { method: "POST", headers, body: "{}" })).text();
  } finally {
    process.kill(-shell.pid, "SIGINT");
    await ended;
  }
}

test("each step of the tutorial prints what the page says", async () => {
  // Offline, so that npx can run no other package of this name.
  const env = { ...process.env, NO_COLOR: "1", npm_config_offline: "true", npm_config_update_notifier: "false" };
  const options = { cwd: folder(), env };
  let [exports, outline] = ["", ""];
  for (const { file, text, command, shown } of steps()) {
    if (file) writeFileSync(join(options.cwd, file), text);
    else if (command.startsWith("export ")) exports += `${command}\n`;
    else if (command.startsWith("npm install ")) linkThePackage(options.cwd);
    else if (command.endsWith(" console")) outline = await visitConsole(exports + command, shown, options);
    // One step is meant to fail, so each is judged by what it prints.
    else assertShows(shown, await output("bash", ["-c", `exec 2>&1\n${exports}${command} || true`], options));
  }
  for (const name of ["guestbook", "entries", "thanks"]) assert.ok(outline.includes(`"${name}"`), outline);
});
