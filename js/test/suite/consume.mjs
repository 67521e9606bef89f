// `consume`. Each case has a queue of its own, as a server learns of an aborted poll only a moment later.

import { equal } from "./assert.mjs";

const NONE = { ready: 0, delayed: 0, leased: 0, dead: 0 };
const numbered = (count) => Array.from({ length: count }, (_, body) => ({ body }));
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export default {
  async "each message is handled once, by no more handlers than allowed"({ queues: { many } }) {
    const [abort, seen] = [new AbortController(), []];
    let [running, most] = [0, 0];
    async function handler({ body }) {
      most = Math.max(most, ++running);
      await Promise.resolve();
      running--;
      if (seen.push(body) === 300) abort.abort();
    }
    const consumed = many.consume(handler, { concurrency: 4, signal: abort.signal });
    await many.sendMany(numbered(300));
    await consumed;
    equal([seen.toSorted((a, b) => a - b), most, await many.stats()], [numbered(300).map(({ body }) => body), 4, NONE]);
  },

  async "a handler that throws has its message again, and at last leaves its error"({ queues: { failing } }) {
    const [abort, attempts] = [new AbortController(), []];
    await failing.send("x", { id: "a" });
    function handler({ attempt }) {
      if (attempts.push(attempt) === 2) abort.abort();
      throw new RangeError("cut 😀".slice(0, -1));
    }
    await failing.consume(handler, { signal: abort.signal });
    equal([attempts, (await failing.dead()).items], [[1, 2], [{ id: "a", body: "x", attempt: 2, error: "RangeError: cut \uFFFD" }]]);
  },

  async "an abort finishes what is held, and leaves the rest ready"({ queues: { aborted } }) {
    const abort = new AbortController();
    let handled = 0;
    await aborted.sendMany(numbered(300));
    await aborted.consume(() => ++handled === 20 && abort.abort(), { concurrency: 2, signal: abort.signal });
    equal([handled < 300, await aborted.stats()], [true, { ...NONE, ready: 300 - handled }]);
    await aborted.consume(() => handled++, { signal: abort.signal });
    equal((await aborted.stats()).ready, 300 - handled);
  },

  async "slow handlers lease nothing ahead"({ queues: { slow } }) {
    const [abort, ready] = [new AbortController(), []];
    await slow.sendMany(numbered(10));
    async function handler() {
      await sleep(60);
      if (ready.push((await slow.stats()).ready) === 4) abort.abort();
    }
    await slow.consume(handler, { signal: abort.signal });
    equal(ready, [9, 8, 7, 6]);
  },

  async "an abort ends a worker that is waiting"({ queues: { idle } }) {
    await idle.consume(() => {}, { signal: AbortSignal.timeout(50) });
    equal(await idle.stats(), NONE);
  },
};
