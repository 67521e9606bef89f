/** Loads the addon that `crates/cubbydb-node` builds. Structured results cross as JSON text. */

import { createRequire } from "node:module";
import { fromWire } from "../context/failures.js";
import { StorageError } from "../errors.js";
import { ADDON } from "./file.js";

export interface NativeBridge {
  handle(message: string, mayWait: boolean): string | Promise<string>;
  describe(): string;
}

export interface NativeStore {
  load(source: string, isPath: boolean, id: string | undefined, force: boolean): Promise<NativeBridge>;
  plugin(id: string): Promise<NativeBridge | null>;
  remove(id: string): Promise<boolean>;
  purge(id: string): Promise<boolean>;
  host(): NativeBridge;
  plan(asOf: string | undefined): Promise<string>;
  sweep(): Promise<string>;
  close(): Promise<void>;
}

interface NativeHome {
  root(): string;
  open(): Promise<NativeStore>;
  workspace(agent: string): Promise<string>;
}

interface Addon {
  Store: { open(url: string): Promise<NativeStore> };
  Home: { find(name: string | undefined, path: string | undefined): Promise<NativeHome> };
}

/** Loaded on first use, so that a program can import the types and errors on any platform. */
export function addon(): Addon {
  try {
    return createRequire(import.meta.url)(ADDON);
  } catch (cause) {
    const message =
      `cannot load ${ADDON}; install the package from its git URL to build the addon for this platform, ` +
      "or use cubbydb/client (Deno needs --allow-ffi and --allow-read)";
    throw new StorageError(message, { code: "STORAGE_UNSUPPORTED", retryable: false }, { cause });
  }
}

/** Awaits a call of the addon, whose errors have the bridge's JSON as their message. */
export async function settled<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const { message } = error as Error;
    throw message.startsWith("{") ? fromWire(JSON.parse(message)) : error;
  }
}
