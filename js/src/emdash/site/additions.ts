/** The setting `cubbydb.extend`: what a site adds to its plugins' collections. */

import { splitPath } from "../../addon/collections.js";
import { warn } from "../../addon/native.js";
import type { FullStore } from "../../addon/store.js";
import { quoted } from "../../context/json.js";
import { codeOf } from "../refusals.js";
import type { Host } from "./host.js";

/** Makes the additions of the plugins that `isWanted` picks. */
export async function extend(store: FullStore, host: Host, isWanted: (id: string) => boolean): Promise<void> {
  for (const [path, additions] of Object.entries(host.extend ?? {})) {
    if (!isWanted(splitPath(path)[0])) continue;
    try {
      await store.extend(path, additions);
    } catch (error) {
      // An admin may uninstall the plugin, which must not stop the site.
      if (codeOf(error) !== "STORAGE_ACCESS_DENIED") throw error;
      warn(`cubbydb.extend names ${quoted(path)}, which no installed plugin declares`);
    }
  }
}
