// How users' code meets the package's types. It is compiled and never run.

import type {
  Description,
  Filter,
  FullCollection,
  FullSandboxedPlugin,
  LoadedPlugin,
  Manifest,
  Namespace,
  NumericDelta,
  PaginatedResult,
  PluginContext,
  QueryOptions,
  SandboxedPlugin,
  StorageCollection,
  StorageDeclaration,
  StorageProvider,
  Store,
  Term,
  UpdateIfArgs,
  UpdateIfResult,
  WhereClause,
} from "cubbydb";
import { StorageSerializationError, collection, namespace, open, openHome, queue } from "cubbydb";
import { connect } from "cubbydb/client";

interface Order {
  state: string;
  count: number;
}

const store = await open("memory:");
const declared = { orders: collection<Order>({ indexes: ["state"] }), notes: { indexes: [["a", "b"]] } };
const { storage, kv, atomic } = await store.load({ id: "shop", storage: declared });

const where: WhereClause = { state: { in: ["new", null] }, count: { gte: 1 } };
const options: QueryOptions = { where, orderBy: { state: "desc" }, limit: 10 };
const delta: NumericDelta = { inc: 1 };
const change: UpdateIfArgs<Order> = { where, set: { state: "paid" }, delta: { count: delta } };

(await storage.orders.query(options)) satisfies PaginatedResult<{ id: string; data: Order }>;
(await storage.orders.updateIf("a", change)) satisfies UpdateIfResult<Order>;
(await storage.orders.getMany(["a"])) satisfies Map<string, Order>;
(await kv.get<number>("a")) satisfies number | null;
for await (const { data } of storage.orders.iterate()) data.count satisfies number;
connect<typeof declared>("", "").storage.orders satisfies StorageCollection<Order>;
store.provider satisfies StorageProvider;
(await store.provider.getMany(["a"])) satisfies Map<string, string>;
(await connect("", "").provider.entries("a", { reverse: true })) satisfies { key: string; value: string }[];
(await namespace<Order>((await openHome()).provider, "orders").entries())[0]?.value satisfies Order | undefined;
(await (await openHome()).provider.compareAndSet("a", null, "b")) satisfies boolean;
(await store.plugins())[0]?.version satisfies string | null | undefined;
(await store.stats()).plugins["shop"]?.collections["orders"]?.records satisfies number | undefined;
(await (await openHome()).check()).problems[0]?.suggestion satisfies string | undefined;
(await store.backup("app.cubby")).warnings satisfies string[];
(await store.sweepExpired()) satisfies number;

// What users write themselves needs none of those, and may have other uses for the names.
declare const own: StorageProvider & { entries: Map<string, string> };
declare const view: Pick<Namespace<Order>, "get" | "set" | "delete" | "list">;
view satisfies Namespace<Order>;
({ ...store, provider: own }) satisfies Store;
namespace<Order>(own, "orders");
((error: unknown) => error instanceof StorageSerializationError && error.sqlState) satisfies Function;

await storage.orders.put("a", { state: "new", count: 1 }, { ttlMs: 1000 });
(await storage.orders.upsert("a", { create: { state: "new" }, delta: { count: delta } })) satisfies UpdateIfResult<Order>;
(await storage.orders.aggregate({ groupBy: ["state"], sum: ["count"] }))[0]?.sum?.["count"] satisfies number | undefined;
await atomic([
  { method: "storage.updateIf", params: { collection: "orders", id: "a", ...change } },
  { method: "storage.upsert", params: { collection: "notes", id: "a", delta: { seen: delta } } },
  { method: "kv.check", params: { key: "lock", expectedRevision: null } },
]);

