/** What tells a long poll or a loop to end. It uses no `AbortController`, as it is shared with the sandbox. */

import type { Signal } from "../shapes.js";
import { invalid } from "./failures.js";

export class Stop {
  isStopped = false;
  readonly #listeners = new Set<() => void>();

  readonly stop = (): void => {
    if (this.isStopped) return;
    this.isStopped = true;
    for (const listener of this.#listeners) listener();
  };

  /** Calls `listener` on stopping, or now if that has been. Gives what takes it off again. */
  on(listener: () => void): () => void {
    if (this.isStopped) listener();
    else this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Stops with a caller's signal or with `closing`. Gives what lets go of both. */
  follow(signal: Signal | undefined, closing: Stop | undefined): () => void {
    if (signal?.aborted) this.stop();
    signal?.addEventListener("abort", this.stop);
    const off = closing?.on(this.stop);
    return () => {
      signal?.removeEventListener("abort", this.stop);
      off?.();
    };
  }
}

export function checkSignal(signal: Signal | undefined): void {
  if (signal && typeof signal.addEventListener !== "function") throw invalid('"signal" must be an AbortSignal');
}

/** The time until a store closes, or until an invocation in the sandbox ends. */
export class Lifetime {
  closing = new Stop();
  readonly #held = new Set<Promise<unknown>>();

  /** Keeps the store open for work that has no turn, and that ends by itself once the store is closing. */
  hold(work: unknown): void {
    const held: Promise<unknown> = Promise.allSettled([work]).then(() => this.#held.delete(held));
    this.#held.add(held);
  }

  async released(): Promise<void> {
    await Promise.all(this.#held);
  }
}
