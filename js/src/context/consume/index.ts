/** A queue's `consume`: one loop leases messages, and starts handlers as they come free. */

import type { ConsumeOptions, Delivery } from "../../queues.js";
import type { Calls } from "../calls.js";
import * as check from "../checks.js";
import { invalid } from "../failures.js";
import { Stop, checkSignal } from "../lifetime.js";
import { RECEIVE_MESSAGES } from "../limits.js";
import { after, now, outlasting, pace, pollMs } from "../polling.js";
import { Leases } from "./leases.js";
import { Window, needsCare } from "./window.js";

type Handler = (message: Delivery) => unknown;

/** Leasing pauses at this many, if acknowledgements fall behind. */
const MOST_HELD = 4 * RECEIVE_MESSAGES;
/** Handlers are slow if a message waits this long for one. */
const STALL_MS = 250;

function positive(value: number, name: string): number {
  if (!Number.isSafeInteger(value) || value < 1) throw invalid(`"${name}" must be a whole number above 0`);
  return value;
}

export async function consume(calls: Calls, queue: string, handler: Handler, options: ConsumeOptions | undefined): Promise<void> {
  if (typeof handler !== "function") throw invalid("the handler must be a function");
  const given = check.known(options, { concurrency: "number", leaseMs: "number", signal: "object" });
  checkSignal(given.signal);
  const concurrency = Math.min(positive(given.concurrency ?? 1, "concurrency"), RECEIVE_MESSAGES);
  const leaseMs = positive(given.leaseMs ?? 30_000, "leaseMs");

  const [stop, closing, window] = [new Stop(), calls.lifetime?.closing, new Window(concurrency)];
  if (closing?.isStopped) return;
  /** Leased, and not yet started. */
  const waiting: Delivery[] = [];
  const failures: unknown[] = [];
  let running = 0;
  let onChange: (() => void) | undefined;
  let cancelWatching: (() => void) | undefined;
  const wake = (): void => onChange?.();

  async function until(isReady: () => boolean): Promise<void> {
    while (!isReady()) await new Promise<void>((resolve) => (onChange = resolve));
  }

  function fail(error: unknown): void {
    if (!closing?.isStopped) failures.push(error);
    stop.stop();
  }

  function lose(receipt: string): void {
    const at = waiting.findIndex((message) => message.receipt === receipt);
    if (at >= 0) leases.release(waiting.splice(at, 1));
  }
  const leases: Leases = new Leases({ calls, queue, leaseMs, stop, fail, wake, lose });

  async function work(): Promise<void> {
    running++;
    while (waiting.length > 0) {
      if (closing?.isStopped) break;
      const message = waiting.shift()!;
      const [{ receipt }, began] = [message, now()];
      let wentWell = !needsCare(message);
      try {
        await handler(message);
        leases.ack(receipt);
      } catch (error) {
        wentWell = false;
        leases.retry(receipt, error);
      }
      window.handled(now() - began, wentWell);
      wake();
    }
    if (--running === 0) leases.flush();
    wake();
  }

  /** Messages that were leased ahead go back once the handlers prove slow, so that other workers can have them. */
  function watchForStall(): void {
    const last = waiting.at(-1);
    if (!last || cancelWatching) return;
    cancelWatching = after(STALL_MS, () => {
      cancelWatching = undefined;
      if (!waiting.includes(last)) return watchForStall();
      window.ahead = 0;
      leases.release(waiting.splice(0));
    });
  }

  /** How many to ask for now. It asks for more once half of those ahead have been started. */
  function room(): number {
    if (waiting.length > window.ahead / 2) return 0;
    return Math.min(concurrency + window.ahead - running - waiting.length, RECEIVE_MESSAGES, MOST_HELD - leases.size);
  }

  async function lease(): Promise<void> {
    // It waits only after it has found nothing. So a stop never cuts off a call on a busy queue, which over HTTP would
    // leave its messages leased.
    for (let waitMs = 0; ; ) {
      await until(() => stop.isStopped || room() > 0);
      const [limit, began] = [room(), now()];
      const [params, manner] = [{ queue, limit, leaseMs, waitMs }, waitMs > 0 ? { waitMs, stop } : { waitMs }];
      const messages = await outlasting(async () => (stop.isStopped ? undefined : calls.write<Delivery[]>("queue.receive", params, manner)), stop);
      if (!messages) return;
      window.received(messages, limit);
      for (const { receipt } of messages) leases.add(receipt);
      waiting.push(...messages);
      for (let free = Math.min(concurrency - running, waiting.length); free > 0; free--) void work();
      watchForStall();
      if (messages.length === 0 && waitMs > 0) await pace(began, stop);
      waitMs = messages.length > 0 ? 0 : pollMs(calls);
    }
  }

  /** A store that closes waits for this, and for no handler. */
  async function windDown(): Promise<void> {
    await lease().catch(fail);
    await until(() => running === 0 || closing?.isStopped === true);
    cancelWatching?.();
    leases.release(waiting.splice(0));
    await leases.settled();
  }

  const undo = [stop.follow(given.signal, closing), stop.on(wake), closing?.on(() => wake())];
  const woundDown = windDown();
  calls.lifetime?.hold(woundDown);
  await woundDown;
  await until(() => running === 0);
  await leases.settled();
  for (const step of undo) step?.();
  if (failures.length > 0) throw failures[0];
}
