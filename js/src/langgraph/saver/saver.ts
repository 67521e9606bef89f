/** LangGraph's checkpointer. */

import {
  BaseCheckpointSaver,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  type DeltaChannelHistory,
  type PendingWrite,
  type SerializerProtocol,
} from "@langchain/langgraph-checkpoint";
import type { FullStore } from "../../addon/store.js";
import * as check from "../../context/checks.js";
import { amount, opened } from "../arguments.js";
import { type Config, configOf, nameOf, namesOf, required } from "./config.js";
import type { Scope } from "./history.js";
import { MANIFEST, type Threads } from "./layout.js";
import { Reader } from "./reader.js";
import { Serializer } from "./serializer.js";
import { Writer } from "./writer.js";

export interface CubbySaverOptions {
  /** In place of LangGraph's own. It gets every channel's value, every write and all metadata. */
  serde?: SerializerProtocol | undefined;
}

/** The checkpoint that a config names, or else its thread's latest. */
function scopeOf(config: Config): Scope | undefined {
  const { thread, ns = "", checkpoint } = namesOf(config);
  return thread === undefined ? undefined : { thread, ns, checkpoint };
}

/** Keeps a graph's threads as the plugin `langgraph-saver`. */
export class CubbySaver extends BaseCheckpointSaver {
  readonly #reader: Reader;
  readonly #writer: Writer;

  /** Sets up what it needs in the store, which stays the caller's to close. */
  static async open(store: Pick<FullStore, "load">, options?: CubbySaverOptions): Promise<CubbySaver> {
    const { serde } = check.known(options, { serde: "object" });
    const { storage } = await opened(store).load(MANIFEST);
    return new CubbySaver(storage.threads as Threads, serde);
  }

  private constructor(threads: Threads, serde: SerializerProtocol | undefined) {
    super(serde);
    const serializer = new Serializer(() => this.serde, serde ? undefined : this.serde);
    this.#reader = new Reader(threads, serializer);
    this.#writer = new Writer(threads, serializer);
  }

  async getTuple(config: Config): Promise<CheckpointTuple | undefined> {
    const scope = scopeOf(config);
    return scope && this.#reader.get(scope);
  }

  /** Newest first. */
  async *list(config: Config, options?: CheckpointListOptions): AsyncGenerator<CheckpointTuple> {
    const before = namesOf(options?.before ?? {}).checkpoint;
    const filter = Object.entries(options?.filter ?? {}).filter(([, value]) => value !== undefined);
    yield* this.#reader.list({ ...namesOf(config), before }, filter, amount(options?.limit ?? Infinity, "limit"));
  }

  override async getDeltaChannelHistory(options: { config: Config; channels: string[] }): Promise<Record<string, DeltaChannelHistory>> {
    return this.#reader.deltas(scopeOf(options.config), options.channels);
  }

  async put(config: Config, checkpoint: Checkpoint, metadata: CheckpointMetadata, newVersions: ChannelVersions): Promise<Config> {
    const { thread, ns = "", checkpoint: parent } = namesOf(config);
    const at = { thread: required(thread, "thread_id"), ns, checkpoint: check.text(checkpoint?.id, "a checkpoint's id") };
    await this.#writer.put(at, parent, checkpoint, metadata, newVersions ?? checkpoint.channel_versions);
    return configOf(at);
  }

  async putWrites(config: Config, writes: PendingWrite[], taskId: string, taskPath?: string): Promise<void> {
    const { thread, ns = "", checkpoint } = namesOf(config);
    const at = { thread: required(thread, "thread_id"), ns, checkpoint: required(checkpoint, "checkpoint_id") };
    const [task, path] = [check.text(taskId, "a task's id"), check.text(taskPath ?? "", "a task's path")];
    if (writes.length > 0) await this.#writer.putWrites(at, writes, task, path);
  }

  /** Removes all of a thread, with its subgraphs, or nothing. */
  async deleteThread(threadId: string): Promise<void> {
    await this.#writer.deleteThread(nameOf(threadId, "a thread's id"));
  }
}
