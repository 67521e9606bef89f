// For a PostgreSQL database that aborts each write of the id "40001" or "40P01" with that state.

import { equal } from "./assert.mjs";
import { failsAs } from "./errors.mjs";

export default {
  async "an aborted write is a retryable StorageSerializationError with its sqlState"({ storage }, library) {
    const members = { name: "StorageSerializationError", code: "STORAGE_SERIALIZATION_FAILURE", retryable: true };
    for (const sqlState of ["40001", "40P01"]) {
      await failsAs(storage.items.put(sqlState, {}), { ...members, sqlState }, library);
    }
    equal(await storage.items.count(), 0);
  },
};
