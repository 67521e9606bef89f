import { join } from "node:path";
import { test } from "node:test";
import { folder } from "./rig/programs.mjs";
import { TRANSPORTS, hasProvider, runSuite } from "./rig/transports.mjs";
import { HOST_GROUPS, PLUGIN_GROUPS } from "./suite/index.mjs";

for (const transport of Object.keys(TRANSPORTS)) {
  const groups = [...Object.keys(PLUGIN_GROUPS), ...(hasProvider(transport) ? Object.keys(HOST_GROUPS) : [])];
  test(transport, (t) => runSuite(t, transport, join(folder(), "test.db?durability=normal"), groups));
}
