/**
 * How threads are stored. All is in one collection, so that a step is one statement and a deletion another.
 *
 * There are three kinds of document: a checkpoint, one call's writes, and a part of a long value. The first two are
 * small and neighbours in the index, so one page has a checkpoint with its writes. Bodies are JSON text, because a document
 * cannot hold every string.
 */

import { randomUUID } from "node:crypto";
import type { Checkpoint } from "@langchain/langgraph-checkpoint";
import type { FullCollection } from "../../full.js";
import { keyOf } from "../names.js";

export const MANIFEST = {
  id: "langgraph-saver",
  version: "1.0.0",
  storage: { threads: { indexes: [["thread", "ns", "checkpoint"], "checkpoint"] } },
};

/** A checkpoint's names, as LangGraph gave them. */
export interface Address {
  thread: string;
  ns: string;
  checkpoint: string;
}

/** A serialized value. */
export interface Inline {
  /** The serializer's name for the format. Plain JSON has none. */
  type?: string;
  isBase64?: true;
  text: string;
}

/** A value whose text is in the documents `${id} 0`, `${id} 1` and so on. They never change. */
export interface Apart extends Omit<Inline, "text"> {
  id: string;
  parts: number;
  length: number;
}

export type Value = Inline | Apart;

export interface CheckpointBody {
  thread: string;
  ns: string;
  parent?: string | undefined;
  checkpoint: Omit<Checkpoint, "channel_values">;
  values: [channel: string, value: Value][];
  metadata: Value;
}

export interface WritesBody {
  task: string;
  path: string;
  writes: [index: number, channel: string, value: Value][];
}

/** A part has only `thread`, which keeps it out of every page of checkpoints. */
export interface Row extends Partial<Address> {
  /** Nested, as PostgreSQL would keep a sort key of a top-level string. */
  body: { checkpoint?: string; writes?: string; part?: string };
}

export interface Entry {
  id: string;
  data: Row;
}

export type Threads = FullCollection<Row>;

export function keysOf({ thread, ns, checkpoint }: Address): Address {
  return { thread: keyOf(thread), ns: keyOf(ns), checkpoint: keyOf(checkpoint) };
}

/** Where a checkpoint's writes are indexed. No key sorts between the two, so from the newest down they come just before it. */
export const afterKey = (checkpoint: string): string => `${checkpoint}\u0001`;

// Ids start with the checkpoint's, which grows with time, so a step touches one end of the index of ids.
export const checkpointId = (keys: Address): string => `${keys.checkpoint} ${JSON.stringify([keys.thread, keys.ns])}`;
export const uniqueId = (keys: Address): string => `${keys.checkpoint} ${randomUUID()}`;
export const partId = (id: string, part: number): string => `${id} ${part}`;
