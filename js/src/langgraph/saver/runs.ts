/** Splits work so that each call fits one message. */

/** In UTF-16 code units of JSON text or base64, each of which takes at most three of a message's 32 MiB. */
const MESSAGE_UNITS = 8 * 1024 * 1024;

/** More than a document's id and keys take. */
export const DOCUMENT_UNITS = 1500;

/** Neighbours that fit a message together. An item that is too heavy for one is alone. */
export function runs<T>(items: Iterable<T>, weigh: (item: T) => number): T[][] {
  const found: T[][] = [];
  let room = -1;
  for (const item of items) {
    const weight = weigh(item);
    if (weight > room) {
      found.push([]);
      room = MESSAGE_UNITS;
    }
    found.at(-1)?.push(item);
    room -= weight;
  }
  return found;
}

export function total<T>(items: T[], weigh: (item: T) => number): number {
  return items.reduce((sum, item) => sum + weigh(item), 0);
}
