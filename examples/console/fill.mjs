// Fills a home with the sample: node fill.mjs BINARY HOME

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CALLS, ERRORS, HOST_KEYS } from "./sample.mjs";

const [binary, home] = process.argv.slice(2);
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Sends some calls to a plugin's bridge, or to the host's, and gives their results. */
function bridge(plugin, calls) {
  const input = calls.map(([method, params], id) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`).join("");
  const scope = plugin ? beside(`plugins/${plugin}.jsonc`) : "--host";
  // Until all are loaded, each start warns of the rules that name the others.
  const replies = execFileSync(binary, ["--home", home, "bridge", scope], { input, encoding: "utf8", stdio: "pipe" });
  return replies
    .trim()
    .split("\n")
    .map((line) => {
      const { result, error } = JSON.parse(line);
      if (error) throw new Error(error.message);
      return result;
    });
}

copyFileSync(beside("cubbydb.yaml"), join(home, "cubbydb.yaml"));
for (const [plugin, calls] of Object.entries(CALLS)) bridge(plugin, calls);
bridge(
  null,
  HOST_KEYS.map(([key, value]) => ["provider.set", { key, value }]),
);

const [deliveries] = bridge("shop", [["queue.receive", { queue: "webhooks", limit: ERRORS.length }]]);
bridge(
  "shop",
  deliveries.map(({ receipt }, number) => ["queue.retry", { queue: "webhooks", receipt, error: ERRORS[number] }]),
);
