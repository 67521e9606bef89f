// The manual's relative links lead to a file, and to a heading of it.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { REPOSITORY } from "./rig/programs.mjs";

const inside = (path) => readdirSync(join(REPOSITORY, path)).map((name) => join(path, name));
const isPage = (path) => path.endsWith(".md");
const MANUAL = [".", "docs"].flatMap(inside).filter(isPage);
const OTHERS = ["peer", ...inside("crates")].flatMap(inside).filter(isPage);

const prose = (page) => readFileSync(join(REPOSITORY, page), "utf8").replaceAll(/^```.*?^```/gms, "");

/** As GitHub names them. */
function anchors(page) {
  const headings = Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, heading]) => heading);
  return headings.map((heading) => heading.toLowerCase().replaceAll(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-"));
}

function links(page) {
  const found = prose(page).replaceAll(/`[^`\n]*`/g, "").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g);
  return Array.from(found, ([, path, anchor]) => ({ page, file: path ? join(dirname(page), path) : page, anchor }));
}

const leadsSomewhere = ({ file, anchor }) => existsSync(join(REPOSITORY, file)) && (!anchor || anchors(file).includes(anchor));

test("every relative link leads to a file and a heading", () => {
  const all = [...MANUAL, ...OTHERS].flatMap(links);
  assert.ok(all.length > 100, `only ${all.length} links were found`);
  assert.deepEqual(all.filter((link) => !leadsSomewhere(link)), []);
});

test("the README links to every page", () => {
  const linked = new Set(links("README.md").map(({ file }) => file));
  assert.deepEqual(MANUAL.filter((page) => !linked.has(page)), ["README.md"]);
});