// @ts-expect-error A read cannot be a step.
await atomic([{ method: "kv.get", params: { key: "a" } }]);
// @ts-expect-error The step's document lacks a member.
await atomic([{ method: "storage.put", params: { collection: "orders", id: "a", data: { state: "new" } } }]);
// @ts-expect-error The filter is missing.
await storage.orders.deleteWhere();
// @ts-expect-error The collection is not declared.
storage.order satisfies unknown;
// @ts-expect-error A member is missing.
await storage.orders.put("a", { state: "new" });
// @ts-expect-error The revision is missing.
await storage.notes.compareAndSet("a", undefined, 1);
// @ts-expect-error The guard is missing.
await storage.orders.updateIf("a", { set: { state: "paid" } });
// @ts-expect-error A filter cannot be undefined.
await storage.orders.count({ state: undefined });
// @ts-expect-error The documents of a plain declaration are unknown.
(await storage.notes.get("a")) satisfies Order | null;

// Terms, and the calls that EmDash does not have.
interface Post {
  status: string;
  at: Date;
  author?: { email: string; age: number };
  tags: string[];
  lines: { sku: string; parts: string[] }[];
  extra: unknown;
  parent: Post | null;
}

["at", "author.age", "lower(author.email)", "tags", "tags[]", "lower(tags[])", "lines[].sku", "extra.a[].b"] satisfies Term<Post>[];
"parent.parent.parent.parent.parent.parent.status" satisfies Term<Post>;
// @ts-expect-error A number has no case.
"lower(author.age)" satisfies Term<Post>;
// @ts-expect-error A term has one `[]` at most.
"lines[].parts[]" satisfies Term<Post>;
// @ts-expect-error A date is stored as text.
"at.getTime" satisfies Term<Post>;

const blog = await store.load({
  id: "blog",
  storage: {
    posts: collection<Post, Term<Post>>({ indexes: ["author.age", ["tags[]", "at"]], search: { fields: ["lines"] } }),
    plain: { indexes: ["a.b"], search: { fields: ["a"], language: "english" } },
  },
});
const { posts } = blog.storage;
const either: Filter = { n: { gt: 1, ne: 2 }, $or: [{ "tags[]": "a" }, { status: { notIn: ["spam", null] } }] };
await blog.storage.plain.query({ where: either, orderBy: { "a.b": "asc" } });
await posts.query({ where: { status: { ne: null }, $or: [{ "tags[]": "a" }] }, orderBy: { "author.age": "desc" } });
await posts.aggregate({ groupBy: ["lower(author.email)"], sum: ["author.age"] });
(await posts.search("a", { where: { "tags[]": "a" }, match: "any", prefix: true })).items satisfies { data: Post; score: number }[];
(await posts.updateWhere({ where: { "tags[]": "a" }, set: { status: "seen" } })) satisfies number;
[await posts.describe("a"), await blog.settings.describe("a")] satisfies (Description | null)[];
[await posts.expire("a", null), await connect("", "").kv.expire("a", 1)] satisfies boolean[];
[blog.report.builtSearch, (await posts.explain()).branches?.[0]?.notes] satisfies (string[] | undefined)[];
await blog.atomic([
  { method: "storage.deleteWhere", params: { collection: "posts", where: { "tags[]": "a" } } },
  { method: "storage.updateWhere", params: { collection: "plain", where: either, set: { a: 1 } } },
  { method: "storage.updateIf", params: { collection: "posts", id: "a", where: either, unset: ["tags"] } },
  { method: "storage.expire", params: { collection: "posts", id: "a", ttlMs: 1 } },
  { method: "kv.expire", params: { key: "a", ttlMs: null } },
]);
await store.extend("blog/posts", (await store.plugins())[0]?.additions?.["posts"] ?? { search: { fields: ["status"] } });
[store.collection<Post>("blog/posts"), await (await openHome()).collection<Post>("blog/posts")] satisfies FullCollection<Post>[];
({ routes: { find: (_route, ctx) => ctx.storage["posts"]?.search("a") } }) satisfies FullSandboxedPlugin;

