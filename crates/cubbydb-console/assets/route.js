// The view is the address's fragment, such as #/collection?plugin=forms&name=submissions.

/** @typedef {Record<string, string | string[] | null | undefined>} Changes Null takes a parameter away. */
/** @typedef {{params: URLSearchParams, signal: AbortSignal, onChange: (refresh: () => unknown) => void}} Visit */

/** These choose the record in the drawer, and leave the screen behind it as it is. */
const DRAWER = { open: null, new: null, at: null, in: null };

export function current() {
  const [, screen = "", query = ""] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { screen, params: new URLSearchParams(query) };
}

/** @param {string} screen @param {Changes} [changes] @param {URLSearchParams} [params] */
export function link(screen, changes = {}, params = new URLSearchParams()) {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const each of [value ?? []].flat()) params.append(name, each);
  }
  return `#/${screen}${params.size ? "?" : ""}${params}`;
}

/** The present view with some changes. @param {Changes} changes */
const here = (changes) => link(current().screen, changes, current().params);

/** The same, without the drawer. @param {Changes} [changes] */
export const behind = (changes = {}) => here({ ...DRAWER, ...changes });

/** @param {string} href */
export function go(href) {
  location.hash = href;
}
