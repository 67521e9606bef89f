/** A search's filter, with the meaning that it has in LangGraph's `InMemoryStore`. */

type Test = (value: unknown, operand: unknown) => boolean;

const isAmong: Test = (value, list) => Array.isArray(list) && list.includes(value);

const OPERATORS = new Map<string, Test>([
  ["$eq", (value, operand) => value === operand],
  ["$ne", (value, operand) => value !== operand],
  ["$gt", (value, bound) => Number(value) > Number(bound)],
  ["$gte", (value, bound) => Number(value) >= Number(bound)],
  ["$lt", (value, bound) => Number(value) < Number(bound)],
  ["$lte", (value, bound) => Number(value) <= Number(bound)],
  ["$in", isAmong],
  ["$nin", (value, list) => !isAmong(value, list)],
]);

function meets(value: unknown, condition: unknown): boolean {
  if (typeof condition !== "object" || condition === null) return value === condition;
  return Object.entries(condition).every(([operator, operand]) => OPERATORS.get(operator)?.(value, operand));
}

export function matches(value: Record<string, unknown>, filter: Record<string, unknown>): boolean {
  return Object.entries(filter).every(([field, condition]) => meets(value[field], condition));
}
