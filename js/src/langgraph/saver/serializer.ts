/** Turns a channel's value into text, and back. */

import type { SerializerProtocol } from "@langchain/langgraph-checkpoint";
import { overLimit } from "../../context/failures.js";
import type { Inline } from "./layout.js";

const MOST_BYTES = 256 * 1024 * 1024;

/** Whether JSON gives it back as it is. LangChain marks what it will revive with the member `lc`. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value !== "object") return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  if (value === null) return true;
  // A cycle ends here.
  if (depth > 32) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype !== Array.prototype && (prototype !== Object.prototype || "lc" in value)) return false;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (!isPlain(member, depth + 1)) return false;
  }
  return true;
}

function checkSize(bytes: number): void {
  if (bytes > MOST_BYTES) throw overLimit(`a value of ${bytes} bytes is over the limit of 256 MiB; keep it outside the graph's state`);
}

export class Serializer {
  readonly #current: () => SerializerProtocol;
  readonly #standard: SerializerProtocol | undefined;

  /** Plain data skips LangGraph's `standard` serializer, which is several times as slow as JSON. It skips no other. */
  constructor(current: () => SerializerProtocol, standard: SerializerProtocol | undefined) {
    this.#current = current;
    this.#standard = standard;
  }

  async dump(value: unknown): Promise<Inline> {
    const serde = this.#current();
    if (serde === this.#standard && isPlain(value, 0)) {
      const text = JSON.stringify(value);
      checkSize(Buffer.byteLength(text));
      return { text };
    }
    const [type, { buffer, byteOffset, byteLength }] = await serde.dumpsTyped(value);
    checkSize(byteLength);
    const bytes = Buffer.from(buffer, byteOffset, byteLength);
    if (serde === this.#standard && type === "json") return { type, text: bytes.toString() };
    return { type, isBase64: true, text: bytes.toString("base64") };
  }

  load({ type, isBase64, text }: Inline): unknown {
    if (type === undefined) return JSON.parse(text);
    return this.#current().loadsTyped(type, isBase64 ? new Uint8Array(Buffer.from(text, "base64")) : text);
  }
}
