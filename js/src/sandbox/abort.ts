/** `AbortController` and `AbortSignal`, with which a plugin ends `consume` and `watch`. */

import type { Timers } from "./timers.js";

type Listener = (event: { type: "abort"; target: unknown }) => void;

export function abortGlobals({ setTimeout }: Timers["globals"]): object {
  let abort: (signal: AbortSignal, reason: unknown) => void;

  class AbortSignal {
    aborted = false;
    reason: unknown;
    onabort: Listener | null = null;
    readonly #listeners = new Set<Listener>();

    static {
      abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
        if (signal.aborted) return;
        Object.assign(signal, { aborted: true, reason });
        for (const listener of [signal.onabort, ...signal.#listeners]) {
          try {
            listener?.call(signal, { type: "abort", target: signal });
          } catch (error) {
            // It is logged as uncaught, and the other listeners still run.
            void Promise.reject(error);
          }
        }
      };
    }

    static abort(reason?: unknown): AbortSignal {
      const signal = new AbortSignal();
      abort(signal, reason);
      return signal;
    }

    static timeout(ms: number): AbortSignal {
      const signal = new AbortSignal();
      setTimeout(() => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), ms);
      return signal;
    }

    addEventListener(type: string, listener: Listener): void {
      if (type === "abort") this.#listeners.add(listener);
    }

    removeEventListener(type: string, listener: Listener): void {
      if (type === "abort") this.#listeners.delete(listener);
    }

    throwIfAborted(): void {
      if (this.aborted) throw this.reason;
    }
  }

  class AbortController {
    readonly signal = new AbortSignal();

    abort(reason?: unknown): void {
      abort(this.signal, reason);
    }
  }
  return { AbortController, AbortSignal };
}
