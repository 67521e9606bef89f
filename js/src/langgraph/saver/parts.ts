/** Long values, which have documents of their own so that later checkpoints can share them. */

import { type Address, type Apart, type Entry, type Inline, type Threads, type Value, partId, uniqueId } from "./layout.js";
import { DOCUMENT_UNITS, runs } from "./runs.js";

/** At three bytes each, these fit the smallest limit on a document, which is D1's. */
const PART_UNITS = 512 * 1024;

/** Adds a value's parts to `entries`, unless it has at most `room` characters. Gives what stands for it. */
export function place(value: Inline, room: number, keys: Address, entries: Entry[]): Value {
  if (value.text.length <= room) return value;
  const { text, ...format } = value;
  const apart: Apart = { ...format, id: uniqueId(keys), parts: 0, length: text.length };
  for (let start = 0; start < text.length; ) {
    let end = start + PART_UNITS;
    const cutsCharacter = (text.codePointAt(end - 1) ?? 0) > 0xffff;
    if (cutsCharacter) end--;
    entries.push({ id: partId(apart.id, apart.parts++), data: { thread: keys.thread, body: { part: text.slice(start, end) } } });
    start = end;
  }
  return apart;
}

/** What reading a value adds to a reply. */
export const weightOf = (value: Value): number => ("text" in value ? 0 : value.length + value.parts * DOCUMENT_UNITS);

const idsOf = ({ id, parts }: Apart): string[] => Array.from({ length: parts }, (_, part) => partId(id, part));

/** The parts of some values. Only the deletion of its thread removes a part. */
export class Parts {
  readonly #found = new Map<string, Inline["text"] | undefined>();

  static async read(threads: Threads, values: Value[]): Promise<Parts> {
    const weights = new Map<string, number>();
    for (const value of values) {
      if ("id" in value) for (const id of idsOf(value)) weights.set(id, Math.min(value.length, PART_UNITS) + DOCUMENT_UNITS);
    }
    const parts = new Parts();
    for (const run of runs(weights, ([, weight]) => weight)) {
      for (const [id, { body }] of await threads.getMany(run.map(([wanted]) => wanted))) parts.#found.set(id, body.part);
    }
    return parts;
  }

  cover(values: Value[]): boolean {
    return values.every((value) => "text" in value || idsOf(value).every((id) => this.#found.has(id)));
  }

  /** For a value that they cover. */
  join(value: Value): Inline {
    return "text" in value ? value : { ...value, text: idsOf(value).map((id) => this.#found.get(id)).join("") };
  }
}
