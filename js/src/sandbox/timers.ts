/** `setTimeout` and `setInterval`. The Rust side does the waiting. */

import type { Native } from "./native.js";

interface Timer {
  id: number;
  due: number;
  every: number | undefined;
  run(): void;
}

export interface Timers {
  globals: Record<"setTimeout" | "setInterval", (callback: () => void, delay?: number) => number> &
    Record<"clearTimeout" | "clearInterval", (id: number) => void>;
  /** Runs the first timer if it is due. Gives the milliseconds until the next look, or nothing with no timers. */
  tick(): number | undefined;
  clear(): void;
}

export function timers(native: Native): Timers {
  const waiting = new Map<number, Timer>();
  let lastId = 0;

  const add =
    (repeats: boolean) =>
    (callback: (...args: unknown[]) => void, delay = 0, ...args: unknown[]): number => {
      if (typeof callback !== "function") throw new TypeError("a timer needs a function");
      const [id, wait] = [++lastId, Math.max(delay | 0, repeats ? 1 : 0)];
      waiting.set(id, { id, due: native.now() + wait, every: repeats ? wait : undefined, run: () => callback(...args) });
      return id;
    };
  const remove = (id: number): void => void waiting.delete(id);

  return {
    globals: { setTimeout: add(false), setInterval: add(true), clearTimeout: remove, clearInterval: remove },
    clear: () => waiting.clear(),
    tick() {
      let first: Timer | undefined;
      for (const timer of waiting.values()) if (!first || timer.due < first.due) first = timer;
      if (!first) return undefined;
      const now = native.now();
      if (first.due > now) return first.due - now;
      if (first.every === undefined) remove(first.id);
      else first.due = now + first.every;
      first.run();
      return 0;
    },
  };
}
