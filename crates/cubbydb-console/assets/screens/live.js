// Keeps a table up to date: by the collection's feed, or else by reading it again.

import { call } from "../api.js";

const POLL_MS = 2000;
/** However busy the writers are, the table is read no more often than this. */
const CALM_MS = 400;

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A browser has six connections to a server, so a hidden tab must hold none. @param {AbortSignal} signal */
async function visible(signal) {
  if (document.hidden)
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));
}

/**
 * Runs until `signal` aborts, through any failure. `refresh` shows its own.
 * @param {import("../store.js").Place} place
 * @param {() => boolean} hasFeed
 * @param {() => Promise<unknown>} refresh
 * @param {AbortSignal} signal
 */
export async function follow(place, hasFeed, refresh, signal) {
  let cursor = "";
  while (!signal.aborted) {
    await visible(signal);
    // The cursor is taken before the rows are read, so no change falls between the two.
    const news = hasFeed() ? await call("changes", { ...place, cursor }, signal).catch(() => null) : null;
    cursor = news?.cursor ?? "";
    if (!news) await pause(POLL_MS);
    if (signal.aborted || news?.changed === false) continue;
    await refresh();
    await pause(CALM_MS);
  }
}
