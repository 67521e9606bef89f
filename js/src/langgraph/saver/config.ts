/** The names in a LangGraph config. */

import { type CheckpointTuple, getCheckpointId } from "@langchain/langgraph-checkpoint";
import { text } from "../../context/checks.js";
import { invalid } from "../../context/failures.js";
import type { Address } from "./layout.js";

export type Config = CheckpointTuple["config"];

/** A number stands for its digits, as it does in LangGraph's SQL savers. */
export function nameOf(value: unknown, what: string): string {
  return Number.isFinite(value) ? String(value) : text(value, what);
}

function optional(value: unknown, what: string): string | undefined {
  return value === undefined || value === null ? undefined : nameOf(value, what);
}

/** Those that it lacks are undefined. */
export function namesOf(config: Config): { [Name in keyof Address]: string | undefined } {
  return {
    thread: optional(config.configurable?.["thread_id"], "thread_id"),
    ns: optional(config.configurable?.["checkpoint_ns"], "checkpoint_ns"),
    checkpoint: optional(getCheckpointId(config) || undefined, "checkpoint_id"),
  };
}

export function required(name: string | undefined, what: string): string {
  if (name === undefined) throw invalid(`the config has no ${what}; pass one as { configurable: { ${what}: "…" } }`);
  return name;
}

export function configOf({ thread, ns, checkpoint }: Address): Config {
  return { configurable: { thread_id: thread, checkpoint_ns: ns, checkpoint_id: checkpoint } };
}
