// Saving a step and resuming a long thread, beside LangGraph's own checkpointers, as Markdown tables.
//
//   node main.mjs FOLDER     SCALE multiplies the thread's length, such as by 0.01

import assert from "node:assert/strict";
import { uuid6 } from "@langchain/langgraph-checkpoint";
import { compare, table } from "../../benches/node/turns.mjs";
import { STATES, graph, thread } from "./graphs.mjs";
import { PAIRS } from "./savers.mjs";

const STEPS = Math.ceil(1000 * Number(process.env.SCALE ?? 1));
const LONG = thread("long");

/** Runs the long thread. Gives the arguments of its last step's calls. */
async function fill(state, saver) {
  const last = {};
  for (const method of ["put", "putWrites"]) {
    saver[method] = (...args) => Object.getPrototypeOf(saver)[method].apply(saver, (last[method] = args));
  }
  await graph(state, saver).invoke({ ...state.input, n: 0, until: STEPS }, LONG);
  delete saver.put;
  delete saver.putWrites;
  return last;
}

/** Saves steps like that one in another thread. As in LangGraph's loop, a step's two calls are awaited together. */
async function saving(saver, { put: [, checkpoint, metadata, changed], putWrites: [, ...writes] }) {
  let config = await saver.put(thread("saved"), { ...checkpoint, id: uuid6(0) }, metadata, checkpoint.channel_versions);
  let version = Math.max(...Object.values(checkpoint.channel_versions));
  async function run() {
    version = saver.getNextVersion(version);
    const newVersions = Object.fromEntries(Object.keys(changed).map((channel) => [channel, version]));
    const next = { ...checkpoint, id: uuid6(0), channel_versions: { ...checkpoint.channel_versions, ...newVersions } };
    [, config] = await Promise.all([saver.putWrites(config, ...writes), saver.put(config, next, metadata, newVersions)]);
  }
  return { run };
}

/** All that a graph asks of its saver before it can go on. */
async function resume(saver) {
  const { config, checkpoint } = await saver.getTuple(LONG);
  const lacksDeltas = "log" in checkpoint.channel_versions && !("log" in checkpoint.channel_values);
  if (lacksDeltas) await saver.getDeltaChannelHistory({ config, channels: ["log"] });
}

const TABLES = {
  [`Resuming a thread of ${STEPS.toLocaleString("en")} steps`]: ({ saver }) => ({ run: () => resume(saver) }),
  "Saving a step": ({ saver, last }) => saving(saver, last),
  "A graph that resumes and runs 5 steps": ({ compiled }) => ({ run: (n) => compiled.invoke({ until: STEPS + 5 * n }, LONG) }),
};

const rows = new Map(Object.keys(TABLES).map((title) => [title, []]));
for (const [backend, create] of Object.entries(PAIRS)) {
  for (const [name, state] of Object.entries(STATES)) {
    const sides = await create();
    for (const side of sides) {
      Object.assign(side, { last: await fill(state, side.saver), compiled: graph(state, side.saver) });
      await side.settle();
    }
    const [ours, theirs] = await Promise.all(sides.map(async ({ compiled }) => (await compiled.getState(LONG)).values));
    assert.deepEqual([ours.n, ours], [STEPS, theirs]);
    for (const [title, measure] of Object.entries(TABLES)) {
      rows.get(title).push([`${backend}: ${name}`, await compare(...(await Promise.all(sides.map(measure))))]);
    }
    for (const { close } of sides) await close();
  }
}
for (const [title, results] of rows) {
  const row = table(title, "CubbyDB", "LangGraph's own", 1);
  for (const result of results) row(...result);
}
