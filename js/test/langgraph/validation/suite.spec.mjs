// All of LangGraph's own suite, with the part that it leaves optional. It needs Vitest.

import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";
import { describe } from "vitest";
import { open } from "../../../dist/index.js";
import { CubbySaver } from "../../../dist/langgraph/index.js";
import { PLACES } from "../places.mjs";

for (const { name, create, skip } of PLACES) {
  let store;
  const initializer = {
    checkpointerName: "CubbySaver",
    beforeAllTimeout: 60_000,
    beforeAll: async () => (store = await open(await create())),
    afterAll: () => store.close(),
    createCheckpointer: () => CubbySaver.open(store),
    destroyCheckpointer: () => store.collection("langgraph-saver/threads").deleteWhere({}),
  };
  describe.skipIf(skip)(name, () => {
    validate(initializer);
    deltaChannelHistoryTests(initializer);
  });
}
