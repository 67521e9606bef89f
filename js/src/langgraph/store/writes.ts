/** Puts and deletions of items. */

import type { PutOperation } from "@langchain/langgraph-checkpoint";
import * as check from "../../context/checks.js";
import { invalid } from "../../context/failures.js";
import { describe, encode } from "../../context/json.js";
import { ATOMIC_RESULT_BYTES, ATOMIC_STEPS } from "../../context/limits.js";
import { StorageError } from "../../errors.js";
import type { FullAtomicStep, FullStorageContext } from "../../full.js";
import { keyOf } from "../names.js";
import { select } from "./fields.js";
import { identify, pathOf } from "./layout.js";

/** More than a step takes beside what it sets. */
const STEP_BYTES = 2048;

export interface Change {
  id: string;
  step: FullAtomicStep;
  bytes: number;
}

/** Checks and copies the value, so that a batch with a bad one writes nothing. `fields` are those searched by default. */
export function changeOf({ namespace, key, value, index }: PutOperation, fields: string[] | undefined): Change {
  const { id, name } = identify(namespace, key);
  if (value === null) return { id, step: { method: "storage.delete", params: { collection: "items", id } }, bytes: STEP_BYTES };
  const copy: unknown = JSON.parse(encode(value));
  if (typeof copy !== "object" || copy === null) throw invalid(`an item's value must be an object, not ${describe(copy)}`);

  const paths = index === false ? [] : (index ?? fields);
  const words = paths && pathList(paths, "index").flatMap((path) => select(copy, path));
  const now = Date.now();
  const set = { path: keyOf(pathOf(namespace)), name, updatedAt: now, ...(words ? { unsearched: copy, words } : { value: copy }) };
  const params = { collection: "items", id, create: { createdAt: now }, set, unset: words ? ["value"] : ["unsearched", "words"] };
  return { id, step: { method: "storage.upsert", params }, bytes: Buffer.byteLength(JSON.stringify(set)) + STEP_BYTES };
}

export function pathList(paths: unknown, what: string): string[] {
  return check.list(paths, what, (path) => check.text(path, `a path in ${what}`));
}

/** As one write, if they fit one. Of several changes to an item, the last counts. */
export async function apply(ctx: FullStorageContext, changes: Change[]): Promise<void> {
  let steps: FullAtomicStep[] = [];
  let largest = 0;
  for (const { step, bytes } of new Map(changes.map((change) => [change.id, change])).values()) {
    largest = Math.max(largest, bytes);
    if (steps.length === ATOMIC_STEPS || (steps.length > 0 && (steps.length + 1) * largest > ATOMIC_RESULT_BYTES)) {
      await write(ctx, steps);
      [steps, largest] = [[], bytes];
    }
    steps.push(step);
  }
  if (steps.length > 0) await write(ctx, steps);
}

async function write(ctx: FullStorageContext, steps: FullAtomicStep[]): Promise<void> {
  const result = await ctx.atomic(steps);
  if (result.applied) return;
  const message = "an item cannot be replaced, since another program stored something other than an object there; delete it first";
  throw new StorageError(message, { code: "STORAGE_CORRUPT", retryable: false });
}
