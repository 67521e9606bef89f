import { run } from "../suite/index.mjs";

export default { hooks: { run } };
