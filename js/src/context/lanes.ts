/**
 * Makes calls wait for the earlier ones that they conflict with, and for no others.
 *
 * A lane is a named queue. A call joins all of its lanes at the moment that it is made, so it can wait only for
 * earlier calls and never in a circle. Neighbours in a lane that can share it form one group, so that the work
 * for a call is the same however many are waiting.
 */

/** Neighbours with the same mode go together, unless that mode is "alone". */
export type Mode = "alone" | "shared" | "reading" | "writing" | "naming" | "leasing";

/** Names a call's lanes. It is run later, or never, so it must read nothing that the caller can still change. */
export type Claims = (join: (lane: string, mode: Mode) => void) => void;

interface Group {
  readonly lane: string;
  readonly mode: Mode;
  newest: Turn;
  unfinished: number;
  /** Its calls, until the group is at the front of its lane. */
  waiting: Turn[] | undefined;
  next: Group | undefined;
}

/** One call, from when it is made until it has its reply. */
export interface Turn {
  readonly claims: Claims;
  readonly groups: Group[];
  /** In how many lanes it is not yet at the front. */
  behind: number;
  wake: (() => void) | undefined;
}

export class Lanes {
  /** The last group of each lane that has any. */
  readonly #last = new Map<string, Group>();
  /** A call that has had the store to itself, as most do. It joins its lanes only if another call comes. */
  #lone: Turn | undefined;

  /** Does `work` in its turn: at once if it can, and then without a promise if `work` needs none. */
  run<T>(claims: Claims, work: () => T | Promise<T>): T | Promise<T> {
    const turn: Turn = { claims, groups: [], behind: 0, wake: undefined };
    if (this.#lone) {
      this.#enter(this.#lone);
      this.#lone = undefined;
    }
    if (this.#last.size === 0) this.#lone = turn;
    else this.#enter(turn);

    if (turn.behind > 0) return this.wait(turn).then(() => this.#during(turn, work));
    this.begin(turn);
    return this.#during(turn, work);
  }

  protected wait(turn: Turn): Promise<void> {
    return new Promise((resolve) => (turn.wake = resolve));
  }

  protected begin(turn: Turn): void {
    turn.wake?.();
  }

  protected end(turn: Turn): void {
    if (this.#lone === turn) this.#lone = undefined;
    for (const group of turn.groups) {
      if (--group.unfinished > 0) continue;
      if (group.next) this.#advance(group.next);
      else this.#last.delete(group.lane);
    }
  }

  #during<T>(turn: Turn, work: () => T | Promise<T>): T | Promise<T> {
    let pending = false;
    try {
      const result = work();
      // Not `instanceof`, since a program or its test runner may have put another class in `Promise`.
      pending = typeof (result as Promise<T> | undefined)?.then === "function";
      if (pending) {
        const end = (): void => this.end(turn);
        (result as Promise<T>).then(end, end);
      }
      return result;
    } finally {
      if (!pending) this.end(turn);
    }
  }

  #enter(turn: Turn): void {
    turn.claims((lane, mode) => {
      let group = this.#last.get(lane);
      // A call that names a key twice must not wait for itself.
      if (group?.newest === turn) return;
      if (group?.mode !== mode || mode === "alone") {
        const ahead = group;
        group = { lane, mode, newest: turn, unfinished: 0, waiting: ahead && [], next: undefined };
        if (ahead) ahead.next = group;
        this.#last.set(lane, group);
      }
      group.newest = turn;
      group.unfinished++;
      turn.groups.push(group);
      if (group.waiting) {
        group.waiting.push(turn);
        turn.behind++;
      }
    });
  }

  #advance(group: Group): void {
    const { waiting = [] } = group;
    group.waiting = undefined;
    for (const turn of waiting) {
      if (--turn.behind === 0) this.begin(turn);
    }
  }
}
