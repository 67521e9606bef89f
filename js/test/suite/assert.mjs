// The suite runs where there is no `node:assert`.

/** Text that differs whenever two values do, key order and `undefined` included. */
function show(value) {
  if (value instanceof Map) return `Map${show([...value])}`;
  if (Array.isArray(value)) return `[${value.map(show)}]`;
  if (typeof value !== "object" || value === null) return typeof value === "string" ? JSON.stringify(value) : `${value}`;
  return `{${Object.entries(value).map(([name, member]) => `${name}:${show(member)}`)}}`;
}

export function equal(actual, expected) {
  const [got, wanted] = [show(actual), show(expected)];
  if (got !== wanted) throw new Error(`wanted ${wanted.slice(0, 500)}\n   got ${got.slice(0, 500)}`);
}

/** Gives the error of a call that must reject with these members. A RegExp matches a member's text. */
export async function rejects(call, members) {
  const error = await call.then(
    (result) => {
      throw new Error(`wanted ${members.code}, got the result ${show(result)}`);
    },
    (reason) => reason,
  );
  for (const [name, wanted] of Object.entries(members)) {
    if (wanted instanceof RegExp ? !wanted.test(error[name]) : wanted !== error[name]) {
      throw new Error(`wanted the ${name} ${wanted}, got ${error[name]} in ${error}`);
    }
  }
  return error;
}

export const INVALID = { name: "TypeError", code: "STORAGE_INVALID_ARGUMENT", retryable: false };
export const OVER_LIMIT = { name: "TypeError", code: "STORAGE_LIMIT_EXCEEDED", retryable: false };

export async function all(iterator) {
  const items = [];
  for await (const item of iterator) items.push(item);
  return items;
}
