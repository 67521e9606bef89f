// Serves the request and the reply of D1's REST `raw` call from a binding, whose batches are all or
// nothing and are not counted against the API's rate limit. Whoever has the token can run any SQL.

export interface Env {
  DB: D1Database;
  /** Set with `wrangler secret put TOKEN`. Without it, every request is refused. */
  TOKEN?: string;
}

interface Statement {
  sql: string;
  params: string[];
}

function reply(status: number, body: object): Response {
  return Response.json(body, { status, headers: { "cubbydb-atomic-batches": "1" } });
}

function refusal(status: number, message: string): Response {
  return reply(status, { success: false, errors: [{ message }] });
}

/** Digests have one length, so comparing them gives away neither the token nor how long it is. */
function digest(text: string): Promise<ArrayBuffer> {
  return crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
}

async function isAuthorized(request: Request, token: string | undefined): Promise<boolean> {
  if (!token) return false;
  const given = await digest(request.headers.get("authorization") ?? "");
  return crypto.subtle.timingSafeEqual(given, await digest(`Bearer ${token.trim()}`));
}

function isStatement(value: Partial<Statement> | null): value is Statement {
  return (
    typeof value?.sql === "string" &&
    Array.isArray(value.params) &&
    value.params.every((param) => typeof param === "string")
  );
}

async function readBatch(request: Request): Promise<Statement[] | undefined> {
  const body = await request.json<{ batch?: unknown } | null>().catch(() => null);
  const batch = body?.batch;
  return Array.isArray(batch) && batch.length > 0 && batch.every(isStatement) ? batch : undefined;
}

/** A binding gives rows as objects. CubbyDB names no two columns of a result alike. */
function asRaw({ results, meta }: D1Result<object>): object {
  const columns = Object.keys(results[0] ?? {});
  return { success: true, meta, results: { columns, rows: results.map(Object.values) } };
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    if (!(await isAuthorized(request, env.TOKEN))) return refusal(401, "wrong or missing token");
    if (request.method !== "POST") return refusal(405, "use POST");
    const batch = await readBatch(request);
    if (!batch) return refusal(400, "the body must be {batch: [{sql, params}, ...]}");
    try {
      const statements = batch.map(({ sql, params }) => env.DB.prepare(sql).bind(...params));
      const results = await env.DB.batch<object>(statements);
      return reply(200, { success: true, errors: [], result: results.map(asRaw) });
    } catch (error) {
      return refusal(500, error instanceof Error ? error.message : String(error));
    }
  },
} satisfies ExportedHandler<Env>;
