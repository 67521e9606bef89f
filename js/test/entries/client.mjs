// The suite through the HTTP client, in any runtime that has `fetch`.

import * as library from "cubbydb/client";
import { run } from "../suite/index.mjs";

export default function ({ groups, url, token, hostToken }) {
  return run(groups, { ...library.connect(url, token), provider: library.connect(url, hostToken).provider }, library);
}
