/** The members that a Rust host adds to `ctx`. */

import { encode } from "../context/json.js";

export type Member = { path: string[] } & ({ value: unknown } | { function: number });

/** Sends arguments to one of the host's functions, and gives its reply. */
type CallHost = (args: string, hostFunction: number) => Promise<string>;

function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(frozen);
  return Object.freeze(value);
}

function hostFunction(call: CallHost, number: number): (...args: unknown[]) => Promise<unknown> {
  return async (...args) => {
    const reply: { Ok?: unknown; Err?: string } = JSON.parse(await call(encode(args), number));
    if (reply.Err !== undefined) throw new Error(reply.Err);
    return reply.Ok;
  };
}

export function hostMembers(members: Member[], call: CallHost): object {
  const root: Record<string, unknown> = {};
  for (const member of members) {
    let owner = root;
    for (const name of member.path.slice(0, -1)) {
      if (!Object.hasOwn(owner, name)) owner[name] = {};
      owner = owner[name] as typeof root;
    }
    owner[member.path.at(-1)!] = "function" in member ? hostFunction(call, member.function) : member.value;
  }
  return frozen(root);
}
