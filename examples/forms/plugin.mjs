// A forms plugin. It runs in the sandbox, and reaches the collections of its manifest and nothing else.

const queryOf = (request) => new URL(request.url).searchParams;

/** A page, as the routes give it. */
function listed({ items, cursor }) {
  return { submissions: items.map(({ id, data }) => ({ id, status: data.status, email: data.email })), cursor };
}

async function newestOf(ctx, where, query) {
  const page = { limit: Number(query.get("limit") ?? 20), cursor: query.get("cursor") };
  return listed(await ctx.storage.submissions.query({ where, orderBy: { createdAt: "desc" }, ...page }));
}

/** @type {import("cubbydb").FullSandboxedPlugin} */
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
      const { id = crypto.randomUUID(), formId, email, message, tags = [], page } = input;
      if (!(await ctx.storage.forms.exists(formId))) throw new Error(`there is no form "${formId}"`);
      const submission = { formId, status: "pending", createdAt: new Date().toISOString(), email, message, tags, source: { page } };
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
      const query = queryOf(request);
      return newestOf(ctx, { formId: query.get("form") }, query);
    },

    // `tags[]` is each element of the array.
    async tagged({ request }, ctx) {
      const query = queryOf(request);
      return newestOf(ctx, { "tags[]": query.get("tag") }, query);
    },

    // The address that is asked for is put in lower case too.
    async from({ request }, ctx) {
      const query = queryOf(request);
      return newestOf(ctx, { "lower(email)": query.get("email") }, query);
    },

    // How many submissions each page of the site has brought.
    async pages(_route, ctx) {
      const groups = await ctx.storage.submissions.aggregate({ where: { "source.page": { ne: null } }, groupBy: ["source.page"] });
      return Object.fromEntries(groups.map(({ key, count }) => [key["source.page"], count]));
    },

    // Best first. The text is never syntax, so a visitor's can be passed as it is.
    async search({ request }, ctx) {
      const query = queryOf(request);
      const options = { where: { status: { ne: "spam" } }, prefix: true, cursor: query.get("cursor") };
      return listed(await ctx.storage.submissions.search(query.get("q") ?? "", options));
    },
  },
};
