/** Stores checkpoints and writes, and deletes threads. */

import {
  type ChannelVersions,
  type Checkpoint,
  type CheckpointMetadata,
  type PendingWrite,
  WRITES_IDX_MAP,
  copyCheckpoint,
} from "@langchain/langgraph-checkpoint";
import { keyOf } from "../names.js";
import { type Address, type CheckpointBody, type Entry, type Threads, type Value, type WritesBody } from "./layout.js";
import { afterKey, checkpointId, keysOf, uniqueId } from "./layout.js";
import { Lines } from "./lines.js";
import { place } from "./parts.js";
import type { Serializer } from "./serializer.js";

/** A channel's value up to this length is repeated in each checkpoint, where a reference would save little. */
const REPEATED_UNITS = 256;
/** What a document holds of metadata or of writes. A resume reads a few of its neighbours too, so they stay small. */
const INLINE_UNITS = 4096;
const REMEMBERED = 1000;

const runOf = ({ thread, ns }: Omit<Address, "checkpoint">): string => JSON.stringify([thread, ns]);

/** Values are serialized when the call is made, and awaited when its turn comes. */
function early<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

export class Writer {
  readonly #threads: Threads;
  readonly #serializer: Serializer;
  readonly #lines: Lines;
  /** By thread and namespace, the checkpoint that was stored last. It is most often the next one's parent. */
  readonly #latest = new Map<string, CheckpointBody>();

  constructor(threads: Threads, serializer: Serializer) {
    this.#threads = threads;
    this.#serializer = serializer;
    this.#lines = new Lines(threads);
  }

  put(at: Address, parent: string | undefined, given: Checkpoint, metadata: CheckpointMetadata, changed: ChannelVersions): Promise<void> {
    const [keys, { channel_values, ...checkpoint }] = [keysOf(at), copyCheckpoint(given)];
    const dump = (value: unknown) => early(this.#serializer.dump(value));
    const dumpedMetadata = dump(metadata);
    const channels = Object.entries(channel_values).map(([name, value]) => {
      return { name, value, dumped: Object.hasOwn(changed, name) ? dump(value) : undefined };
    });
    // A first checkpoint has only the versions that it calls new. A fork of one calls none new, and has them all.
    const isFirst = parent === undefined && metadata?.source !== "fork";

    let body: CheckpointBody;
    const saved = this.#lines.save(at.thread, async () => {
      const entries: Entry[] = [];
      const inherited = parent === undefined ? undefined : await this.#inherited({ ...at, checkpoint: parent }, checkpoint.channel_versions);
      const values: CheckpointBody["values"] = [];
      for (const { name, value, dumped } of channels) {
        if (!dumped && isFirst && Object.hasOwn(checkpoint.channel_versions, name)) continue;
        const shared = dumped ? undefined : inherited?.get(name);
        values.push([name, shared ?? place(await (dumped ?? dump(value)), REPEATED_UNITS, keys, entries)]);
      }
      body = { thread: at.thread, ns: at.ns, parent, checkpoint, values, metadata: place(await dumpedMetadata, INLINE_UNITS, keys, entries) };
      return [...entries, { id: checkpointId(keys), data: { ...keys, body: { checkpoint: JSON.stringify(body) } } }];
    });
    return saved.then(() => this.#remember(body));
  }

  /** Each call is a new document, so it needs no condition. The reader decides between writes that repeat an index. */
  putWrites(at: Address, given: PendingWrite[], task: string, path: string): Promise<void> {
    const keys = keysOf(at);
    const dumped = given.map(([channel, value]) => [channel, early(this.#serializer.dump(value))] as const);
    return this.#lines.save(at.thread, async () => {
      const [entries, body]: [Entry[], WritesBody] = [[], { task, path, writes: [] }];
      let room = INLINE_UNITS;
      for (const [index, [channel, inline]] of dumped.entries()) {
        const value = place(await inline, Math.max(room, REPEATED_UNITS), keys, entries);
        if ("text" in value) room -= value.text.length;
        const special = Object.hasOwn(WRITES_IDX_MAP, channel) ? WRITES_IDX_MAP[channel] : undefined;
        body.writes.push([special ?? index, channel, value]);
      }
      return [...entries, { id: uniqueId(keys), data: { ...keys, checkpoint: afterKey(keys.checkpoint), body: { writes: JSON.stringify(body) } } }];
    });
  }

  deleteThread(thread: string): Promise<void> {
    return this.#lines.alone(thread, async () => {
      for (const [run, body] of this.#latest) if (body.thread === thread) this.#latest.delete(run);
      await this.#threads.deleteWhere({ thread: keyOf(thread) });
    });
  }

  /** The parent's values that still have their versions. Versions repeat between branches, so no other checkpoint is asked. */
  async #inherited(at: Address, versions: ChannelVersions): Promise<Map<string, Value>> {
    let parent = this.#latest.get(runOf(at));
    if (parent?.checkpoint.id !== at.checkpoint) {
      const text = (await this.#threads.get(checkpointId(keysOf(at))))?.body.checkpoint;
      parent = text === undefined ? undefined : (JSON.parse(text) as CheckpointBody);
    }
    return new Map(parent?.values.filter(([name]) => parent.checkpoint.channel_versions[name] === versions[name]));
  }

  #remember(body: CheckpointBody): void {
    const run = runOf(body);
    this.#latest.delete(run);
    this.#latest.set(run, body);
    const [oldest] = this.#latest.keys();
    if (this.#latest.size > REMEMBERED && oldest !== undefined) this.#latest.delete(oldest);
  }
}
