// Queues and the change feed from Node, as Markdown tables.
//
//   node main.mjs FOLDER [PART...]     SCALE multiplies every size, such as by 0.01

import { depth } from "./depth.mjs";
import { drain } from "./drain.mjs";
import { idle } from "./idle.mjs";
import { latency } from "./latency.mjs";
import { puts } from "./puts.mjs";

const wanted = process.argv.slice(3);
for (const [name, part] of Object.entries({ drain, latency, depth, puts, idle })) {
  if (wanted.length === 0 || wanted.includes(name)) await part();
}
