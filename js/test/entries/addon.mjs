// The suite through the addon, in any runtime that loads it.

import * as library from "cubbydb";
import { run } from "../suite/index.mjs";

export default async function ({ groups, database }) {
  const store = await library.open(database);
  try {
    return await run(groups, { ...(await store.plugin("suite")), provider: store.provider }, library);
  } finally {
    await store.close();
  }
}
