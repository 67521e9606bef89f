/** What the saver and the store both take. */

import type { FullStore } from "../addon/store.js";
import { invalid } from "../context/failures.js";
import { describe } from "../context/json.js";

export function opened(store: Pick<FullStore, "load">): Pick<FullStore, "load"> {
  if (typeof store?.load === "function") return store;
  throw invalid(`open takes a store, not ${describe(store)}; pass what \`await open(url)\` of "cubbydb" gives`);
}

/** A limit, an offset or a depth. */
export function amount(value: number, what: string): number {
  if (value === Infinity || (Number.isInteger(value) && value >= 0)) return value;
  throw invalid(`${what} must be a whole number from 0, not ${describe(value)}`);
}
