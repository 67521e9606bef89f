/** JSON-RPC calls over any way of sending one message. */

import type { Params } from "./checks.js";
import { type WireError, fromWire, overLimit } from "./failures.js";
import { encode } from "./json.js";
import type { Lifetime, Stop } from "./lifetime.js";
import { MESSAGE_BYTES } from "./limits.js";

export interface Reply {
  jsonrpc: "2.0";
  result?: unknown;
  error?: WireError;
}

/** How a call differs from the usual one, which has its turn until its reply comes. */
export interface Manner {
  /** Makes it a long poll: it comes after earlier calls, and later ones do not wait for it. */
  waitMs?: number;
  /** Ends its wait early. */
  stop?: Stop;
  /** It takes no turn. Its caller holds the store open for it. */
  isUnordered?: boolean;
}

/** What a message was made of, which tells the keys that it touches. */
export interface Call extends Manner {
  method: string;
  params: Params;
}

/** Sends one message and gives the reply. `writes` tells what a lost reply would mean. */
export type Send = (message: string, writes: boolean, call: Call) => Reply | Promise<Reply>;

export interface Calls {
  read<T>(method: string, params: Params, manner?: Manner): Promise<T>;
  write<T>(method: string, params: Params, manner?: Manner): Promise<T>;
  /** A connection over HTTP has none, as it never closes. */
  readonly lifetime: Lifetime | undefined;
}

/** The manner of a call that has the option `waitMs`. The bridge refuses a malformed one. */
export function waiting({ waitMs }: Params): Manner | undefined {
  return typeof waitMs === "number" && waitMs > 0 ? { waitMs } : undefined;
}

/** Sends a call in the turn that `run` gives it, as its manner says. */
export function inTurn(
  run: <T>(work: () => T | Promise<T>) => T | Promise<T>,
  { waitMs, isUnordered }: Manner,
  send: () => ReturnType<Send>,
  lifetime: Lifetime | undefined,
): ReturnType<Send> {
  if (isUnordered) return send();
  if (waitMs === undefined) return run(send);
  // The reply is wrapped, so that the turn ends without it.
  const started = run(() => {
    const reply = Promise.resolve(send());
    reply.catch(() => {});
    lifetime?.hold(reply);
    return { reply };
  });
  return Promise.resolve(started).then(({ reply }) => reply);
}

export function calls(send: Send, lifetime?: Lifetime): Calls {
  async function call<T>(method: string, params: Params, writes: boolean, manner?: Manner): Promise<T> {
    // Each message has a reply of its own, so one id does for all.
    const message = `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${encode(params)}}`;
    // A code unit is at least a byte. The bridge counts exactly; this saves copying what it would refuse.
    if (message.length > MESSAGE_BYTES) {
      throw overLimit(`over the limit of ${MESSAGE_BYTES} bytes in a message (32 MiB)`);
    }
    const reply = await send(message, writes, manner ? { method, params, ...manner } : { method, params });
    if (reply.error) throw fromWire(reply.error);
    return reply.result as T;
  }
  return {
    read: (method, params, manner) => call(method, params, false, manner),
    write: (method, params, manner) => call(method, params, true, manner),
    lifetime,
  };
}
