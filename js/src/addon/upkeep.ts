/** What an operator asks of a store. Each result is what the command of that name prints. */

import { fileURLToPath } from "node:url";
import { exact } from "../context/arguments.js";
import * as check from "../context/checks.js";
import type { Order } from "../context/order.js";
import type { QueueStats } from "../queues.js";
import type { CollectionDeclaration } from "../types.js";
import { type NativeStore, settled } from "./native.js";

/** What a host adds to a plugin's collection. No index can be unique, as it would refuse the plugin's writes. */
export type Additions = Pick<CollectionDeclaration, "indexes" | "search" | "changes">;

/** A plugin that the store holds data for. */
export interface PluginInfo {
  id: string;
  version: string | null;
  storage: Record<string, CollectionDeclaration>;
  /** False for a plugin that was removed and not purged. */
  installed: boolean;
  /** Collections and queues that are no longer declared. What they hold stays until the plugin is purged. */
  retained: string[];
  /** What the host has added, by collection, if anything. */
  additions?: Record<string, Additions>;
}

/** A number of records, and their size. */
export interface Usage {
  /** The records that have not expired. */
  records: number;
  /** Their ids and their JSON, in UTF-8. */
  bytes: number;
  /** The records that have expired, and take space until a sweep. */
  expired: number;
}

interface PluginUsage extends Usage {
  indexBytes: number;
  collections: Record<string, Usage>;
  /** Only for a plugin that has queues. */
  queues?: Record<string, Usage & QueueStats>;
  kv: Usage;
}

export interface Stats extends Usage {
  plugins: Record<string, PluginUsage>;
  /** The host's keys. Those without a namespace are under `""`. */
  namespaces: Record<string, Usage>;
  /** The whole database. Only SQLite tells how much of it is the WAL, and how much is empty pages. */
  disk: { bytes: number; logBytes: number | null; freeBytes: number | null };
}

export interface CheckProblem {
  kind: "damaged" | "missing" | "stray" | "invalid";
  /** `PLUGIN/COLLECTION`, with `$kv` for a key-value store and `$host` for the host. */
  place: string | null;
  message: string;
  suggestion: string;
}

export interface CheckReport {
  /** A sound store has none. */
  problems: CheckProblem[];
  /** What could not be checked, and what is unusual. */
  notes: string[];
}

export interface BackupReport {
  records: number;
  takenAt: string;
  /** Whether every record is from that one moment. */
  snapshot: boolean;
  warnings: string[];
}

/** Each of these sees every earlier call, and holds up no later one but `close`. */
export interface Upkeep {
  /** Every plugin that the store holds data for, in order of id. */
  plugins(): Promise<PluginInfo[]>;
  /** Counts the records and bytes of each plugin, collection and namespace. */
  stats(): Promise<Stats>;
  /** Looks for damage, and changes nothing. It rejects only if the check could not be made. */
  check(): Promise<CheckReport>;
  /** Writes the whole store to a file, which is replaced only once the backup is whole. */
  backup(file: string | URL): Promise<BackupReport>;
  /** Frees the space of expired records, and gives their number. It applies no retention rule. */
  sweepExpired(): Promise<number>;
}

export function upkeep(store: NativeStore, order: Order): Upkeep {
  const run = async <T>(call: () => Promise<string>): Promise<T> => JSON.parse(await order.following(() => settled(call())));
  return exact<Upkeep>({
    plugins: () => run(() => store.plugins()),
    stats: () => run(() => store.stats()),
    check: () => run(() => store.check()),
    async backup(file) {
      const path = file instanceof URL ? fileURLToPath(file) : check.text(file, "the backup's file");
      return run(() => store.backup(path));
    },
    sweepExpired: () => run(() => store.sweepExpired()),
  });
}
