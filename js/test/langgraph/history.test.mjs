// Seeded random histories with branches and subgraphs, beside LangGraph's `MemorySaver`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ERROR, INTERRUPT, MemorySaver, emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import { CubbySaver } from "cubbydb/langgraph";
import { all, generator, onEachDatabase, thread } from "./rig.mjs";

const CHANNELS = ["a", "b", "c"];
const STEPS = 260;

/** Gives every checkpoint's config. */
async function grow(savers, { below, pick, some }) {
  const made = [];
  const value = () => `${below(1e6)}`.repeat(pick([1, 100, 1000]));
  for (let step = 0; step < STEPS; step++) {
    const root = thread(pick(["t", "t", "t", "u"]), pick(["", "", "", "sub:1"]));
    const siblings = made.filter((it) => it.root.configurable.thread_id === root.configurable.thread_id && it.root.configurable.checkpoint_ns === root.configurable.checkpoint_ns);
    const parent = below(8) ? siblings.at(-1) : pick(siblings);
    const { channel_values, channel_versions, ...rest } = structuredClone(parent?.checkpoint ?? emptyCheckpoint());
    const changed = {};
    for (const channel of some(2, () => pick(CHANNELS))) {
      changed[channel] = channel_versions[channel] = (channel_versions[channel] ?? 0) + 1;
      if (below(3) === 0) channel_values[channel] = value();
      else delete channel_values[channel];
    }
    // Now and then a clock is ahead.
    const id = `${1000 + step + (below(10) ? 0 : 30)}-${step}`;
    const checkpoint = { ...rest, id, channel_values, channel_versions };
    const metadata = { source: pick(["loop", "loop", "input"]), step, parents: {}, rare: below(20) === 0 };
    const config = { configurable: { ...root.configurable, checkpoint_id: id } };
    const write = () => [pick([...CHANNELS, ERROR, INTERRUPT]), value()];
    const tasks = some(3, () => [some(2, write), pick(["x", "y"]), pick(["", "~p", "~q"])]);
    for (const saver of savers) {
      await saver.put(parent?.config ?? root, checkpoint, metadata, changed);
      for (const task of tasks) await saver.putWrites(config, ...task);
    }
    made.push({ root, config, checkpoint });
  }
  return made.map(({ config }) => config);
}

onEachDatabase((fresh) => {
  test("tuples, lists and the history of deltas agree with MemorySaver's", async (t) => {
    const [ours, theirs, random] = [await CubbySaver.open(await fresh(t)), new MemorySaver(), generator(1)];
    const { pick } = random;
    const configs = await grow([ours, theirs], random);
    assert.equal((await all(ours.list({}))).length, STEPS);

    for (let round = 0; round < 30; round++) {
      const { thread_id, checkpoint_ns, checkpoint_id } = pick(configs).configurable;
      const config = { configurable: { thread_id, checkpoint_ns, ...pick([{}, { checkpoint_id }]) } };
      assert.deepEqual(await ours.getTuple(config), await theirs.getTuple(config));
      const deltas = { config, channels: pick([["a"], CHANNELS, ["never written"]]) };
      assert.deepEqual(await ours.getDeltaChannelHistory(deltas), await theirs.getDeltaChannelHistory(deltas));

      const scope = { configurable: pick([{}, { thread_id }, { checkpoint_ns }, { thread_id, checkpoint_ns }, config.configurable]) };
      const options = { before: pick([undefined, pick(configs)]), filter: pick([undefined, { rare: true }, { source: "loop", rare: false }]) };
      const limit = pick([undefined, 0, 1, 7, 70]);
      // MemorySaver lists one namespace after another, where LangGraph's SQL savers put the newest first.
      const wanted = (await all(theirs.list(scope, options))).toSorted((a, b) => (a.checkpoint.id < b.checkpoint.id ? 1 : -1));
      assert.deepEqual(await all(ours.list(scope, { ...options, limit })), wanted.slice(0, limit));
    }
  });
});
