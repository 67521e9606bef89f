/** LangGraph's names are any text of any length. An id or an indexed field is not, so each name has a key. */

import { createHash } from "node:crypto";

/** Three keys fit one entry of a PostgreSQL index, which has about 2,600 bytes. */
const KEPT = 200;

/** As much of a name as its key starts with. */
export function startOf(name: string): string {
  return name.slice(0, KEPT).replace(/[\p{Control}\p{Surrogate}]/gu, "\uFFFD");
}

/** Most names are their own keys. None of those has a control character, so none is another name's key. */
export function keyOf(name: string): string {
  const start = startOf(name);
  return start === name ? name : `${start}\t${createHash("sha256").update(name, "utf16le").digest("base64url")}`;
}
