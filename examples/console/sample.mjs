// The sample's records, as calls to each plugin's bridge. They are the same each time, apart from their dates.

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().replace(/\.\d+/, "");
const padded = (number) => String(number).padStart(4, "0");
const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));
/** Spreads the numbers over a list without an obvious pattern. */
const pick = (list, number) => list[Math.floor(Math.abs(Math.sin(number * 12.9898 + list.length)) * 1e4) % list.length];
const email = (number) => `${pick(["guest", "reader", "buyer", "member", "studio"], number % 140)}${number % 140}@example.com`;

const put = (collection, items) => ["storage.putMany", { collection, items }];
const pairs = (values) => Object.entries(values).map(([key, value]) => ["kv.set", { key, value }]);

const CITIES = ["Lisbon", "Zürich", "Kraków", "Osaka", "Montréal", "Nairobi", "São Paulo"];
const MESSAGES = [
  "Do you ship to the islands?",
  "The parcel came a day early, thank you",
  "Could I change the delivery address?",
  "Please send the invoice again",
  "Is the café open on Sundays?",
  "I would like a refund for the lamp",
  "We need 40 notebooks for a workshop",
  "The discount code does not work",
];
const PRODUCTS = ["Desk lamp", "Notebook", "Fountain pen", "Wall shelf", "Linen apron", "Tea tin", "Card box", "Bookend"];

const submission = (number) => ({
  id: `sub_${padded(number)}`,
  data: {
    form: pick(["contact", "contact", "support", "wholesale"], number),
    status: pick(["new", "answered", "answered", "answered", "archived", "spam"], number),
    data: { email: email(number), message: pick(MESSAGES, number), city: pick(CITIES, number) },
    score: pick(
      times(99, (score) => score + 1),
      number,
    ),
    tags: pick([[], ["urgent"], ["billing"], ["billing", "repeat"], ["shipping"]], number),
    receivedAt: daysAgo((1240 - number) / 9),
  },
});

const order = (number) => ({
  id: `ord_${padded(number)}`,
  data: {
    state: pick(["paid", "shipped", "shipped", "delivered", "cancelled"], number),
    customer: { email: email(number * 3), address: { city: pick(CITIES, number) } },
    items: times(1 + (number % 3), (item) => ({ sku: `SKU-${(number + item) % 8}`, quantity: 1 + item })),
    total: pick([12.5, 18, 24.9, 49, 86.4, 132], number),
    gift: number % 7 === 0,
    placedAt: daysAgo((420 - number) / 4),
  },
});

const entry = (number) => ({
  id: `log_${padded(number)}`,
  data: {
    at: daysAgo((900 - number) / 8 - 0.06),
    action: pick(["login", "publish", "update", "delete"], number),
    actor: `editor${number % 4}@example.com`,
  },
});

export const CALLS = {
  forms: [
    put("submissions", times(1240, submission)),
    put(
      "forms",
      ["contact", "support", "wholesale"].map((slug) => ({
        id: slug,
        data: { slug, open: true, notify: `${slug}@example.com` },
      })),
    ),
    ...pairs({
      "settings:smtpPassword": "sample-smtp-password",
      "settings:sender": "forms@example.com",
      "settings:spamThreshold": 15,
      "state:digest": { sentAt: daysAgo(1), count: 9 },
    }),
    ["kv.set", { key: "cache:blocklist", value: ["spam.example"], ttlMs: 6 * 3_600_000 }],
    [
      "queue.sendMany",
      { queue: "emails", messages: times(6, (number) => ({ body: { to: email(number), template: "receipt" } })) },
    ],
  ],
  shop: [
    put("orders", times(420, order)),
    put(
      "products",
      PRODUCTS.map((name, number) => ({
        id: `prod_${number}`,
        data: { sku: `SKU-${number}`, name, price: 6 + number * 7.5, stock: number * 11 },
      })),
    ),
    ...pairs({ "settings:paymentKey": "sample-payment-key", "settings:currency": "EUR" }),
    [
      "queue.sendMany",
      {
        queue: "webhooks",
        messages: times(15, (number) => ({
          id: `hook_${padded(number)}`,
          body: { event: "order.paid", order: `ord_${padded(400 + number)}` },
          delayMs: number > 11 ? 3_600_000 : 0,
        })),
      },
    ],
  ],
  "audit-log": [put("entries", times(900, entry))],
};

export const HOST_KEYS = [
  ...times(64, (number) => [
    `sessions:sess_${padded(number)}`,
    JSON.stringify({ user: email(number), seenAt: daysAgo(number / 3 + 0.1) }),
  ]),
  ...times(4, (number) => [`config:v${number + 1}`, JSON.stringify({ theme: "paper", locale: "en" })]),
  ["skills:weather", "Gives tomorrow's forecast for a city."],
];

/** Each of these fails one of the shop's webhooks. */
export const ERRORS = [
  "POST https://hooks.example.com/orders answered 503 Service Unavailable",
  "POST https://hooks.example.com/orders timed out after 10 s",
  "the certificate of hooks.example.com has expired",
  "POST https://hooks.example.com/orders answered 410 Gone",
];
