// Job queues behind one interface. `send` takes a batch, and `drain` ends once `count` jobs are recorded as done.

import Database from "better-sqlite3";
import { Logger, makeWorkerUtils, run } from "graphile-worker";
import { better, defineQueue, defineWorker } from "plainjob";
import { BACKENDS } from "../../benches/node/places.mjs";
import { loaded } from "./stores.mjs";

export const HANDLERS = 8;
export const BATCH = 1000;

const several = (make) => Array.from({ length: HANDLERS }, make);
const silent = () => {};

/** Gives a handler that passes each body on, and a promise that it has had `count`. */
function counting(count, handle) {
  const { promise, resolve } = Promise.withResolvers();
  async function handler(body) {
    await handle(body);
    if (--count === 0) resolve();
  }
  return [handler, promise];
}

export async function ours(url) {
  const { queues: { jobs }, close } = await loaded(url, { jobs: { queue: {} } });
  return {
    send: (bodies) => jobs.sendMany(bodies.map((body) => ({ body }))),
    async drain(count, handle) {
      const [[handler, done], abort] = [counting(count, handle), new AbortController()];
      const consumed = jobs.consume(({ body }) => handler(body), { concurrency: HANDLERS, signal: abort.signal });
      await Promise.all([consumed, done.then(() => abort.abort())]);
    },
    left: async () => Object.values(await jobs.stats()).reduce((sum, count) => sum + count),
    close,
  };
}

/** With the batching that its manual gives for speed. */
export async function graphileWorker() {
  const connectionString = (await BACKENDS.PostgreSQL()).url;
  const schema = /search_path%3D(\w+)/.exec(connectionString)[1];
  const shared = { connectionString, schema, logger: new Logger(() => silent) };
  const worker = { concurrentJobs: HANDLERS, localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
  const utils = await makeWorkerUtils(shared);
  await utils.migrate();
  return {
    send: (bodies) => utils.addJobs(bodies.map((payload) => ({ identifier: "job", payload }))),
    async drain(count, handle) {
      const [job, done] = counting(count, handle);
      const runner = await run({ ...shared, noHandleSignals: true, crontab: "", taskList: { job }, preset: { worker } });
      await done;
      await runner.stop();
    },
    left: () => utils.withPgClient(async (client) => (await client.query(`SELECT 1 FROM ${schema}.jobs`)).rowCount),
    close: () => utils.release(),
  };
}

/** It sets normal durability itself, and batches only its sends. */
export async function plainjob() {
  const logger = { debug: silent, info: silent, warn: console.warn, error: console.error };
  const queue = defineQueue({ connection: better(new Database((await BACKENDS.SQLite()).url)), logger });
  return {
    send: (bodies) => queue.addMany("job", bodies),
    async drain(count, handle) {
      const [handler, done] = counting(count, handle);
      const workers = several(() => defineWorker("job", ({ data }) => handler(JSON.parse(data)), { queue, logger }));
      await Promise.all([...workers.map((worker) => worker.start()), done.then(() => Promise.all(workers.map((worker) => worker.stop())))]);
    },
    left: () => queue.countJobs() - queue.countJobs({ status: 2 }),
    close: () => queue.close(),
  };
}

/** The least that a leased queue can do: it leases and deletes a batch at a time, and has no ids, receipts or dead letters. */
export async function byHand(synchronous) {
  const db = new Database((await BACKENDS.SQLite()).url);
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${synchronous};
    CREATE TABLE jobs (seq INTEGER PRIMARY KEY, due INTEGER NOT NULL, attempt INTEGER NOT NULL DEFAULT 0, body TEXT NOT NULL);
    CREATE INDEX by_due ON jobs (due)`);
  const [insert, lease, remove] = [
    "INSERT INTO jobs (due, body) VALUES (?, ?)",
    `UPDATE jobs SET due = @now + 30000, attempt = attempt + 1
     WHERE seq IN (SELECT seq FROM jobs WHERE due <= @now ORDER BY due LIMIT ${BATCH}) RETURNING seq, body`,
    "DELETE FROM jobs WHERE seq IN (SELECT value FROM json_each(?))",
  ].map((sql) => db.prepare(sql));
  return {
    send: db.transaction((bodies) => bodies.forEach((body) => insert.run(Date.now(), JSON.stringify(body)))),
    async drain(count, handle) {
      while (count > 0) {
        const jobs = lease.all({ now: Date.now() });
        const shared = jobs.values();
        await Promise.all(several(async () => {
          for (const { body } of shared) await handle(JSON.parse(body));
        }));
        count -= remove.run(JSON.stringify(jobs.map(({ seq }) => seq))).changes;
      }
    },
    left: () => db.prepare("SELECT count(*) FROM jobs").pluck().get(),
    close: () => db.close(),
  };
}
