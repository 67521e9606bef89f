/** `ctx.queues.NAME`. */

import type { Queue } from "../queues.js";
import { exact } from "./arguments.js";
import { type Calls, waiting } from "./calls.js";
import * as check from "./checks.js";
import { consume } from "./consume/index.js";

const checkReceipt = (receipt: unknown): string => check.text(receipt, "a receipt");
const checkOptions = (options: unknown): check.Params => check.options(options, ["queue", "body", "receipt"]);

export function queue(calls: Calls, name: string): Queue {
  const read = <T>(method: string, params: check.Params): Promise<T> => calls.read(`queue.${method}`, { queue: name, ...params });
  const write = <T>(method: string, params: check.Params): Promise<T> =>
    calls.write(`queue.${method}`, { queue: name, ...params }, waiting(params));

  const methods = exact<Queue>({
    send: async (body, options) => write("send", { body, ...checkOptions(options) }),
    sendMany: async (messages) => write("sendMany", { messages: check.list(messages, "the messages", check.message) }),
    receive: async (options) => write("receive", checkOptions(options)),
    ack: async (receipt) => write("ack", { receipt: checkReceipt(receipt) }),
    ackMany: async (receipts) => write("ackMany", { receipts: check.list(receipts, "the receipts", checkReceipt) }),
    retry: async (receipt, options) => write("retry", { receipt: checkReceipt(receipt), ...checkOptions(options) }),
    extend: async (receipt, leaseMs) => write("extend", { receipt: checkReceipt(receipt), ...check.options({ leaseMs }) }),
    dead: async (options) => read("dead", checkOptions(options)),
    requeue: async (ids) => write("requeue", { ids: check.list(ids, "the ids", (id) => check.text(id, "an id")) }),
    stats: async () => read("stats", {}),
    consume: async (handler, options) => consume(calls, name, handler, options),
  });
  return Object.freeze(methods);
}
