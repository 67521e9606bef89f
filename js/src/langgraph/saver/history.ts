/** Finds checkpoints with their writes, newest first. Their values stay serialized. */

import { type WritesSortKey, compareWritesSortKeys } from "@langchain/langgraph-checkpoint";
import { PAGE_ITEMS } from "../../context/limits.js";
import type { Filter } from "../../terms.js";
import { keyOf } from "../names.js";
import { type CheckpointBody, type Row, type Threads, type Value, type WritesBody, afterKey } from "./layout.js";

export type Write = [task: string, channel: string, value: Value];

export interface Saved extends CheckpointBody {
  writes: Write[];
}

/** What is left out does not narrow. */
export interface Scope {
  thread?: string | undefined;
  ns?: string | undefined;
  checkpoint?: string | undefined;
  before?: string | undefined;
  upTo?: string | undefined;
}

/** A checkpoint, and the writes of its task or its interrupt. */
const ROWS_FOR_ONE = 2;

const key = (name?: string): string | undefined => (name === undefined ? undefined : keyOf(name));

function filterOf({ thread, ns, checkpoint, before, upTo }: Scope): Filter {
  const last = key(checkpoint ?? upTo);
  // Any bound leaves out the parts of values, which have no such field.
  const range = { gte: key(checkpoint) ?? "", lte: last === undefined ? undefined : afterKey(last), lt: key(before) };
  return { ...(thread !== undefined && { thread: keyOf(thread) }), ...(ns !== undefined && { ns: keyOf(ns) }), checkpoint: range };
}

/** Of a task's writes with one index the first counts, but of its errors and interrupts, whose indexes are negative, the last. */
function merged(oldestFirst: WritesBody[]): Write[] {
  const kept = new Map<string, { order: WritesSortKey; write: Write }>();
  for (const { task, path, writes } of oldestFirst) {
    for (const [index, channel, value] of writes) {
      const slot = `${index} ${task}`;
      if (index < 0 || !kept.has(slot)) kept.set(slot, { order: [path, task, index], write: [task, channel, value] });
    }
  }
  return [...kept.values()].toSorted((a, b) => compareWritesSortKeys(a.order, b.order)).map(({ write }) => write);
}

/** `before` has the rows of writes that came just before the checkpoint's, newest first. Some may be another's. */
function savedOf({ thread, ns, checkpoint = "" }: Row, text: string, before: Row[]): Saved {
  const own = before.filter((row) => row.checkpoint === afterKey(checkpoint) && row.thread === thread && row.ns === ns);
  const body: CheckpointBody = JSON.parse(text);
  return Object.assign(body, { writes: merged(own.toReversed().map((row) => JSON.parse(row.body.writes ?? ""))) });
}

/** Gives each page's checkpoints. The first page is only as long as `expected` of them are likely to need. */
export async function* pages(threads: Threads, scope: Scope, expected = Infinity): AsyncGenerator<Saved[]> {
  const query = { where: filterOf(scope), orderBy: { checkpoint: "desc" } } as const;
  let limit = scope.checkpoint === undefined ? Math.min(expected * ROWS_FOR_ONE, PAGE_ITEMS) : PAGE_ITEMS;
  let cursor: string | undefined;
  let writes: Row[] = [];
  do {
    const page = await threads.query({ ...query, limit, cursor });
    const found: Saved[] = [];
    for (const { data } of page.items) {
      if (data.body.checkpoint !== undefined) {
        found.push(savedOf(data, data.body.checkpoint, writes));
        continue;
      }
      // Writes can be stored before their checkpoint, so some have none.
      if (data.checkpoint !== writes[0]?.checkpoint) writes = [];
      writes.push(data);
    }
    if (found.length > 0) yield found;
    [cursor, limit] = [page.cursor, Math.min(limit * 5, PAGE_ITEMS)];
  } while (cursor);
}

export async function newest(threads: Threads, scope: Scope): Promise<Saved | undefined> {
  return (await pages(threads, scope, 1).next()).value?.[0];
}

/** The parent, its parent and so on. Most are the next in order, so they are read a page at a time. */
export async function* ancestors(threads: Threads, { thread, ns, parent, checkpoint }: Saved): AsyncGenerator<Saved> {
  const seen = new Set([checkpoint.id]);
  for (let start: string | undefined; parent !== undefined && parent !== start; ) {
    start = parent;
    walk: for await (const page of pages(threads, { thread, ns, upTo: start })) {
      for (const saved of page) {
        const { id } = saved.checkpoint;
        // The parent is missing, or has a higher id from a clock that was ahead. A new walk finds out which.
        if (id < parent) break walk;
        if (id !== parent) continue;
        seen.add(id);
        yield saved;
        if (saved.parent === undefined || seen.has(saved.parent)) return;
        parent = saved.parent;
      }
    }
  }
}
