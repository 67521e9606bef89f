// For hosts: `ctx` has their `provider` too.

import { INVALID, equal, rejects } from "./assert.mjs";

export default {
  async "any text is set, read and deleted"({ provider }) {
    for (const value of ["", "not JSON", '{ "a": 1.50 }', "\u0000\n😀"]) {
      equal([await provider.set("a", value), await provider.get("a")], [undefined, value]);
    }
    equal([await provider.delete("a"), await provider.delete("a"), await provider.get("a")], [undefined, undefined, null]);
    for (const value of [undefined, 1, {}, new Date(0)]) await rejects(provider.set("a", value), INVALID);
  },

  async "list takes its prefix literally, and pages in key order"({ provider }) {
    for (const key of ["m:a_b:2", "m:aXb:1", "M:A_B:3", "m:a_b:1"]) await provider.set(key, "");
    equal(await provider.list("m:a_b:"), ["m:a_b:1", "m:a_b:2"]);
    equal(await provider.list(undefined, { after: "M:A_B:3", limit: 1 }), ["m:aXb:1"]);
  },

  async "clear removes the host's keys and no plugin's"({ provider, kv }) {
    await Promise.all([provider.set("a", "host"), kv.set("a", "plugin")]);
    await provider.clear();
    equal([await provider.list(), await kv.get("a")], [[], "plugin"]);
  },

  async "a namespace stores JSON under its prefix, and revives the dates that it is told of"({ provider }, library) {
    const sessions = library.namespace(provider, "sessions", { dates: ["at", "turns.at", "absent.at"] });
    const at = new Date(1500);
    await sessions.set("s1", { at, other: at, turns: [{ at }, { at: null }] });
    const read = await sessions.get("s1");
    equal([read.at.getTime(), read.other, read.turns[0].at.getTime(), read.turns[1]], [1500, at.toJSON(), 1500, { at: null }]);
    await provider.set("sessions-old:s2", "{}");
    equal([await sessions.list(), await provider.list("sessions:")], [["s1"], ["sessions:s1"]]);
    await sessions.delete("s1");
    equal(await sessions.get("s1"), null);
  },

  async "a namespace names a value that is not JSON, and does not quote it"({ provider }, library) {
    await provider.set("n:a", "private");
    await rejects(library.namespace(provider, "n").get("a"), { ...INVALID, message: /^(?!.*private).*"n:a"/ });
  },
};
