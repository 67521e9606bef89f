/** What the Rust side of the sandbox provides. It is handed to `start`, and is no global. */

declare global {
  /** QuickJS has it, though the language does not. */
  class DOMException extends Error {
    constructor(message: string, name: string);
  }
}

export type Level = "debug" | "info" | "warn" | "error";

export interface Native {
  /** Starts a call to the bridge or, given its number, to one of the host's functions. */
  call(id: number, message: string, hostFunction: number | null): void;
  /** Makes that call answer, if it is a long poll that is waiting. */
  endWait(id: number): void;
  log(level: Level, line: string): void;
  /** Milliseconds on a clock that never goes back. */
  now(): number;
  uuid(): string;
  random(length: number): Uint8Array;
  /** A digest or, with a key, an HMAC. */
  hash(name: string, data: Uint8Array, key: Uint8Array | null): Uint8Array;
  /** Gives the `href`, or nothing for an invalid URL. */
  parseUrl(url: string, base: string | null): string | undefined;
  getUrlPart(href: string, part: string): string;
  /** Gives the new `href`. */
  setUrlPart(href: string, part: string, value: string): string;
  parseQuery(query: string): [string, string][];
  encodeQueryPart(text: string): string;
  encodeText(text: string): Uint8Array;
  /** Gives the text and how many bytes at the end were left for later, or nothing if `fatal` and invalid. */
  decodeText(bytes: Uint8Array, fatal: boolean, more: boolean): [string, number] | undefined;
}

/** Any value as text that Rust can take. */
export function wellFormed(value: unknown): string {
  return `${value}`.toWellFormed();
}
