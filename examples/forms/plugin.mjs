// A forms plugin. It runs in the sandbox, and reaches the collections of its manifest and nothing else.

/** @type {import("cubbydb").SandboxedPlugin} */
export default {
  hooks: {
    "plugin:install": async (_event, ctx) => {
      // With a revision of null it is written only if absent, so a reinstall keeps the user's form.
      await ctx.storage.forms.compareAndSet("contact", null, { slug: "contact", title: "Contact us" });
      return { forms: await ctx.storage.forms.count() };
    },
  },

  routes: {
    async submit({ input }, ctx) {
      const { id = crypto.randomUUID(), formId, email, message } = input;
      if (!(await ctx.storage.forms.exists(formId))) throw new Error(`there is no form "${formId}"`);
      const submission = { formId, status: "pending", createdAt: new Date().toISOString(), email, message };
      const { applied } = await ctx.storage.submissions.compareAndSet(id, null, submission);
      return { id, stored: applied };
    },

    // Of two reviewers who act at once, only one passes the guard.
    async approve({ input }, ctx) {
      const { applied } = await ctx.storage.submissions.updateIf(input.id, {
        where: { status: "pending" },
        set: { status: "approved" },
        delta: { reviews: { inc: 1 } },
      });
      return { approved: applied };
    },

    // One seek in the index on formId and createdAt, however many submissions there are.
    async newest({ request }, ctx) {
      const query = new URL(request.url).searchParams;
      const { items, cursor } = await ctx.storage.submissions.query({
        where: { formId: query.get("form") },
        orderBy: { createdAt: "desc" },
        limit: Number(query.get("limit") ?? 20),
        cursor: query.get("cursor"),
      });
      return { submissions: items.map(({ id, data }) => ({ id, status: data.status, email: data.email })), cursor };
    },
  },
};
