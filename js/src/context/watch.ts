/** A collection's `watch`: the pages of its feed that have changes. */

import type { ChangePage, WatchOptions } from "../full.js";
import type { Calls } from "./calls.js";
import * as check from "./checks.js";
import { Stop, checkSignal } from "./lifetime.js";
import { now, outlasting, pace, pollMs } from "./polling.js";

const METHOD = "storage.changes";

export function watch(calls: Calls, collection: string, options: WatchOptions | undefined): AsyncIterableIterator<ChangePage> {
  // A cursor that was never saved is read back as null.
  const present = check.isPlain(options) && options["after"] === null ? { ...options, after: undefined } : options;
  const { signal, ...given } = check.known<WatchOptions>(present, { after: "string", limit: "number", signal: "object" });
  checkSignal(signal);
  const params = { collection, ...given };

  // "Now" is when `watch` is called, and not when the loop first asks.
  let first = params.after === "now" ? calls.read<ChangePage>(METHOD, { ...params }) : undefined;
  first?.catch(() => {});

  function next(stop: Stop): Promise<ChangePage> | undefined {
    const started = first;
    first = undefined;
    if (stop.isStopped) return undefined;
    // Only a poll with a cursor can be made again without missing a change.
    if (params.after === "now") return started ?? calls.read(METHOD, { ...params });
    const waitMs = pollMs(calls);
    return calls.read(METHOD, { ...params, waitMs }, { waitMs, stop });
  }

  async function* pages(): AsyncIterableIterator<ChangePage> {
    const stop = new Stop();
    const letGo = stop.follow(signal, calls.lifetime?.closing);
    try {
      while (true) {
        const began = now();
        const page = await outlasting(async () => next(stop), stop);
        if (!page || stop.isStopped) return;
        const hasWaited = params.after !== "now";
        params.after = page.cursor;
        if (page.changes.length > 0) yield page;
        else if (hasWaited) await pace(began, stop);
      }
    } finally {
      letGo();
    }
  }
  return pages();
}
