// Gives each test a database of its own behind the real Worker: `/new` names an unused one, and
// `/worker/NAME` is the Worker with that one bound.
import worker from "../dist/index.js";

let used = 0;

export default {
  fetch(request, env) {
    const [, route, name] = new URL(request.url).pathname.split("/");
    if (route === "new") return new Response(`DB${used++}`);
    if (route !== "worker" || !env[name]) return new Response("not found", { status: 404 });
    return worker.fetch(request, { DB: env[name], TOKEN: env.TOKEN });
  },
};