// The wider types stand wherever the least ones do.
posts satisfies StorageCollection<Post, Term<Post>>;
export const load = <S extends StorageDeclaration>(manifest: Manifest<S>): Promise<LoadedPlugin<S>> => store.load(manifest);
(await store.load("plugins/shop")).storage["orders"] as StorageCollection<Order> satisfies unknown;

// @ts-expect-error The index is misspelt.
collection<Post, Term<Post>>({ indexes: ["author.mail"] });
// @ts-expect-error So is the filter.
await posts.count({ $or: [{ "author.mail": "a" }] });
// @ts-expect-error So is the order.
await posts.query({ orderBy: { "author.mail": "asc" } });
// @ts-expect-error So is the group.
await posts.aggregate({ groupBy: ["author.mail"] });
// @ts-expect-error So is the step's filter.
await blog.atomic([{ method: "storage.deleteWhere", params: { collection: "posts", where: { "tag[]": "a" } } }]);
// @ts-expect-error Elements cannot be negated.
await posts.count({ "tags[]": { ne: "a" } });
// @ts-expect-error `$or` does not nest.
await blog.storage.plain.count({ $or: [{ $or: [] }] });
// @ts-expect-error An array is no filter.
await blog.storage.plain.count({ tags: ["a"] });
// @ts-expect-error A search has its own order.
await posts.search("a", { orderBy: { at: "asc" } });
// @ts-expect-error The time is missing.
await posts.expire("a");
// @ts-expect-error A host cannot add a unique index.
await store.extend("blog/posts", { uniqueIndexes: ["status"] });

// Queues and feeds.
const shop = await store.load({
  id: "shop",
  storage: { orders: collection<Order>({ changes: true }), mail: queue<{ to: string }>({ maxAttempts: 3 }), any: { queue: {} } },
});
const { signal } = new AbortController();
(await shop.queues.mail.send({ to: "ann" }, { id: "a", delayMs: 1 })) satisfies string;
(await shop.queues.mail.receive({ waitMs: 1 })) satisfies { body: { to: string }; attempt: number }[];
(await shop.queues.any.dead()).items[0]?.error satisfies string | null | undefined;
await shop.queues.mail.consume(({ body }) => body.to.length, { concurrency: 8, signal });
await shop.atomic([
  { method: "queue.send", params: { queue: "mail", body: { to: "ann" }, delayMs: 1 } },
  { method: "queue.ack", params: { queue: "any", receipt: "" } },
]);
await connect("", "").queues["jobs"]?.sendMany([{ body: 1 }]);
await connect("", "").atomic([{ method: "queue.send", params: { queue: "jobs", body: 1 } }]);
for await (const { changes } of shop.storage.orders.watch({ after: await kv.get<string>("cursor"), signal })) {
  for (const one of changes) if (!one.deleted) one.data satisfies Order;
}
await store.extend("shop/orders", { changes: true });
(await store.stats()).plugins["shop"]?.queues?.["mail"]?.dead satisfies number | undefined;

// @ts-expect-error The body lacks a member.
await shop.queues.mail.send({});
// @ts-expect-error So does the step's.
await shop.atomic([{ method: "queue.send", params: { queue: "mail", body: {} } }]);
// @ts-expect-error A collection is no queue.
shop.queues.orders satisfies unknown;
// @ts-expect-error Nor is it in a step.
await shop.atomic([{ method: "queue.ack", params: { queue: "orders", receipt: "" } }]);
// @ts-expect-error A queue is no collection.
await shop.storage.mail.count();

// As plugins for EmDash are written.
export default {
  hooks: {
    "content:afterSave": async (event: { id: string }, ctx: PluginContext) => {
      await (ctx.storage["orders"] as StorageCollection<Order>).delete(event.id);
    },
    "content:beforeSave": { priority: 1, handler: (_event, ctx) => ctx.log.info(ctx.plugin.id) },
  },
  routes: { list: { public: true, handler: ({ request }, ctx) => ctx.settings.get(request.url) } },
} satisfies SandboxedPlugin;
