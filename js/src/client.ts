/** `cubbydb/client`: storage on a `cubbydb serve`. It needs only `fetch`. */

import { refuseExtra } from "./context/arguments.js";
import type { Reply, Send } from "./context/calls.js";
import * as check from "./context/checks.js";
import { invalid } from "./context/failures.js";
import { storageContext } from "./context/index.js";
import { WAIT_MS } from "./context/limits.js";
import { Order } from "./context/order.js";
import { LONGEST_TIMER_MS, after } from "./context/polling.js";
import { provider } from "./context/provider.js";
import { RemoteLanes } from "./context/remote.js";
import { type ErrorCode, StorageError } from "./errors.js";
import type { FullStorageContext } from "./full.js";
import type { FullProvider, StorageContext, StorageDeclaration, StorageProvider } from "./types.js";

export * from "./portable.js";

export interface ConnectOptions {
  /** How long to wait for a reply, from when the call is sent, beyond its `waitMs`. A minute by default. */
  timeoutMs?: number;
  /** Replaces the global `fetch`, for a service binding or a proxy. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** A plugin's token reaches `storage`, `queues`, `kv`, `settings` and `atomic`. The host's reaches `provider`. */
export interface Connection<S extends StorageDeclaration = StorageDeclaration> extends StorageContext<S> {
  readonly provider: StorageProvider;
}

/** What `connect` gives. */
export interface FullConnection<S extends StorageDeclaration = StorageDeclaration> extends FullStorageContext<S> {
  readonly provider: FullProvider;
}

/** Node's codes for failures that come before anything is sent. */
const NOT_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** The time that a stopped `receive` has for a reply that is on its way. Aborted, it would leave its messages leased. */
const GRACE_MS = 100;

function failure(code: ErrorCode, message: string, cause?: unknown): StorageError {
  return new StorageError(message, { code, retryable: code === "STORAGE_UNAVAILABLE" }, { cause });
}

function noReply(what: string, mayHaveWritten: boolean, cause?: unknown): StorageError {
  return mayHaveWritten
    ? failure("STORAGE_OUTCOME_UNKNOWN", `${what}, so the write may or may not have been applied`, cause)
    : failure("STORAGE_UNAVAILABLE", what, cause);
}

/** For an answer that is not CubbyDB's: that of a proxy, or of some other server. */
function foreignAnswer(status: number, writes: boolean): StorageError {
  const what = `the server answered with HTTP ${status} and no JSON-RPC reply`;
  if (status === 408 || status === 429) return noReply(what, false);
  if (status >= 500) return noReply(what, writes);
  return failure("STORAGE_INVALID_CONFIG", `${what}; check the URL`);
}

function endpoint(url: string | URL): string {
  const parsed = URL.canParse(String(url)) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password) {
    throw invalid("the URL must start with http:// or https://, and hold no user or password");
  }
  parsed.pathname = parsed.pathname.replace(/(\/rpc)?\/?$/, "/rpc");
  return parsed.href;
}

/** Storage on the server at `url`, in the scope of `token`. Nothing is sent until the first call. */
export function connect<S extends StorageDeclaration = StorageDeclaration>(
  url: string | URL,
  token: string,
  options?: ConnectOptions,
): FullConnection<S> {
  refuseExtra("connect", 3, [...arguments]);
  const { timeoutMs = 60_000, fetch: post } = check.known(options, { timeoutMs: "number", fetch: "function" });
  const rpc = endpoint(url);
  // A token that was read from a file ends in a newline.
  if (typeof token !== "string" || !/^[!-~]+$/.test(token.trim())) {
    throw invalid("the token must be one that `cubbydb token create` printed");
  }
  if (!(timeoutMs > 0 && timeoutMs < 2 ** 31)) throw invalid("timeoutMs must be above 0 and below 2^31");
  const headers = { authorization: `Bearer ${token.trim()}`, "content-type": "application/json" };

  const send: Send = async (body, writes, { waitMs = 0, stop }) => {
    const abort = new AbortController();
    const allowedMs = Math.min(timeoutMs + Math.min(waitMs, WAIT_MS), LONGEST_TIMER_MS);
    const undo = [after(allowedMs, () => abort.abort())];
    if (stop) undo.push(stop.on(() => undo.push(after(writes ? GRACE_MS : 0, () => abort.abort()))));
    let response: Response, reply: unknown;
    try {
      response = await (post ?? fetch)(rpc, { method: "POST", headers, body, redirect: "manual", signal: abort.signal });
      // JSON that breaks off is a lost reply too.
      reply = await (response.headers.get("content-type")?.includes("json") ? response.json() : response.text());
    } catch (cause) {
      const code = (cause as { cause?: { code?: string } } | undefined)?.cause?.code ?? "";
      const what = abort.signal.aborted ? `no reply came in ${allowedMs} ms` : "the connection to the server failed";
      throw noReply(what, writes && !NOT_SENT.includes(code), cause);
    } finally {
      for (const step of undo) step();
    }
    if (Object(reply).jsonrpc !== "2.0") throw foreignAnswer(response.status, writes);
    return reply as Reply;
  };
  const order = new Order(new RemoteLanes(timeoutMs));
  const ordered = order.of("", send);
  const close = async (): Promise<void> => order.following(() => {});
  return { ...storageContext(ordered), provider: provider(ordered, close) } as FullConnection<S>;
}
