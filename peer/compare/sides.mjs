// CubbyDB and EmDash behind one interface: `submissions`, `addNeighbours(count)` and `close()`.

import * as cubbydb from "../../js/dist/index.js";
import * as peer from "../emdash.mjs";
import { INDEXES, item } from "./forms.mjs";

const indexes = INDEXES.map((fields) => (fields.length > 1 ? fields : fields[0]));
const manifest = (id) => ({ id, storage: { submissions: { indexes } } });

async function side(install, close) {
  async function addNeighbours(count) {
    for (let number = 0; number < count; number++) {
      const { id, data } = item(number);
      await (await install(`neighbour-${number}`)).put(id, data);
    }
  }
  return { submissions: await install("forms"), addNeighbours, close };
}

export async function ours(url) {
  const store = await cubbydb.open(url);
  return side(async (id) => (await store.load(manifest(id))).storage.submissions, store.close);
}

export async function emdash(url) {
  const db = await peer.open("emdash", url);
  const Storage = await peer.internal("emdash", "PluginStorageRepository");
  const buildIndexes = await peer.internal("emdash", "syncDeclaredStorageIndexes");
  async function install(id) {
    const { ok } = await buildIndexes(db, [manifest(id)]);
    if (!ok) throw new Error("EmDash did not build its indexes");
    return new Storage(db, id, "submissions", indexes);
  }
  return side(install, () => db.destroy());
}
