/** LangGraph's paths to the fields that a search covers, such as `chapters[*].title`. */

/** An index in brackets, a choice in braces, or a name. */
const STEP = /\[[^\]]*\]|\{[^}]*\}|[^.[{]+/g;

function follow(value: unknown, step: string): unknown[] {
  if (typeof value !== "object" || value === null) return [];
  if (step === "*" || step === "[*]") return Object.values(value);
  if (step.startsWith("[")) return Array.isArray(value) ? [value.at(Number(step.slice(1, -1)))] : [];
  if (step.startsWith("{")) return step.slice(1, -1).split(",").flatMap((path) => select(value, path.trim()));
  return Object.hasOwn(value, step) ? [Reflect.get(value, step)] : [];
}

/** What a path leads to. `$` is the whole value. */
export function select(value: unknown, path: string): unknown[] {
  const steps = (path.match(STEP) ?? []).filter((step, at) => at > 0 || step !== "$");
  return steps.reduce((found, step) => found.flatMap((one) => follow(one, step)), [value]).filter((one) => one !== undefined);
}
