// A queue's calls. The engine's own tests hold the rules that need a clock.

import { INVALID, equal, rejects } from "./assert.mjs";

const NONE = { ready: 0, delayed: 0, leased: 0, dead: 0 };
const bodies = (messages) => messages.map(({ body }) => body);

export default {
  async "a message is sent, leased, extended and acknowledged"({ queues: { jobs } }) {
    const id = await jobs.send({ to: "ann" });
    equal(await jobs.sendMany([{ body: null, id: "a" }, { body: 2, id: "a" }]), ["a", "a"]);
    const [first, second] = await jobs.receive({ limit: 5, leaseMs: 60_000 });
    equal([first.id, first.body, first.attempt, second.body], [id, { to: "ann" }, 1, null]);
    equal([await jobs.receive(), await jobs.stats()], [[], { ...NONE, leased: 2 }]);
    equal([await jobs.extend(first.receipt, 90_000), await jobs.ack(first.receipt), await jobs.ack(first.receipt)], [true, true, false]);
    equal([await jobs.ackMany([first.receipt, second.receipt, "forged"]), await jobs.stats()], [1, NONE]);
  },

  async "a message that has used up its attempts is dead until it is requeued"({ queues: { jobs } }) {
    await jobs.send("x", { id: "a" });
    for (const error of ["first", "second"]) equal(await jobs.retry((await jobs.receive())[0].receipt, { delayMs: 0, error }), true);
    equal(await jobs.dead({ limit: 1 }), { items: [{ id: "a", body: "x", attempt: 2, error: "second" }], hasMore: false });
    equal(await jobs.requeue(["a", "absent"]), 1);
    const [{ attempt, receipt }] = await jobs.receive();
    equal([attempt, await jobs.ack(receipt)], [1, true]);
  },

  async "a document and its message commit together, and a lost lease fails the batch"({ queues: { jobs }, storage: { notes }, atomic }) {
    const put = { method: "storage.put", params: { collection: "notes", id: "a", data: 1 } };
    const send = { method: "queue.send", params: { queue: "jobs", body: { note: "a" }, id: "m" } };
    equal(await atomic([put, send, { method: "queue.ack", params: { queue: "jobs", receipt: "lost" } }]), { applied: false, failedAt: 2 });
    equal([await notes.get("a"), await jobs.stats()], [null, NONE]);
    equal((await atomic([put, send])).results[1], "m");
    const [{ body, receipt }] = await jobs.receive();
    equal([body, await atomic([{ method: "queue.ack", params: { queue: "jobs", receipt } }])], [{ note: "a" }, { applied: true, results: [true] }]);
  },

  async "calls that are not awaited keep their order"({ queues: { jobs } }) {
    await jobs.send(0, { id: "a" });
    for (let round = 1; round <= 10; round++) {
      const [{ receipt }] = await jobs.receive();
      const calls = [jobs.ack(receipt), jobs.send(round, { id: "a" }), jobs.send("twin", { id: "a" }), jobs.stats()];
      equal(await Promise.all(calls), [true, "a", "a", { ...NONE, ready: 1 }]);
    }
    const [, messages] = await Promise.all([jobs.send(11), jobs.receive({ limit: 5, waitMs: 30_000 })]);
    equal(bodies(messages), [10, 11]);
    await jobs.ackMany(messages.map(({ receipt }) => receipt));
  },

  async "a long poll holds up no later call, and is woken by one"({ queues: { jobs }, kv }) {
    const polled = jobs.receive({ waitMs: 30_000 });
    equal([await kv.get("a"), await jobs.stats(), await jobs.receive({ waitMs: 20 })], [null, NONE, []]);
    await jobs.send("late");
    const [{ body, receipt }] = await polled;
    equal([body, await jobs.ack(receipt)], ["late", true]);
  },

  async "malformed calls are refused"({ queues, queues: { jobs }, storage }) {
    for (const call of [
      () => jobs.send(undefined),
      () => jobs.send({ n: NaN }),
      () => jobs.send(1, { queue: "other" }),
      () => jobs.send(1, { delay: 5 }),
      () => jobs.sendMany([1]),
      () => jobs.sendMany([{ body: 1, delayMs: Infinity }]),
      () => jobs.receive({ waitMs: -1 }),
      () => jobs.receive({ waitMs: NaN }),
      () => jobs.ack({ receipt: "a" }),
      () => jobs.extend("a"),
      () => jobs.consume(),
      () => jobs.consume(() => {}, { concurrency: 0 }),
      () => jobs.consume(() => {}, { signal: new AbortController() }),
      () => jobs.consume(() => {}, { workers: 2 }),
    ]) {
      await rejects(call(), INVALID);
    }
    for (const call of [() => queues.notes.send(1), () => queues.absent.consume(() => {}), () => storage.jobs.count()]) {
      await rejects(call(), { code: "STORAGE_ACCESS_DENIED" });
    }
    equal(await jobs.stats(), NONE);
  },
};
