// The graphs that are measured. Each step is one node that does no work of its own.

import { AIMessage } from "@langchain/core/messages";
import { Annotation, DeltaChannel, END, START, StateGraph } from "@langchain/langgraph";

const sentence = (n) => `Step ${n} looked up the order, and found that it had left the warehouse. `.repeat(3);
const lastTwenty = () => Annotation({ reducer: (kept, more) => [...kept, ...more].slice(-20), default: () => [] });

/** Each has its channels beside the counter `n`, what it starts with, and what step `n` writes. */
export const STATES = {
  "a counter": { channels: () => ({}) },
  "20 records and 20 KB unchanged": {
    channels: () => ({ brief: Annotation(), records: lastTwenty() }),
    input: { brief: sentence(0).repeat(95) },
    update: (n) => ({ records: [{ n, tool: "orders", text: sentence(n) }] }),
  },
  "20 chat messages": {
    channels: () => ({ messages: lastTwenty() }),
    update: (n) => ({ messages: [new AIMessage({ id: `m${n}`, content: sentence(n) })] }),
  },
  "a growing `DeltaChannel`": {
    channels: () => ({ log: () => new DeltaChannel((log, writes) => log.concat(...writes), { snapshotFrequency: 300 }) }),
    update: (n) => ({ log: [sentence(n)] }),
  },
};

/** It goes on until `n` reaches `until`. */
export function graph({ channels, update }, checkpointer) {
  return new StateGraph(Annotation.Root({ n: Annotation(), until: Annotation(), ...channels() }))
    .addNode("step", ({ n }) => ({ n: n + 1, ...update?.(n) }))
    .addEdge(START, "step")
    .addConditionalEdges("step", ({ n, until }) => (n < until ? "step" : END))
    .compile({ checkpointer });
}

export const thread = (thread_id) => ({ configurable: { thread_id }, durability: "sync", recursionLimit: 1e6 });
