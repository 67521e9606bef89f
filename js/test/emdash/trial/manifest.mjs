// What probe.mjs declares.

/** EmDash's schema would refuse this of an installed plugin, so only the configured ones have it. */
export const POSTS = { indexes: ["n", "lower(author.email)", ["tags[]", "n"]], search: { fields: ["body"] } };

export const PROBE = {
  storage: { items: { indexes: ["n"], uniqueIndexes: ["slug"] }, odd: { indexes: ["n", "s", "flag"] } },
  settingsSchema: { greeting: { type: "string", label: "Greeting" }, apiKey: { type: "secret", label: "Key" } },
  hooks: [],
  routes: ["call", "odd"],
};
