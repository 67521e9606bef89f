/** What `consume` and `watch` share: long polls, which outlast a database or a server that is away. */

import type { ErrorDetails } from "../errors.js";
import type { Calls } from "./calls.js";
import type { Stop } from "./lifetime.js";
import { WAIT_MS } from "./limits.js";

// Every runtime has these, though the language does not.
declare function setTimeout(callback: () => void, ms: number): unknown;
declare function clearTimeout(timer: unknown): void;
declare const performance: { now(): number } | undefined;

/** Below the time after which proxies commonly drop a silent request. */
const OVER_HTTP_MS = 20_000;
/** How long each poll of a loop waits. In the process, where nothing drops it, that is as long as any may. */
export const pollMs = ({ lifetime }: Calls): number => (lifetime ? WAIT_MS : OVER_HTTP_MS);
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [50, 2000];

export const now = (): number => (typeof performance === "undefined" ? Date.now() : performance.now());

/** Gives what calls it off. */
export function after(ms: number, callback: () => void): () => void {
  const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS));
  return () => clearTimeout(timer);
}

async function pause(ms: number, stop: Stop): Promise<void> {
  const undo: (() => void)[] = [];
  await new Promise<void>((resolve) => undo.push(after(ms, resolve), stop.on(resolve)));
  for (const step of undo) step();
}

/** Makes a call again and again while its failure may pass. Once stopped, it gives nothing in place of such a failure. */
export async function outlasting<T>(call: () => Promise<T>, stop: Stop): Promise<T | undefined> {
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return await call();
    } catch (error) {
      const { code, retryable, retryAfterMs = 0 } = error as ErrorDetails;
      if (!retryable && code !== "STORAGE_OUTCOME_UNKNOWN") throw error;
      if (stop.isStopped) return undefined;
      await pause(Math.max(pauseMs, retryAfterMs), stop);
    }
  }
}

/** After a long poll that gave nothing. A server that is shutting down answers at once, which must not make a busy loop. */
export async function pace(began: number, stop: Stop): Promise<void> {
  if (now() - began < OVER_HTTP_MS / 2) await pause(2 * FIRST_PAUSE_MS, stop);
}
