// The site's HTTP API, for scripts.

import { createHash, randomBytes } from "node:crypto";

const TOPICS = ["bread", "courses", "delivery"].map((value) => ({ value, label: value }));

const FIELDS = [
  { id: "email", name: "email", type: "email", label: "Email", required: true },
  { id: "message", name: "message", type: "textarea", label: "Message", required: true },
  // The plugin stores this as an array, though it refuses a submission with several.
  { id: "topics", name: "topics", type: "checkbox-group", label: "About (choose one)", required: false, options: TOPICS },
];

export const CONTACT_FORM = { name: "Contact", slug: "contact", pages: [{ fields: FIELDS }], settings: {} };

/** A person signs in with a passkey, which a script cannot. So this adds an admin and a token, through `run(sql)`. */
export async function addAdmin(run) {
  const token = `ec_pat_${randomBytes(32).toString("base64url")}`;
  const hash = createHash("sha256").update(token).digest("base64url");
  await run("INSERT INTO users (id, email, role, email_verified) VALUES ('script', 'script@example.com', 50, 1)");
  await run(`INSERT INTO _emdash_api_tokens (id, name, token_hash, prefix, user_id, scopes)
    VALUES ('script', 'script', '${hash}', 'ec_pat_', 'script', '["admin"]')`);
  return token;
}

/** Gives a function that calls a route under `/_emdash/api/`, and gives its data. A public route needs no token. */
export function api(origin, token) {
  const headers = { "content-type": "application/json", "x-emdash-request": "1", ...(token && { authorization: `Bearer ${token}` }) };
  return async (path, body = {}, method = "POST") => {
    const reply = await fetch(`${origin}/_emdash/api/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} gave ${reply.status}: ${text}`);
    return JSON.parse(text).data;
  };
}
