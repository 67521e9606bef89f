/** A store's calls on their way through the addon. */

import type { Send } from "../context/calls.js";
import type { NativeBridge } from "./native.js";

/** Quick replies need no turn of the event loop. So that timers and I/O get theirs, one takes it this often. */
const TURN_MS = 2;

interface Traffic {
  sender(bridge: NativeBridge): Send;
  /** Waits for the calls in flight. They run on another thread, where a close could overtake them. */
  drained(): Promise<unknown>;
}

export function traffic(): Traffic {
  const inFlight = new Set<Promise<string>>();
  let lastTurn = -Infinity;

  const sender = (bridge: NativeBridge) => async (message: string) => {
    const reply = bridge.handle(message, inFlight.size === 0 && performance.now() - lastTurn < TURN_MS);
    if (typeof reply === "string") return JSON.parse(reply);
    inFlight.add(reply);
    try {
      return JSON.parse(await reply);
    } finally {
      inFlight.delete(reply);
      lastTurn = performance.now();
    }
  };
  return { sender, drained: () => Promise.allSettled(inFlight) };
}
