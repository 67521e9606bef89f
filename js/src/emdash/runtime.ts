/** `cubbydb/internal/emdash`: what the modules of `modules.ts` call on the server. It is no public API. */

import type { CubbyDBLocals } from "./index.js";
import { redirect, type RepositoryClass } from "./plugin/sandboxed.js";
import type { Host } from "./site/host.js";
import { configure, start } from "./site/lifetime.js";

export { withoutTerms } from "./plugin/declaration.js";
export { sandboxed } from "./plugin/sandboxed.js";
export { trusted } from "./plugin/trusted.js";
export { start };

export function attach(host: Host, repository: RepositoryClass): void {
  redirect(repository);
  configure(host);
}

interface Request {
  isPrerendered: boolean;
  locals: { cubbydb?: CubbyDBLocals };
}

const LOCALS = Object.freeze({ collection: async (path: string) => (await start()).collection(path) }) as CubbyDBLocals;

/** Keeps EmDash from starting, and so from running any hook, until the store is whole. */
export async function onRequest({ isPrerendered, locals }: Request, next: () => Promise<Response>): Promise<Response> {
  locals.cubbydb = LOCALS;
  // The old site may be serving during a build, so a build opens the store and moves the data only if a plugin runs.
  if (isPrerendered) return next();
  const site = await start();
  const response = await next();
  await site.markNewDatabase();
  return response;
}
