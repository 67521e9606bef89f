// Gives a new site that is running a few posts, a contact form and its submissions.
//
//   node fill.mjs ORIGIN     in the folder of the site's data.db

import { DatabaseSync } from "node:sqlite";
import { CONTACT_FORM, addAdmin, api } from "./api.mjs";

const POSTS = ["Rye bread is back", "Open on Sundays", "A course in sourdough"];
const MESSAGES = [
  { message: "Do you deliver?", topics: "delivery" },
  { message: "Is the rye bread vegan?", topics: "bread" },
  { message: "Can I book the course for two?", topics: "courses" },
];
const SUBMISSIONS = 60;

const origin = process.argv[2];
// EmDash creates its tables at the first request.
await fetch(`${origin}/_emdash/api/setup/status`);
const database = new DatabaseSync("data.db", { timeout: 5000 });
const call = api(origin, await addAdmin((sql) => database.exec(sql)));

try {
  for (const title of POSTS) {
    const { item } = await call("content/posts", { data: { title } });
    await call(`content/posts/${item.id}/publish`);
  }
  const { id: formId } = await call("plugins/emdash-forms/forms/create", CONTACT_FORM);
  for (let n = 0; n < SUBMISSIONS; n++) {
    const data = { email: `visitor${n}@example.com`, ...MESSAGES[n % MESSAGES.length] };
    const { success, errors } = await call("plugins/emdash-forms/submit", { formId, data });
    if (!success) throw new Error(`the form refused a submission: ${JSON.stringify(errors)}`);
  }
  console.log(`Added ${POSTS.length} posts, a form and ${SUBMISSIONS} submissions.`);
} finally {
  // The first person at /_emdash/admin becomes the admin only if there is no user.
  database.exec("DELETE FROM _emdash_api_tokens; UPDATE revisions SET author_id = NULL; DELETE FROM users");
  database.close();
}
