import run from "./client.mjs";

export default { fetch: async (request) => Response.json(await run(await request.json())) };
