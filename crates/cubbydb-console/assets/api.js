// Calls to the server, and the login that they carry.

// This storage belongs to one origin, port included, so each console has a login of its own.
const LOGIN = `cubbydb-login:${location.pathname}`;

export class Failure extends Error {
  /** @param {{message: string, suggestion?: string, code?: string}} error @param {number} [status] */
  constructor({ message, suggestion, code }, status = 0) {
    super(message);
    this.suggestion = suggestion;
    this.code = code;
    this.status = status;
  }
}

/** Moves a login out of the address, so that neither Back nor a copied link has it. Gives whether there was one. */
export function takeLogin() {
  const login = /^#login=([\w-]+)$/.exec(location.hash)?.[1];
  if (!login) return false;
  history.replaceState(null, "", "#/");
  localStorage.setItem(LOGIN, login);
  return true;
}

const unreachable = () =>
  new Failure({ message: "the console's server does not answer", suggestion: "see whether it is still running" });

/** @param {string} name @param {object} input @param {AbortSignal} [signal] */
async function post(name, input, signal) {
  const headers = { "content-type": "application/json", "cubbydb-login": localStorage.getItem(LOGIN) ?? "" };
  // The page sends no referrer, under which rule a browser may also hide the origin that the server checks.
  const request = fetch(`api/${name}`, {
    method: "POST",
    headers,
    body: JSON.stringify(input),
    signal,
    referrer: "",
    referrerPolicy: "same-origin",
  });
  const response = await request.catch(() => Promise.reject(signal?.aborted ? signal.reason : unreachable()));
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Failure(refusal?.error ?? { message: `the server answered with status ${response.status}` }, response.status);
}

/** @param {string} name @param {object} [input] @param {AbortSignal} [signal] @returns {Promise<any>} */
export const call = async (name, input = {}, signal) => (await post(name, input, signal)).json();

/**
 * Each line of a long answer, which is whole only if it ends with `done`.
 * @param {string} name
 * @param {object} input
 * @param {AbortSignal} signal
 */
export async function* lines(name, input, signal) {
  const reader = (await post(name, input, signal)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    const whole = (rest + part.value).split("\n");
    rest = whole.pop() ?? "";
    for (const line of whole.map((text) => JSON.parse(text))) {
      if (line.error) throw new Failure(line.error);
      if (line.done) return;
      yield line;
    }
  }
  throw unreachable();
}

/** @param {string} url @param {string} name */
export function saveAs(url, name) {
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
}

/**
 * Has the server make a file ready, which the browser then streams to the disk.
 * @param {string} name
 * @param {object} input
 * @param {AbortSignal} [signal]
 */
export async function download(name, input, signal) {
  const file = await call(name, input, signal);
  saveAs(file.url, file.name);
  return file;
}
