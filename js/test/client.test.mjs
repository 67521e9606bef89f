// What only happens over HTTP.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { StorageAccessError, connect } from "cubbydb/client";
import { cubbydb, folder, serve } from "./rig/programs.mjs";
import { MANIFEST } from "./rig/transports.mjs";
import { INVALID, OVER_LIMIT } from "./suite/assert.mjs";

const UNAVAILABLE = { name: "StorageError", code: "STORAGE_UNAVAILABLE", retryable: true };
const UNKNOWN = { name: "StorageError", code: "STORAGE_OUTCOME_UNKNOWN", retryable: false };

async function served(t, ...args) {
  const database = join(folder(), "test.db");
  await cubbydb(database, "plugin", "install", MANIFEST);
  return [await serve(t, database, ...args), await cubbydb(database, "token", "create", "suite")];
}

/** A server that is not CubbyDB's, such as a proxy in trouble. */
async function standIn(t, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

test("a token reaches its own scope, at any spelling of the URL", async (t) => {
  const [url, token] = await served(t);
  for (const spelling of [url, `${url}/`, `${url}/rpc`, new URL(url)]) {
    assert.equal(await connect(spelling, token).kv.get("a"), null);
  }
  await assert.rejects(connect(url, token).provider.get("a"), StorageAccessError);
  await assert.rejects(connect(url, "cubby_wrong").kv.get("a"), StorageAccessError);
  await assert.rejects(connect(`${url}/elsewhere`, token).kv.get("a"), { code: "STORAGE_INVALID_CONFIG" });
});

test("the server's limits come back as errors that say whether to retry, and when", async (t) => {
  const { kv } = connect(...(await served(t, "--max-body", "1000", "--rate-limit", "1")));
  await assert.rejects(kv.set("a", "x".repeat(1e6)), OVER_LIMIT);
  const refused = await Promise.all([1, 2, 3].map((n) => kv.set("a", n))).catch((error) => error);
  assert.deepEqual([refused.code, refused.retryable, refused.retryAfterMs > 0], [UNAVAILABLE.code, true, true]);
});

test("a write without a reply has an unknown outcome and is sent once, while a read may be retried", async (t) => {
  for (const answer of [
    (request) => request.socket.destroy(),
    (_, response) => response.writeHead(502).end("Bad Gateway"),
    (_, response) => response.writeHead(200).write('{"jsonrpc":"2.0"'),
    // Without a length, HTTP takes the closed connection for the end of a whole reply.
    (request) => request.socket.end('HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{"jsonrpc":"2.0","id'),
    () => {},
  ]) {
    const { server, url } = await standIn(t, answer);
    let requests = 0;
    server.on("request", () => requests++);
    const { kv } = connect(url, "token", { timeoutMs: 500 });
    await Promise.all([assert.rejects(kv.set("a", 1), UNKNOWN), assert.rejects(kv.get("a"), UNAVAILABLE)]);
    assert.ok(requests <= 2);
  }
});

test("a write that was never sent may be retried", async (t) => {
  const { server, url } = await standIn(t);
  await once(server.close(), "close");
  await assert.rejects(connect(url, "token").kv.set("a", 1), UNAVAILABLE);
});

test("the token does not follow a redirect", async (t) => {
  const target = await standIn(t, () => assert.fail("the redirect was followed"));
  const { url } = await standIn(t, (_, response) => response.writeHead(307, { location: target.url }).end());
  await assert.rejects(connect(url, "token").kv.get("a"), { code: "STORAGE_INVALID_CONFIG", message: /307/ });
});

test("a fetch of the caller's own carries the calls", async (t) => {
  const [url, token] = await served(t);
  const binding = (to, init) => fetch(url + new URL(to).pathname, init);
  assert.equal(await connect("https://storage.invalid", token, { fetch: binding }).storage.items.count(), 0);
});

test("a URL, a token or an option that cannot work is refused at once", () => {
  const url = "https://storage.invalid";
  for (const args of [
    ["storage.invalid:7420", "token"],
    ["https://user:secret@storage.invalid", "token"],
    [url, undefined],
    [url, "two\nlines"],
    [url, "token", { timeoutMs: 0 }],
    [url, "token", { timeout: 5 }],
  ]) {
    assert.throws(() => connect(...args), INVALID);
  }
});
