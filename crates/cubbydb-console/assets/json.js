// Lays out and colours JSON as text. It is never parsed and written again, which would reorder keys and round numbers.

import { h } from "./dom.js";

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;

/** @param {string} json */
const tokens = (json) => json.match(new RegExp(String.raw`${STRING}|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+`, "g")) ?? [];

/** Without white space. It throws if the text is not JSON. @param {string} json */
export function compact(json) {
  JSON.parse(json);
  return json.replace(new RegExp(String.raw`(${STRING})|\s+`, "g"), "$1");
}

/** @param {string} json */
export function pretty(json) {
  let depth = 0;
  const line = () => `\n${"  ".repeat(depth)}`;
  const laidOut = tokens(json).map((token) => {
    if (token === "{" || token === "[") {
      depth += 1;
      return token + line();
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return line() + token;
    }
    if (token === ",") return token + line();
    return token === ":" ? ": " : token;
  });
  return laidOut.join("");
}

/** @param {string} json */
export function coloured(json) {
  const parts = json.split(new RegExp(String.raw`(${STRING}:?|-?\d[\d.eE+-]*|true|false|null)`));
  return parts.map((part, place) => (place % 2 ? h("span", { class: kind(part) }, part) : part));
}

/** @param {string} token */
function kind(token) {
  if (token.startsWith('"')) return token.endsWith(":") ? "json-key" : "json-string";
  return /\d/.test(token) ? "json-number" : "json-word";
}
