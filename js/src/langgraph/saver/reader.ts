/**
 * Turns what is stored into LangGraph's tuples.
 *
 * A checkpoint that lacks a value counts as deleted. Its thread was deleted while it was being read, or by another
 * process while a run was adding to it.
 */

import { isDeepStrictEqual } from "node:util";
import {
  type CheckpointMetadata,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  type DeltaChannelHistory,
  TASKS,
  maxChannelVersion,
} from "@langchain/langgraph-checkpoint";
import { configOf } from "./config.js";
import { type Saved, type Scope, type Write, ancestors, newest, pages } from "./history.js";
import type { Threads, Value } from "./layout.js";
import { Parts, weightOf } from "./parts.js";
import { runs, total } from "./runs.js";
import type { Serializer } from "./serializer.js";

const written = (writes: Write[]): Value[] => writes.map(([, , value]) => value);
const valuesOf = ({ metadata, values, writes }: Saved): Value[] => [metadata, ...values.map(([, value]) => value), ...written(writes)];

export class Reader {
  readonly #threads: Threads;
  readonly #serializer: Serializer;

  constructor(threads: Threads, serializer: Serializer) {
    this.#threads = threads;
    this.#serializer = serializer;
  }

  async get(scope: Scope): Promise<CheckpointTuple | undefined> {
    const saved = await newest(this.#threads, scope);
    return saved && this.#tuple(saved, await Parts.read(this.#threads, valuesOf(saved)));
  }

  async *list(scope: Scope, filter: [string, unknown][], limit: number): AsyncGenerator<CheckpointTuple> {
    if (limit === 0) return;
    for await (const page of pages(this.#threads, scope, filter.length > 0 ? Infinity : limit)) {
      const matches = filter.length > 0 ? await this.#matching(page, filter) : page;
      while (matches.length > 0) {
        const [run = []] = runs(matches.slice(0, limit), (saved) => total(valuesOf(saved), weightOf));
        matches.splice(0, run.length);
        const parts = await Parts.read(this.#threads, run.flatMap(valuesOf));
        for (const saved of run) {
          const tuple = await this.#tuple(saved, parts);
          if (tuple === undefined) continue;
          yield tuple;
          if (--limit === 0) return;
        }
      }
    }
  }

  /** Each channel's nearest stored value among the ancestors, and its writes from there on. */
  async deltas(scope: Scope | undefined, channels: string[]): Promise<Record<string, DeltaChannelHistory>> {
    const walks = channels.map((channel) => ({ channel, steps: [] as Write[][], seed: [] as Value[] }));
    const target = scope && walks.length > 0 ? await newest(this.#threads, scope) : undefined;
    for await (const { values, writes } of target ? ancestors(this.#threads, target) : []) {
      for (const { channel, steps, seed } of walks.filter((walk) => walk.seed.length === 0)) {
        steps.push(writes.filter(([, name]) => name === channel));
        seed.push(...values.filter(([name]) => name === channel).map(([, value]) => value));
      }
      if (walks.every(({ seed }) => seed.length > 0)) break;
    }
    const needed = walks.flatMap(({ steps, seed }) => [...written(steps.flat()), ...seed]);
    const parts = await Parts.read(this.#threads, needed);
    if (!parts.cover(needed)) return this.deltas(undefined, channels);
    const histories = walks.map(async ({ channel, steps, seed: [seed] }) => {
      const writes = await this.#writes(steps.toReversed().flat(), parts);
      return [channel, seed ? { writes, seed: await this.#load(seed, parts) } : { writes }] as const;
    });
    return Object.fromEntries(await Promise.all(histories));
  }

  async #load(value: Value, parts: Parts): Promise<unknown> {
    return this.#serializer.load(parts.join(value));
  }

  #writes(writes: Write[], parts: Parts): Promise<CheckpointPendingWrite[]> {
    return Promise.all(writes.map(async ([task, channel, value]): Promise<CheckpointPendingWrite> => [task, channel, await this.#load(value, parts)]));
  }

  /** Reads only their metadata. */
  async #matching(page: Saved[], filter: [string, unknown][]): Promise<Saved[]> {
    const parts = await Parts.read(this.#threads, page.map(({ metadata }) => metadata));
    const matches: Saved[] = [];
    for (const saved of page.filter(({ metadata }) => parts.cover([metadata]))) {
      const metadata: Record<string, unknown> = Object(await this.#load(saved.metadata, parts));
      if (filter.every(([name, value]) => isDeepStrictEqual(metadata[name], value))) matches.push(saved);
    }
    return matches;
  }

  async #tuple(saved: Saved, parts: Parts): Promise<CheckpointTuple | undefined> {
    if (!parts.cover(valuesOf(saved))) return undefined;
    const { thread, ns, parent, checkpoint } = saved;
    const values: [string, unknown][] = [];
    for (const [channel, value] of saved.values) values.push([channel, await this.#load(value, parts)]);
    if (checkpoint.v < 4 && parent !== undefined) {
      // Before format 4, a checkpoint's sends were only among its parent's writes.
      const writes = (await newest(this.#threads, { thread, ns, checkpoint: parent }))?.writes ?? [];
      const sends = written(writes.filter(([, channel]) => channel === TASKS));
      const theirs = await Parts.read(this.#threads, sends);
      if (!theirs.cover(sends)) return undefined;
      values.push([TASKS, await Promise.all(sends.map((send) => this.#load(send, theirs)))]);
      const versions = Object.values(checkpoint.channel_versions);
      checkpoint.channel_versions[TASKS] = versions.length > 0 ? maxChannelVersion(...versions) : 1;
    }
    return {
      config: configOf({ thread, ns, checkpoint: checkpoint.id }),
      checkpoint: { ...checkpoint, channel_values: Object.fromEntries(values) },
      metadata: (await this.#load(saved.metadata, parts)) as CheckpointMetadata,
      ...(parent !== undefined && { parentConfig: configOf({ thread, ns, checkpoint: parent }) }),
      pendingWrites: await this.#writes(saved.writes, parts),
    };
  }
}
