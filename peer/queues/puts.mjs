// `put` into a collection with a feed, beside one without. Both have the usual seven indexes.

import { compare } from "../../benches/node/turns.mjs";
import { INDEXES, item, items } from "../compare/forms.mjs";
import { PLACES, cells, counted, loaded, scaled, table } from "./stores.mjs";

const DOCUMENTS = scaled(20_000);
const indexes = INDEXES.map((fields) => (fields.length > 1 ? fields : fields[0]));
const WRITES = {
  "a new document": (n) => item(DOCUMENTS + n),
  "a changed document": (n) => ({ id: item((n * 7919) % DOCUMENTS).id, data: item(2 * DOCUMENTS + n).data }),
};

export async function puts() {
  const row = table([`\`put\` among ${counted(DOCUMENTS)}`, "Of", "With a feed", "Without", "Ratio", "Noise"], 2);
  for (const [backend, create] of Object.entries(PLACES)) {
    const { url, settle } = await create();
    const { storage, close } = await loaded(url, { live: { indexes, changes: true }, plain: { indexes } });
    const collections = [storage.live, storage.plain];
    for (const collection of collections) await collection.putMany(items(0, DOCUMENTS));
    await settle();
    for (const [name, write] of Object.entries(WRITES)) {
      const side = (collection) => ({
        run(n) {
          const { id, data } = write(n);
          return collection.put(id, data);
        },
      });
      row(backend, name, ...cells(await compare(...collections.map(side))));
    }
    await close();
  }
}
