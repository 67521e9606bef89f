// The workload: form submissions of about 400 bytes, with seven indexes, as in the Rust benchmarks.

export const STATUSES = ["approved", "new", "pending", "spam"];
export const INDEXES = [["formId"], ["status"], ["createdAt"], ["score"], ["email"], ["formId", "createdAt"], ["status", "createdAt"]];

/** Spreads consecutive numbers evenly, the same way in every run. */
export function scatter(number) {
  const mixed = Math.imul(number + 1, 0x9e37_79b1);
  const spread = Math.imul(mixed ^ (mixed >>> 15), 0x85eb_ca6b);
  return (spread ^ (spread >>> 13)) >>> 0;
}

const hex = (number) => number.toString(16).padStart(8, "0");

/** Ids do not follow creation order. */
export const id = (number) => `sub_${hex(scatter(number))}${String(number).padStart(7, "0")}`;

export function item(number) {
  const random = scatter(number);
  const data = {
    formId: `form-${String(random % 20).padStart(2, "0")}`,
    status: STATUSES[Math.floor(random / 20) % 4],
    createdAt: new Date(Date.UTC(2026, 0, 1) + number * 1000).toISOString(),
    // No two are equal, since the two products order ties differently.
    score: random / 2 ** 22,
    email: `${hex(random)}@example.com`,
    subject: `A question about order ${number}`,
    message: "Could you tell me when this will be back in stock? ".repeat(4),
    reviewCount: 0,
  };
  return { id: id(number), data };
}

export const items = (first, count) => Array.from({ length: count }, (_, at) => item(first + at));
