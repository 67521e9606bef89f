import { arch, platform } from "node:process";
import { fileURLToPath } from "node:url";

/** Where the package keeps the addon for this platform. */
export const ADDON: string = fileURLToPath(new URL(`cubbydb.${platform}-${arch}.node`, import.meta.url));
