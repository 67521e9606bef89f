/** Searches, and lists of namespaces. */

import type { ListNamespacesOperation, MatchCondition, SearchItem, SearchOperation } from "@langchain/langgraph-checkpoint";
import { invalid } from "../../context/failures.js";
import { PAGE_ITEMS } from "../../context/limits.js";
import type { Filter } from "../../terms.js";
import type { PaginatedResult } from "../../types.js";
import { amount } from "../arguments.js";
import { startOf } from "../names.js";
import { matches } from "./filter.js";
import { type Items, type Row, itemOf, pathOf } from "./layout.js";

export async function search(items: Items, { namespacePrefix, query, filter, offset, limit }: SearchOperation): Promise<SearchItem[]> {
  let skip = amount(offset ?? 0, "offset");
  const [wanted, path] = [amount(limit ?? 10, "limit"), pathOf(namespacePrefix)];
  const where: Filter = path === "" ? {} : { path: { startsWith: startOf(path) } };
  const options = { where, limit: filter ? PAGE_ITEMS : Math.min(skip + wanted, PAGE_ITEMS), cursor: undefined as string | undefined };

  const found: SearchItem[] = [];
  while (found.length < wanted) {
    // A question in a person's words has many that the answer lacks, so one is enough.
    const page: PaginatedResult<{ data: Row; score?: number }> = query
      ? await items.search(query, { ...options, match: "any" })
      : await items.query({ ...options, orderBy: { path: "asc" } });
    for (const { data, score } of page.items) {
      const item = itemOf(data);
      // The index has only the start of a long path.
      if (!pathOf(item.namespace).startsWith(path) || !matches(item.value, filter ?? {})) continue;
      if (skip-- <= 0) found.push({ ...item, score });
    }
    if (!page.hasMore) break;
    options.cursor = page.cursor;
  }
  return found.slice(0, wanted);
}

function fits(namespace: string[], { matchType, path }: MatchCondition): boolean {
  const offset = matchType === "prefix" ? 0 : namespace.length - path.length;
  return path.length <= namespace.length && path.every((label, at) => label === "*" || label === namespace[offset + at]);
}

/** Each namespace whose path's key has this start. A page begins after the last one's namespace, however many items that has. */
async function* namespaces(items: Items, start: string): AsyncGenerator<string[]> {
  let last: string | undefined;
  for (let hasMore = true; hasMore; ) {
    const where = { path: last === undefined ? { gte: start } : { gt: last } };
    const page = await items.query({ where, orderBy: { path: "asc" }, limit: PAGE_ITEMS });
    for (const { data } of page.items) {
      if (!data.path.startsWith(start)) return;
      if (data.path !== last) yield itemOf(data).namespace;
      last = data.path;
    }
    hasMore = page.hasMore;
  }
}

export async function listNamespaces(items: Items, operation: ListNamespacesOperation): Promise<string[][]> {
  const [offset, limit] = [amount(operation.offset ?? 0, "offset"), amount(operation.limit ?? Infinity, "limit")];
  const [depth, conditions] = [amount(operation.maxDepth ?? Infinity, "maxDepth"), operation.matchConditions ?? []];
  if (conditions.some(({ matchType }) => matchType !== "prefix" && matchType !== "suffix")) {
    throw invalid('a matchType must be "prefix" or "suffix"');
  }
  const prefix = conditions.find(({ matchType }) => matchType === "prefix")?.path ?? [];
  const fixed = prefix.includes("*") ? prefix.slice(0, prefix.indexOf("*")) : prefix;

  const found = new Map<string, string[]>();
  for await (const namespace of namespaces(items, startOf(pathOf(fixed)))) {
    const labels = namespace.slice(0, depth);
    if (conditions.every((condition) => fits(namespace, condition))) found.set(labels.join(":"), labels);
  }
  // This is the order of LangGraph's own store, which no index has.
  return [...found].toSorted(([a], [b]) => a.localeCompare(b)).slice(offset, offset + limit).map(([, labels]) => labels);
}
