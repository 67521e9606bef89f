// What is known of the store without counting it.

import { call } from "./api.js";
import { link } from "./route.js";

/** @typedef {{bytes: number, logBytes: number | null, freeBytes: number | null}} Disk */
/** @typedef {{id: string, version: string | null, installed: boolean, retained: string[], storage: Record<string, {queue?: {maxAttempts: number}}>}} Plugin */
/** @typedef {{records: number | null, bytes: number | null, countsIndexes: boolean}} Quota */
/** @typedef {{backend: string, disk: Disk, plugins: Plugin[], quotas: Record<string, Quota>, readOnly: boolean}} Outline */
/** @typedef {{plugin: string, collection: string}} Place */
/** @typedef {Place & {name: string, href: string, icon: import("./icons.js").Icon}} Part */

export const HOST = "$host";
export const KV = "$kv";
export const QUEUE = "$queue:";

/** @type {Outline} */
export let outline;

/** @param {AbortSignal} [signal] */
export async function loadOutline(signal) {
  outline = await call("outline", {}, signal);
  window.dispatchEvent(new Event("outlinechange"));
}

/** The screen that lists a place's records. @param {string} plugin @param {string} collection @returns {Part} */
export function part(plugin, collection) {
  const place = { plugin, collection };
  if (collection === KV)
    return { ...place, name: plugin === HOST ? "Host keys" : "Key-value", icon: "key", href: link("keys", { plugin }) };
  if (!collection.startsWith(QUEUE))
    return { ...place, name: collection, icon: "table", href: link("collection", { plugin, name: collection }) };
  const name = collection.slice(QUEUE.length);
  return { ...place, name, icon: "queue", href: link("queue", { plugin, name }) };
}

/** A plugin's collections, its queues and its key-value store. @param {Plugin} plugin */
export function parts({ id, storage, retained }) {
  const declared = Object.keys(storage);
  const queues = declared.filter((name) => storage[name]?.queue).map((name) => QUEUE + name);
  const collections = declared.filter((name) => !storage[name]?.queue);
  return [...new Set([...collections, ...retained, ...queues, KV])].map((name) => part(id, name));
}

/** Such as "forms / submissions". @param {Place} place */
export const placeName = ({ plugin, collection }) =>
  plugin === HOST ? "Host keys" : `${plugin} / ${part(plugin, collection).name}`;

/** What one of a place's records is called. @param {Place} place */
export function noun({ collection }) {
  if (collection === KV) return "key";
  return collection.startsWith(QUEUE) ? "message" : "document";
}

/** Tells the screen that something was written. */
export const announceChange = () => window.dispatchEvent(new Event("storechange"));
