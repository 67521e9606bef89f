/**
 * The JavaScript side of the sandbox. `npm run build:sandbox` bundles it into the Rust crate.
 *
 * It shares a realm with the plugin, so nothing here is a defence: scope and limits are enforced in Rust.
 */

import { type Send, inTurn } from "../context/calls.js";
import { type Loaded, pluginContext } from "../context/index.js";
import { Lanes } from "../context/lanes.js";
import { Lifetime, Stop } from "../context/lifetime.js";
import { abortGlobals } from "./abort.js";
import { structuredClone } from "./clone.js";
import { cryptoGlobals } from "./crypto.js";
import { type Group, type Handler, handlers } from "./handlers.js";
import { logs, show } from "./log.js";
import { type Member, hostMembers } from "./members.js";
import { type Native, wellFormed } from "./native.js";
import { textGlobals } from "./text.js";
import { timers } from "./timers.js";
import { urlGlobals } from "./url.js";

/** What the Rust side calls. Structured values cross as JSON text. */
export interface Runtime {
  /** Takes the module's default export, and gives the names of its hooks and of its routes. */
  adopt(plugin: unknown): string;
  invoke(group: Group, name: string, event: string): Promise<string>;
  /** Takes an invocation's promise, whose rejection the Rust side handles. Long polls and loops end with it. */
  expect(promise: Promise<unknown>): void;
  /** Hands over the reply to a call. */
  answer(id: number, reply: string): void;
  tick(): number | undefined;
  /** Ends an invocation. */
  finish(): void;
  describe(thrown: unknown): string;
}

function describe(thrown: unknown): string {
  const error: Record<string, unknown> = Object(thrown);
  const text = (name: string): string | undefined =>
    typeof error[name] === "string" ? wellFormed(error[name].slice(0, 4096)) : undefined;
  return JSON.stringify({
    message: text("message") ?? wellFormed(show(thrown).slice(0, 4096)),
    name: text("name"),
    code: text("code"),
    retryable: error["retryable"] === true,
    sqlState: text("sqlState"),
    stack: text("stack"),
  });
}

export function start(native: Native, setup: string): Runtime {
  const { plugin, members }: { plugin: Loaded; members: Member[] } = JSON.parse(setup);
  const awaited = new Map<number, (reply: string) => void>();
  let lastId = 0;
  const call = (message: string, hostFunction: number | null): Promise<string> =>
    new Promise((resolve) => {
      native.call(++lastId, message, hostFunction);
      awaited.set(lastId, resolve);
    });

  const lifetime = new Lifetime();
  function callBridge(message: string, stop: Stop | undefined): Promise<string> {
    const [reply, id] = [call(message, null), lastId];
    return stop ? reply.finally(stop.on(() => native.endWait(id))) : reply;
  }

  // Here every storage call follows the one before, whatever its key. So calls wait in the plugin's own memory.
  const lanes = new Lanes();
  const send: Send = (message, _, manner) => {
    const stop = manner.waitMs ? (manner.stop ?? lifetime.closing) : undefined;
    const work = () => callBridge(message, stop).then(JSON.parse);
    return inTurn((turn) => lanes.run((join) => join("storage", "alone"), turn), manner, work, lifetime);
  };

  const [{ log, console }, clock] = [logs(native), timers(native)];
  const globals = [clock.globals, urlGlobals(native), textGlobals(native), cryptoGlobals(native), abortGlobals(clock.globals)];
  Object.assign(globalThis, { console, structuredClone }, ...globals);
  // Of the names that `ctx` has, a host can take only `queues`.
  const ctx = Object.freeze({ ...pluginContext(send, plugin, log, lifetime), ...hostMembers(members, call) });
  let found: Record<Group, Map<string, Handler>>;

  return {
    adopt(exported) {
      found = { hooks: handlers(exported, "hooks"), routes: handlers(exported, "routes") };
      return JSON.stringify({ hooks: [...found.hooks.keys()], routes: [...found.routes.keys()] });
    },
    async invoke(group, name, event) {
      return JSON.stringify(await found[group].get(name)!(JSON.parse(event), ctx)) ?? "null";
    },
    expect: (promise) => void promise.then(lifetime.closing.stop, lifetime.closing.stop),
    answer(id, reply) {
      awaited.get(id)?.(reply);
      awaited.delete(id);
    },
    tick: clock.tick,
    finish() {
      clock.clear();
      lifetime.closing = new Stop();
    },
    describe,
  };
}
