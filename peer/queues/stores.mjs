// The stores that the benchmarks of queues run on, and their tables.

import { BACKENDS } from "../../benches/node/places.mjs";
import { time } from "../../benches/node/turns.mjs";
import { open } from "../../js/dist/index.js";

export const scaled = (size) => Math.ceil(size * Number(process.env.SCALE ?? 1));
export const counted = (number) => number.toLocaleString("en");
export const body = (n) => ({ n, event: "order.paid", url: `https://example.com/hooks/${n}` });

export const NORMAL = "SQLite, normal durability";
/** Each gives the `url` of an empty database. */
export const PLACES = {
  SQLite: BACKENDS.SQLite,
  [NORMAL]: async () => {
    const place = await BACKENDS.SQLite();
    return { ...place, url: `${place.url}?durability=normal` };
  },
  PostgreSQL: BACKENDS.PostgreSQL,
};

/** The `ctx` of the plugin `bench`, with its store's `close`. */
export async function loaded(url, storage) {
  const store = await open(url);
  return { ...(await store.load({ id: "bench", storage })), close: store.close };
}

/** Starts a Markdown table whose first `labels` columns are text. Gives what prints a row. */
export function table(head, labels = 1) {
  console.log(`\n| ${head.join(" | ")} |\n|${head.map((_, at) => (at < labels ? "---" : "--:")).join("|")}|`);
  return (...cells) => console.log(`| ${cells.join(" | ")} |`);
}

/** What `compare` gives, as the end of a row. */
export const cells = ({ times, ratio, noise }) => [...times.map(time), ratio.toFixed(2), `±${(100 * noise).toFixed(1)} %`];
