/** `URL` and `URLSearchParams`, over Rust's `url` crate. */

import { type Native, wellFormed } from "./native.js";

type Pair = [string, string];

const PARTS = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

export function urlGlobals(native: Native): object {
  /** Ties a URL's parameters to it, and gives the way to replace them. */
  let link: (params: URLSearchParams, changed: (query: string) => void) => (query: string) => void;
  const parse = (query: string): Pair[] => native.parseQuery(query.replace(/^\?/, ""));

  class URLSearchParams {
    #pairs: Pair[];
    #changed?: (query: string) => void;

    static {
      link = (params, changed) => {
        params.#changed = changed;
        return (query) => void (params.#pairs = parse(query));
      };
    }

    constructor(init: string | Iterable<Iterable<unknown>> | Record<string, unknown> = "") {
      if (typeof init !== "object" || init === null) {
        this.#pairs = parse(wellFormed(init));
        return;
      }
      const pairs = Symbol.iterator in init ? init : Object.entries(init);
      this.#pairs = Array.from(pairs, (given: Iterable<unknown>) => {
        const pair = Array.from(given, wellFormed);
        if (pair.length !== 2) throw new TypeError("each pair must hold a name and a value");
        return pair as Pair;
      });
    }

    #replace(pairs: Pair[]): void {
      this.#pairs = pairs;
      this.#changed?.(this.toString());
    }

    get size(): number {
      return this.#pairs.length;
    }

    get(name: string): string | null {
      return this.getAll(name)[0] ?? null;
    }

    getAll(name: string): string[] {
      return this.#pairs.filter(matching(name)).map(([, value]) => value);
    }

    has(name: string, value?: string): boolean {
      return this.#pairs.some(matching(name, value));
    }

    append(name: string, value: string): void {
      this.#pairs.push([wellFormed(name), wellFormed(value)]);
      this.#replace(this.#pairs);
    }

    set(name: string, value: string): void {
      const matches = matching(name);
      const first = this.#pairs.findIndex(matches);
      const others = this.#pairs.filter((pair) => !matches(pair));
      this.#replace(others.toSpliced(first < 0 ? others.length : first, 0, [wellFormed(name), wellFormed(value)]));
    }

    delete(name: string, value?: string): void {
      const matches = matching(name, value);
      this.#replace(this.#pairs.filter((pair) => !matches(pair)));
    }

    sort(): void {
      this.#replace(this.#pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b)));
    }

    forEach(visit: (value: string, name: string, params: this) => void, self?: unknown): void {
      for (const [name, value] of this) visit.call(self, value, name, this);
    }

    *entries(): Generator<Pair> {
      for (const [name, value] of this.#pairs) yield [name, value];
    }

    *keys(): Generator<string> {
      for (const [name] of this.#pairs) yield name;
    }

    *values(): Generator<string> {
      for (const [, value] of this.#pairs) yield value;
    }

    [Symbol.iterator](): Generator<Pair> {
      return this.entries();
    }

    get [Symbol.toStringTag](): string {
      return "URLSearchParams";
    }

    toString(): string {
      return this.#pairs.map((pair) => pair.map((part) => native.encodeQueryPart(part)).join("=")).join("&");
    }
  }

  class URL {
    #href = "";
    #params = new URLSearchParams();
    #replaceParams = link(this.#params, (query) => {
      this.#href = native.setUrlPart(this.#href, "search", query);
    });

    static {
      for (const part of PARTS) {
        Object.defineProperty(this.prototype, part, {
          get(this: URL) {
            return native.getUrlPart(this.#href, part);
          },
          set(this: URL, value: unknown) {
            this.href = native.setUrlPart(this.#href, part, wellFormed(value));
          },
        });
      }
    }

    static canParse(url: unknown, base?: unknown): boolean {
      return resolve(url, base) !== undefined;
    }

    static parse(url: unknown, base?: unknown): URL | null {
      return URL.canParse(url, base) ? new URL(url, base) : null;
    }

    constructor(url: unknown, base?: unknown) {
      this.href = resolve(url, base) ?? "";
    }

    get href(): string {
      return this.#href;
    }

    set href(url: string) {
      const href = resolve(url);
      if (href === undefined) throw new TypeError("Invalid URL");
      this.#href = href;
      this.#replaceParams(native.getUrlPart(href, "search"));
    }

    get origin(): string {
      return native.getUrlPart(this.#href, "origin");
    }

    get searchParams(): URLSearchParams {
      return this.#params;
    }

    toString(): string {
      return this.#href;
    }

    toJSON(): string {
      return this.#href;
    }
  }

  function resolve(url: unknown, base?: unknown): string | undefined {
    return native.parseUrl(wellFormed(url), base === undefined ? null : wellFormed(base));
  }

  return { URL, URLSearchParams };
}

function matching(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const wanted = wellFormed(name);
  return (pair) => pair[0] === wanted && (value === undefined || pair[1] === wellFormed(value));
}
