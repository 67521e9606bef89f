// The example and the manual's page, as a user runs them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { examples, prints } from "../rig/manual.mjs";
import { REPOSITORY, folder, output } from "../rig/programs.mjs";
import { onEachDatabase } from "./rig.mjs";

const PAGE = "docs/langgraph.md";

function project() {
  const root = folder();
  mkdirSync(join(root, "node_modules"));
  symlinkSync(REPOSITORY, join(root, "node_modules/cubbydb"));
  symlinkSync(join(REPOSITORY, "node_modules/@langchain"), join(root, "node_modules/@langchain"));
  return root;
}

onEachDatabase((fresh) => {
  test("the example is killed, resumes in a new process and recalls a memory by its words", async (t) => {
    const { url } = await fresh(t);
    const run = (...flags) => spawnSync(process.execPath, [join(REPOSITORY, "examples/langgraph/agent.mjs"), url, ...flags], { encoding: "utf8" });
    const [killed, resumed] = [run("--crash"), run()];
    assert.deepEqual([killed.signal, resumed.status, resumed.stderr], ["SIGKILL", 0, ""]);
    const shown = /^```text\n(.*?)^```/ms.exec(readFileSync(join(REPOSITORY, PAGE), "utf8"))[1];
    assert.equal(killed.stdout + resumed.stdout, shown);
  });
});

test("the manual's examples print what they say", async () => {
  for (const code of examples(PAGE, "js")) await prints(code, project());
});

test("a graph takes both, from an ES module and from CommonJS, and their types say so", async () => {
  const root = project();
  const code = `
    import { Annotation, START, StateGraph } from "@langchain/langgraph";
    import { open } from "cubbydb";
    import { CubbySaver, CubbyStore } from "cubbydb/langgraph";
    // @ts-expect-error: only \`open\` makes one.
    export const made = () => new CubbySaver();
    void open("memory:").then(async (database) => {
      const graph = new StateGraph(Annotation.Root({ n: Annotation<number>() }))
        .addNode("add", ({ n }) => ({ n: n + 1 }))
        .addEdge(START, "add")
        .compile({ checkpointer: await CubbySaver.open(database), store: await CubbyStore.open(database) });
      const config = { configurable: { thread_id: "t" } };
      await graph.invoke({ n: 1 }, config);
      console.log((await graph.invoke({}, config)).n);
    });`;
  for (const name of ["typed.mts", "typed.cts"]) writeFileSync(join(root, name), code);
  const flags = ["--strict", "--skipLibCheck", "--module", "node16", "--target", "es2022"];
  await output(join(REPOSITORY, "node_modules/.bin/tsc"), [...flags, "typed.mts", "typed.cts"], { cwd: root });
  for (const name of ["typed.mjs", "typed.cjs"]) assert.equal(await output(process.execPath, [name], { cwd: root }), "3\n");
});
