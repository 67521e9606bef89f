// The receiving side of latency.mjs, in its process or, given a URL, in one of its own.

import { open } from "../../js/dist/index.js";

/** In milliseconds, on a clock that the machine's processes share. */
export const clock = () => Number(process.hrtime.bigint()) / 1e6;

/** Tells `arrived` the time of each message and change, until the store closes. */
export function listen({ queues, storage }, arrived) {
  async function watch() {
    for await (const _ of storage.live.watch({ after: "now" })) arrived(clock());
  }
  return Promise.all([queues.jobs.consume(() => arrived(clock())), watch()]);
}

if (process.send) {
  const store = await open(process.argv[2]);
  const ctx = await store.plugin("bench");
  const listening = listen(ctx, (at) => process.send(at));
  await ctx.storage.live.deleteWhere({});
  process.once("disconnect", store.close).send("ready");
  await listening;
}
