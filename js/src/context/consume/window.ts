/**
 * How many messages a worker leases beyond those that its handlers can start at once.
 *
 * Leasing ahead saves commits. But no other worker can have those messages, and if this one dies each has lost an
 * attempt. So it starts with none, and takes one more for each handler that finishes quickly.
 */

import type { Delivery } from "../../queues.js";
import { RECEIVE_MESSAGES } from "../limits.js";

/** The work to hold, and so also the longest that a quick handler takes. */
const WORK_MS = 50;
/** The receipt of a message's last attempt, as the engine's `message.rs` writes it. */
const LAST_ATTEMPT = /^\d+\.x/;

/** One that has come before may be what ended its worker. One on its last attempt has none to lose. */
export const needsCare = ({ attempt, receipt }: Delivery): boolean => attempt > 1 || LAST_ATTEMPT.test(receipt);

export class Window {
  ahead = 0;
  readonly #concurrency: number;
  #meanMs = 0;

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
  }

  received(messages: Delivery[], asked: number): void {
    // The queue has run dry, and what comes next may be other work.
    if (messages.length < asked) this.ahead = Math.min(this.ahead, messages.length);
    if (messages.some(needsCare)) this.ahead = 0;
  }

  handled(ms: number, wentWell: boolean): void {
    this.#meanMs += (ms - this.#meanMs) / (this.ahead > 0 ? 16 : 1);
    const fitting = Math.floor((WORK_MS * this.#concurrency) / this.#meanMs);
    this.ahead = wentWell && this.#meanMs < WORK_MS ? Math.min(this.ahead + 1, fitting, RECEIVE_MESSAGES) : 0;
  }
}
