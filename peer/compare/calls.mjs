// The calls that are compared. `run(submissions, n)` makes call number `n`, and gives what all sides
// must agree on. `targets` is how many times as fast as EmDash it should be, on SQLite and PostgreSQL.

import { STATUSES, id, item, items, scatter } from "./forms.mjs";

export const DOCUMENTS = Number(process.env.DOCUMENTS ?? 100_000);
const BATCH = 500;

const stored = (n) => id(scatter(n) % DOCUMENTS);

function page(name, options, sql, targets = [500, 200]) {
  const run = async (submissions) => submissions.page?.(sql) ?? (await submissions.query(options)).items;
  return { name, targets, run };
}

function put(name, first, targets) {
  const run = (submissions, n) => {
    const { id: key, data } = item(first + n);
    return submissions.put(key, data);
  };
  return { name, targets, run, writes: true };
}

const NEWEST = [{ orderBy: { createdAt: "desc" } }, 'ORDER BY "createdAt" DESC'];

/** Reads come first, while every side holds the same documents. */
export const CALLS = [
  { name: "`get`", targets: [2, 1.5], run: (submissions, n) => submissions.get(stored(n)) },
  page("newest 50 of one form", { where: { formId: "form-07" }, ...NEWEST[0] }, `WHERE "formId" = 'form-07' ${NEWEST[1]}`, [100, 50]),
  page("newest 50", ...NEWEST),
  page("number range", { where: { score: { gte: 400, lt: 600 } }, orderBy: { score: "asc" } }, "WHERE score >= 400 AND score < 600 ORDER BY score"),
  page("prefix", { where: { email: { startsWith: "4a" } }, orderBy: { email: "asc" } }, "WHERE email >= '4a' AND email < '4b' ORDER BY email"),
  { name: "`count` by status", targets: [1.5, 1], run: (submissions) => submissions.count({ status: "new" }) },
  {
    name: "`updateIf`",
    targets: [2.5, 2],
    writes: true,
    run: (submissions, n) =>
      submissions.updateIf(stored(n), {
        where: { score: { gte: 0 } },
        set: { status: STATUSES[n % 4] },
        delta: { reviewCount: { inc: 1 } },
      }),
  },
  put("`put`", 10 * DOCUMENTS, [2.5, 1.3]),
  {
    name: "`putMany`, per document",
    targets: [5, 3],
    writes: true,
    documents: BATCH,
    run: (submissions, n) => submissions.putMany(items(20 * DOCUMENTS + n * BATCH, BATCH)),
  },
];

export const CROWDED = put("`put` beside 100 other plugins", 15 * DOCUMENTS, [100]);
