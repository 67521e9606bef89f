// An agent that notes what it is told, and answers questions from its notes. It needs no model and no network.
//
//   node examples/langgraph/agent.mjs agent.db --crash    is killed before it can answer
//   node examples/langgraph/agent.mjs agent.db            goes on from there

import { writeSync } from "node:fs";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { open } from "cubbydb";
import { CubbySaver, CubbyStore } from "cubbydb/langgraph";

const [url = "agent.db", flag] = process.argv.slice(2);
const NOTES = ["notes", "kitchen"];
const INBOX = ["The oven runs ten degrees hot.", "Spare keys hang behind the flour.", "Deliveries come on Tuesdays.", "Who has a spare key?"];

/** Unlike `console.log`, it has written before a kill. */
const say = (line) => writeSync(1, `${line}\n`);

async function note({ inbox: [text, ...inbox] }, { store }) {
  // A step that is cut off runs again, so its key must be the same each time.
  await store.put(NOTES, text, { text });
  say(`noted: ${text}`);
  return { inbox };
}

async function answer({ inbox: [query, ...inbox] }, { store }) {
  if (flag === "--crash") process.kill(process.pid, "SIGKILL");
  const [best] = await store.search(NOTES, { query, limit: 1 });
  say(`asked: ${query}\nrecalled: ${best?.value.text ?? "nothing"}`);
  return { inbox };
}

function route({ inbox }) {
  if (inbox.length === 0) return END;
  return inbox[0].endsWith("?") ? "answer" : "note";
}

const database = await open(url);
const graph = new StateGraph(Annotation.Root({ inbox: Annotation() }))
  .addNode("note", note)
  .addNode("answer", answer)
  .addConditionalEdges(START, route)
  .addConditionalEdges("note", route)
  .addConditionalEdges("answer", route)
  .compile({ checkpointer: await CubbySaver.open(database), store: await CubbyStore.open(database, { language: "english" }) });

// With "sync", a step is stored before the next one starts.
const config = { configurable: { thread_id: "monday" }, durability: "sync" };
const { next } = await graph.getState(config);
say(next.length > 0 ? `resuming at: ${next}` : "starting");
await graph.invoke(next.length > 0 ? null : { inbox: INBOX }, config);
await database.close();
