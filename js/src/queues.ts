/** The types of `ctx.queues`. */

import type { DocumentOf, Signal } from "./shapes.js";
import type { PaginatedResult, QueueDeclaration, StorageDeclaration } from "./types.js";

export interface SendOptions {
  /** While a message with this id is in the queue, dead or not, sending changes nothing. */
  id?: string | undefined;
  delayMs?: number | undefined;
}

export interface ReceiveOptions {
  /** 1 by default, and at most 1,000. */
  limit?: number | undefined;
  /** How long nobody else gets the messages. 30 seconds by default. */
  leaseMs?: number | undefined;
  /** How long to wait if none is due, up to a minute. */
  waitMs?: number | undefined;
}

export interface RetryOptions {
  /** In place of the queue's backoff. */
  delayMs?: number | undefined;
  /** What went wrong, which a dead letter keeps. */
  error?: string | undefined;
}

export interface ConsumeOptions {
  /** How many handlers may run at once. 1 by default, and at most 1,000. */
  concurrency?: number | undefined;
  /** How long a message stays with a worker that has died. 30 seconds by default. */
  leaseMs?: number | undefined;
  signal?: Signal | undefined;
}

/** A message under a lease. */
export interface Delivery<T = unknown> {
  id: string;
  body: T;
  /** Which delivery this is, from 1. */
  attempt: number;
  /** Stands for this delivery in `ack`, `retry` and `extend`. */
  receipt: string;
}

/** A message that has used up its attempts. */
export interface DeadLetter<T = unknown> extends Omit<Delivery<T>, "receipt"> {
  /** The last that a `retry` gave. */
  error: string | null;
}

export interface QueueStats {
  ready: number;
  delayed: number;
  leased: number;
  dead: number;
}

/** A declared queue. Each message is delivered at least once, the oldest due first. */
export interface Queue<T = unknown> {
  /** Gives the message's id. */
  send(body: T, options?: SendOptions): Promise<string>;
  /** Sends in order, all or nothing, and gives the ids. */
  sendMany(messages: readonly ({ body: T } & SendOptions)[]): Promise<string[]>;
  receive(options?: ReceiveOptions): Promise<Delivery<T>[]>;
  /** Removes a message. Like `retry` and `extend`, it gives false once the message has gone to someone else. */
  ack(receipt: string): Promise<boolean>;
  /** The same for up to 1,000. Gives how many were still held. */
  ackMany(receipts: readonly string[]): Promise<number>;
  /** Makes a message due again later. After its last attempt it is dead. */
  retry(receipt: string, options?: RetryOptions): Promise<boolean>;
  /** Makes a lease end this long from now. */
  extend(receipt: string, leaseMs: number): Promise<boolean>;
  dead(options?: { limit?: number | undefined; cursor?: string | null | undefined }): Promise<PaginatedResult<DeadLetter<T>>>;
  /** Makes dead messages due, with all their attempts ahead of them. Gives how many were dead. */
  requeue(ids: readonly string[]): Promise<number>;
  stats(): Promise<QueueStats>;
  /**
   * Gives each message to `handler`, until `signal` aborts or the store closes. It acknowledges a message when the
   * handler returns, and retries it when the handler throws.
   */
  consume(handler: (message: Delivery<T>) => unknown, options?: ConsumeOptions): Promise<void>;
}

/** The queues among `S`, or any name if its names are not known. */
export type PluginQueues<S extends StorageDeclaration = StorageDeclaration> = {
  readonly [Name in keyof S as string extends Name ? Name : S[Name] extends QueueDeclaration ? Name : never]: Queue<
    S[Name] extends QueueDeclaration<infer T> ? T : unknown
  >;
};

/** The steps of `atomic` on a queue. `queue.ack` fails the batch if the lease has been lost. */
export type QueueStep<S extends StorageDeclaration = StorageDeclaration> = {
  [Name in keyof S]: Name extends keyof PluginQueues<S>
    ?
        | { method: "queue.send"; params: { queue: Name; body: DocumentOf<S[Name]> } & SendOptions }
        | { method: "queue.ack"; params: { queue: Name; receipt: string } }
    : never;
}[keyof S];
