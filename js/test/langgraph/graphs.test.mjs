// Real graphs, which must go as they do on LangGraph's `MemorySaver`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Annotation, Command, DeltaChannel, END, MemorySaver, START, Send, StateGraph, interrupt } from "@langchain/langgraph";
import { open } from "cubbydb";
import { CubbySaver } from "cubbydb/langgraph";
import { all, onEachDatabase, thread } from "./rig.mjs";

const BRIEF = "a long brief ".repeat(50);

const state = () => Annotation.Root({
  brief: Annotation(),
  answer: Annotation(),
  parts: Annotation({ reducer: (parts, more) => [...new Set([...parts, ...more])], default: () => [] }),
  log: () => new DeltaChannel((log, writes) => log.concat(...writes), { snapshotFrequency: 4 }),
});

/** It fans out, and then asks two questions inside a subgraph. */
function reviewing(checkpointer) {
  const inner = new StateGraph(Annotation.Root({ brief: Annotation(), answer: Annotation() }))
    .addNode("ask", ({ brief }) => ({ answer: [brief.length, interrupt("first?"), interrupt("second?")] }))
    .addEdge(START, "ask");
  return new StateGraph(state())
    .addNode("plan", () => ({ log: ["planned"] }))
    .addNode("work", ({ n }) => ({ parts: [`part ${n} `.repeat(60)], log: [n] }))
    .addNode("review", inner.compile())
    .addNode("finish", () => ({ log: ["finished"] }))
    .addEdge(START, "plan")
    .addConditionalEdges("plan", () => [0, 1, 2].map((n) => new Send("work", { n })))
    .addEdge("work", "review")
    .addEdge("review", "finish")
    .compile({ checkpointer });
}

/** Each call gets its saver from `next`. Gives all that a user would see, without ids. */
async function story(next, durability) {
  const config = { ...thread(durability), durability };
  const graph = async () => reviewing(await next());
  const history = async () => all((await graph()).getStateHistory(config));
  for (const input of [{ brief: BRIEF }, new Command({ resume: "yes" }), new Command({ resume: "no" })]) await (await graph()).invoke(input, config);
  const past = await history();
  assert.deepEqual(past[0].values.answer, [BRIEF.length, "yes", "no"]);

  for (const { config: at } of past) await (await graph()).updateState(at, undefined, "__copy__");
  for (const brief of ["one ".repeat(99), "two ".repeat(99)]) {
    await (await graph()).invoke(null, { ...(await (await graph()).updateState(past.at(-1).config, { brief }, "plan")), durability });
  }
  return (await history()).map(({ values, next: nodes, metadata, tasks }) => {
    return { values, nodes, source: metadata.source, questions: tasks.flatMap(({ interrupts }) => interrupts.map(({ value }) => value)) };
  });
}

function counting(checkpointer, steps) {
  return new StateGraph(Annotation.Root({ brief: Annotation(), n: Annotation() }))
    .addNode("count", ({ n }) => ({ n: n + 1 }))
    .addEdge(START, "count")
    .addConditionalEdges("count", ({ n }) => (n % steps ? "count" : END))
    .compile({ checkpointer });
}

onEachDatabase((fresh) => {
  test("sends, subgraphs, interrupts, deltas, copies and branches go as on MemorySaver", async (t) => {
    const [store, memory] = [await fresh(t), new MemorySaver()];
    for (const durability of ["sync", "async", "exit"]) {
      assert.deepEqual(await story(() => CubbySaver.open(store), durability), await story(() => memory, durability));
    }
  });

  test("two processes run many threads at once, and both branch from one checkpoint", async (t) => {
    const store = await fresh(t);
    const graphs = [counting(await CubbySaver.open(store), 5), counting(await CubbySaver.open(await store.again()), 5)];
    const briefs = Array.from({ length: 8 }, (_, n) => `${n} ${BRIEF}`);
    await Promise.all(briefs.map((brief, n) => graphs[n % 2].invoke({ brief, n: 0 }, thread(n))));
    for (const [n, brief] of briefs.entries()) assert.deepEqual((await graphs[0].getState(thread(n))).values, { brief, n: 5 });

    const { config } = await graphs[0].getState(thread(0));
    const branches = await Promise.all(graphs.map((graph, n) => graph.updateState(config, { brief: briefs[n + 1] })));
    for (const [n, branch] of branches.entries()) assert.deepEqual((await graphs[0].getState(branch)).values, { brief: briefs[n + 1], n: 5 });
  });
});

test("a step is one write, and finding where to resume two reads", async (t) => {
  const [store, calls] = [await open("memory:"), []];
  t.after(store.close);
  async function load(manifest) {
    const methods = Object.entries((await store.load(manifest)).storage.threads);
    return { storage: { threads: Object.fromEntries(methods.map(([name, call]) => [name, (...args) => calls.push(name) && call(...args)])) } };
  }
  const saver = await CubbySaver.open({ load });
  await counting(saver, 20).invoke({ brief: BRIEF, n: 0 }, { ...thread("t"), durability: "sync" });
  // The input and the start are steps too.
  assert.deepEqual(calls.splice(0), ["query", ...Array(22).fill("putMany")]);
  await saver.getTuple(thread("t"));
  assert.deepEqual(calls, ["query", "getMany"]);
});
