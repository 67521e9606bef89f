// What probe.mjs declares.

/** EmDash's schema would refuse these of an installed plugin, so only the configured ones have them. */
export const POSTS = { indexes: ["n", "lower(author.email)", ["tags[]", "n"]], search: { fields: ["body"] }, changes: true };
export const JOBS = { queue: { maxAttempts: 1 } };

export const PROBE = {
  storage: { items: { indexes: ["n"], uniqueIndexes: ["slug"] }, odd: { indexes: ["n", "s", "flag"] } },
  settingsSchema: { greeting: { type: "string", label: "Greeting" }, apiKey: { type: "secret", label: "Key" } },
  hooks: [],
  routes: ["call", "odd"],
};
