/** How the long-term store's items are kept: one document each. */

import type { Item } from "@langchain/langgraph-checkpoint";
import type { FullCollection } from "../../full.js";
import { keyOf } from "../names.js";

export function manifest(language: string | undefined) {
  const search = { fields: ["value", "words"], ...(language !== undefined && { language }) };
  return { id: "langgraph-store", version: "1.0.0", storage: { items: { indexes: ["path"], search } } };
}

export interface Row {
  /** The key of its namespace's path. */
  path: string;
  /** Its namespace and its key as JSON text, because a document cannot hold every string. */
  name: string;
  createdAt: number;
  updatedAt: number;
  /** The value, if a search covers all of it. */
  value?: Item["value"];
  /** The value otherwise, and those of its members that a search covers. */
  unsearched?: Item["value"];
  words?: unknown[];
}

export type Items = FullCollection<Row>;

/** No label has a period, so one namespace is within another exactly if its path starts with the other's. */
export const pathOf = (namespace: string[]): string => namespace.map((label) => `${label}.`).join("");

export function identify(namespace: string[], key: string): { id: string; name: string } {
  const name = JSON.stringify([namespace, key]);
  return { id: keyOf(name), name };
}

export function itemOf({ name, value, unsearched, createdAt, updatedAt }: Row): Item {
  const [namespace, key]: [string[], string] = JSON.parse(name);
  return { value: value ?? unsearched ?? {}, key, namespace, createdAt: new Date(createdAt), updatedAt: new Date(updatedAt) };
}
