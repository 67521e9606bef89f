/** The messages that a worker holds. It extends their leases until each is acknowledged or retried. */

import type { Calls } from "../calls.js";
import type { Params } from "../checks.js";
import { wellFormed } from "../json.js";
import type { Stop } from "../lifetime.js";
import { ERROR_BYTES, RECEIVE_MESSAGES } from "../limits.js";
import { after, now, outlasting } from "../polling.js";

/** How long an acknowledgement waits for others to share its commit. */
const GATHER_MS = 10;

export interface Worker {
  calls: Calls;
  queue: string;
  leaseMs: number;
  stop: Stop;
  /** A call has failed for good. */
  fail(error: unknown): void;
  /** Fewer messages are held. */
  wake(): void;
  /** A message has gone to someone else. */
  lose(receipt: string): void;
}

function errorText(thrown: unknown): string {
  try {
    return wellFormed(String(thrown).slice(0, ERROR_BYTES));
  } catch {
    return "the handler threw a value that cannot be shown";
  }
}

export class Leases {
  readonly #worker: Worker;
  /** By receipt, when each lease was taken or last extended. */
  readonly #since = new Map<string, number>();
  readonly #done: string[] = [];
  readonly #inFlight = new Set<Promise<unknown>>();
  #isAcknowledging = false;
  #cancelGathering: (() => void) | undefined;
  #cancelExtending: (() => void) | undefined;

  constructor(worker: Worker) {
    this.#worker = worker;
  }

  get size(): number {
    return this.#since.size;
  }

  add(receipt: string): void {
    this.#since.set(receipt, now());
    this.#cancelExtending ??= after(this.#worker.leaseMs / 4, () => this.#extend());
  }

  ack(receipt: string): void {
    this.#done.push(receipt);
    this.#cancelGathering ??= after(GATHER_MS, () => this.flush());
  }

  retry(receipt: string, thrown: unknown): void {
    this.#track(this.#settle("retry", { receipt, error: errorText(thrown) }, [receipt]));
  }

  /** Gives back messages that no handler has seen. They lose no attempt. */
  release(messages: { receipt: string }[]): void {
    for (let first = 0; first < messages.length; first += RECEIVE_MESSAGES) {
      const receipts = messages.slice(first, first + RECEIVE_MESSAGES).map(({ receipt }) => receipt);
      this.#track(this.#settle("release", { receipts }, receipts));
    }
  }

  /** Sends the acknowledgements that have gathered, or leaves them to follow those on their way. */
  flush(): void {
    this.#cancelGathering?.();
    this.#cancelGathering = undefined;
    if (!this.#isAcknowledging) this.#track(this.#acknowledge());
  }

  /** Waits for all that has been asked of it so far. */
  async settled(): Promise<void> {
    this.flush();
    await Promise.all(this.#inFlight);
  }

  async #acknowledge(): Promise<void> {
    this.#isAcknowledging = true;
    while (this.#done.length > 0) {
      const receipts = this.#done.splice(0, RECEIVE_MESSAGES);
      await this.#settle("ackMany", { receipts }, receipts);
    }
    this.#isAcknowledging = false;
  }

  async #settle(method: string, params: Params, receipts: string[]): Promise<void> {
    const { stop, fail, wake } = this.#worker;
    await outlasting(() => this.#call(method, params), stop).catch(fail);
    for (const receipt of receipts) this.#since.delete(receipt);
    if (this.size === 0) {
      this.#cancelExtending?.();
      this.#cancelExtending = undefined;
    }
    wake();
  }

  #extend(): void {
    const { leaseMs, lose } = this.#worker;
    this.#cancelExtending = after(leaseMs / 4, () => this.#extend());
    for (const [receipt, since] of this.#since) {
      if (now() - since < leaseMs / 5) continue;
      this.#since.set(receipt, Infinity);
      // One that fails is made up for by the next, or else the message is delivered again.
      const extended = this.#call<boolean>("extend", { receipt, leaseMs }).catch(() => true);
      this.#track(extended.then((isHeld) => (isHeld ? this.#since.has(receipt) && this.#since.set(receipt, now()) : lose(receipt))));
    }
  }

  #call<T>(method: string, params: Params): Promise<T> {
    const { calls, queue } = this.#worker;
    return calls.write(`queue.${method}`, { queue, ...params }, { isUnordered: true });
  }

  #track(work: Promise<unknown>): void {
    const tracked: Promise<unknown> = work.then(() => this.#inFlight.delete(tracked));
    this.#inFlight.add(tracked);
  }
}
