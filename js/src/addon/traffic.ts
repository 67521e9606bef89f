/** Calls on their way through the addon. */

import { setImmediate } from "node:timers";
import type { Reply, Send } from "../context/calls.js";
import { type NativeBridge, addon } from "./native.js";

/** Brief calls need no turn of the event loop. So that timers and I/O get theirs, they may run for this long. */
const TURN_MS = 4;

/** When the first call of this turn of the event loop was made. */
let began: number | undefined;

function endTurn(): void {
  began = undefined;
}

function hasTime(): boolean {
  if (began !== undefined) return performance.now() - began < TURN_MS;
  began = performance.now();
  setImmediate(endTurn);
  return true;
}

/** Whether a write has been made since the program last awaited. */
let hasWritten = false;

function endBurst(): void {
  hasWritten = false;
}

/** Writes that are made together do better to share a commit on the writer's thread. */
function isFirstWrite(): boolean {
  if (hasWritten) return false;
  hasWritten = true;
  void Promise.resolve().then(endBurst);
  return true;
}

async function later(reply: Promise<string>): Promise<Reply> {
  const text = await reply;
  endTurn();
  return JSON.parse(text);
}

export function sender(bridge: NativeBridge): Send {
  return (message, writes, { stop }) => {
    const interrupt = stop && new (addon().Interrupt)();
    const reply = bridge.handle(message, hasTime() && (!writes || isFirstWrite()), interrupt);
    if (typeof reply === "string") return JSON.parse(reply);
    return stop ? later(reply).finally(stop.on(() => interrupt?.fire())) : later(reply);
  };
}
