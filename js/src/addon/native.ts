/** Loads the addon that `crates/cubbydb-node` builds. Structured results cross as JSON text. */

import process from "node:process";
import { fromWire } from "../context/failures.js";
import { ADDON, nativeFile, requireFrom, unsupported } from "./file.js";

/** Ends the wait of the call that it was given to. */
interface NativeInterrupt {
  fire(): void;
}

export interface NativeBridge {
  handle(message: string, mayStart: boolean, interrupt?: NativeInterrupt): string | Promise<string>;
  describe(): string;
}

export interface NativeStore {
  load(source: string, isPath: boolean, id: string | undefined, force: boolean): Promise<NativeBridge>;
  plugin(id: string): Promise<NativeBridge | null>;
  extend(path: string, additionsJson: string): Promise<string>;
  extendedPlugin(id: string): Promise<NativeBridge | null>;
  remove(id: string): Promise<boolean>;
  purge(id: string): Promise<boolean>;
  host(): NativeBridge;
  plan(asOf: string | undefined): Promise<string>;
  sweep(): Promise<string>;
  sweepExpired(): Promise<string>;
  plugins(): Promise<string>;
  stats(): Promise<string>;
  check(): Promise<string>;
  backup(file: string): Promise<string>;
  /** The options are `{ replace?: boolean, leaveKvOf?: string[], leaveSettings?: boolean }`. Gives the report. */
  migrateFromEmDash(source: string, optionsJson: string): Promise<string>;
  endWaits(): void;
  close(): Promise<void>;
}

interface NativeHome {
  root(): string;
  open(): Promise<NativeStore>;
  workspace(agent: string): Promise<string>;
}

/** Each method has finished when it returns. */
export interface NativeBlockingProvider {
  get(key: string): string | null;
  set(key: string, value: string): void;
  delete(key: string): void;
  list(prefix: string): string[];
  compareAndSet(key: string, expected: string | null, value: string): boolean;
  handle(message: string): string;
  close(): void;
}

interface Addon {
  onWarning(listener: (message: string) => void): void;
  Store: { open(url: string): Promise<NativeStore> };
  Interrupt: new () => NativeInterrupt;
  Home: { find(name: string | undefined, path: string | undefined): Promise<NativeHome> };
  BlockingProvider: Record<"forFile" | "forUrl", (location: string) => NativeBlockingProvider>;
}

export const warn = (message: string): void => process.emitWarning(message, "CubbyDBWarning");

let loaded: Addon | undefined;

function load(file: string): Addon {
  try {
    return requireFrom(file)(file);
  } catch (cause) {
    const advice = "install cubbydb from its git URL to build it here, or use cubbydb/client (Deno needs --allow-ffi)";
    throw unsupported(`cannot load ${file}: ${(cause as Error).message}; ${advice}`, cause);
  }
}

/** Loaded on first use, so that a program can import the types and errors on any platform. */
export function addon(): Addon {
  if (!loaded) {
    loaded = load(nativeFile(ADDON));
    loaded.onWarning(warn);
  }
  return loaded;
}

/** The addon's errors have the bridge's JSON as their message. */
export function fromAddon(error: unknown): unknown {
  const { message } = error as Error;
  return message.startsWith("{") ? fromWire(JSON.parse(message)) : error;
}

/** Awaits a call of the addon. */
export async function settled<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    throw fromAddon(error);
  }
}
