// From a `send` to its handler, and from a write to a watcher, beside one `put`. Each comes after a pause.

import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { timed } from "../../benches/node/places.mjs";
import { median, time } from "../../benches/node/turns.mjs";
import { clock, listen } from "./listener.mjs";
import { PLACES, body, loaded, scaled, table } from "./stores.mjs";

const SAMPLES = Math.max(scaled(100), 5);
const STORAGE = { jobs: { queue: {} }, live: { changes: true }, plain: {} };

/** Each starts a listener, and gives what emits its times and what ends both sides. */
const LISTENERS = {
  async "one process"(ctx) {
    const arrivals = new EventEmitter();
    const listening = listen(ctx, (at) => arrivals.emit("message", at));
    return [arrivals, () => Promise.all([ctx.close(), listening])];
  },
  async "two processes"(ctx, url) {
    const child = fork(new URL("listener.mjs", import.meta.url), [url]);
    await once(child, "message");
    return [child, () => Promise.all([ctx.close(), once(child, "exit"), child.disconnect()])];
  },
};

async function delay(arrivals, write) {
  const [arrival, start] = [once(arrivals, "message"), clock()];
  await write();
  return (await arrival)[0] - start;
}

export async function latency() {
  const row = table(["Median", "In", "`put`", "`send` to handler", "Over `put`", "Write to watcher", "Over `put`"], 2);
  for (const [backend, create] of Object.entries(PLACES)) {
    for (const [name, start] of Object.entries(LISTENERS)) {
      const { url } = await create();
      const ctx = await loaded(url, STORAGE);
      const [arrivals, end] = await start(ctx, url);
      const measures = [
        (n) => timed(() => ctx.storage.plain.put(`d${n}`, body(n))),
        (n) => delay(arrivals, () => ctx.queues.jobs.send(body(n))),
        (n) => delay(arrivals, () => ctx.storage.live.put(`d${n}`, body(n))),
      ];
      const times = measures.map(() => []);
      for (let n = 0; n < SAMPLES; n++) {
        for (const [at, measure] of measures.entries()) {
          // Of uneven length, so as not to fall in step with a listener that looks every so often.
          await setTimeout(5 + ((7 * n) % 20));
          times[at].push(await measure(n));
        }
      }
      const [put, ...delays] = times.map(median);
      row(backend, name, time(put), ...delays.flatMap((ms) => [time(ms), (ms / put).toFixed(2)]));
      await end();
    }
  }
}
