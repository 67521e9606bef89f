/**
 * A thread's writes wait in a line, so they take effect in the order made. Those that wait together go as one.
 *
 * LangGraph saves a step by a call for each task and one for the checkpoint, and awaits none before it makes the next.
 * So a step is one write, and one sync of the disk.
 */

import type { ErrorDetails } from "../../errors.js";
import type { Entry, Threads } from "./layout.js";
import { DOCUMENT_UNITS, runs, total } from "./runs.js";

interface Save {
  /** Gives the documents, of which the last makes the others reachable. */
  prepare(): Promise<Entry[]>;
  resolve(): void;
  reject(reason: unknown): void;
}

interface Line {
  end: Promise<unknown>;
  /** The last write in the line, while more may join it. */
  gathering?: Save[] | undefined;
}

function weigh({ data: { body } }: Entry): number {
  return DOCUMENT_UNITS + (body.part ?? body.checkpoint ?? body.writes ?? "").length;
}

export class Lines {
  readonly #threads: Threads;
  readonly #lines = new Map<string, Line>();

  constructor(threads: Threads) {
    this.#threads = threads;
  }

  /** Runs `work` after the thread's earlier writes, and before its later ones. */
  alone(thread: string, work: () => Promise<void>, gathering?: Save[]): Promise<void> {
    const done = (this.#lines.get(thread)?.end ?? Promise.resolve()).then(work);
    const leave = (): unknown => this.#lines.get(thread) === line && this.#lines.delete(thread);
    const line: Line = { end: done.then(leave, leave), gathering };
    this.#lines.set(thread, line);
    return done;
  }

  save(thread: string, prepare: Save["prepare"]): Promise<void> {
    return new Promise((resolve, reject) => {
      const gathering = this.#lines.get(thread)?.gathering ?? this.#gather(thread);
      gathering.push({ prepare, resolve, reject });
    });
  }

  #gather(thread: string): Save[] {
    const saves: Save[] = [];
    const work = async (): Promise<void> => {
      // This comes once the promises that are ready have run, and with them the rest of the step.
      await new Promise((resolve) => process.nextTick(resolve));
      const line = this.#lines.get(thread);
      if (line?.gathering === saves) line.gathering = undefined;
      await this.#write(saves);
    };
    void this.alone(thread, work, saves);
    return saves;
  }

  /** Settles each of them, and never fails itself. */
  async #write(saves: Save[]): Promise<void> {
    const ready: { save: Save; entries: Entry[] }[] = [];
    for (const save of saves) await save.prepare().then((entries) => ready.push({ save, entries }), save.reject);
    for (const run of runs(ready, ({ entries }) => total(entries, weigh))) {
      try {
        await this.#put(run.flatMap(({ entries }) => entries));
        for (const { save } of run) save.resolve();
      } catch (error) {
        for (const { save } of run) save.reject(error);
      }
    }
  }

  /** One save may need several messages. Nothing refers to the earlier ones' parts until the last is stored. */
  async #put(entries: Entry[]): Promise<void> {
    const stored: string[] = [];
    try {
      for (const run of runs(entries, weigh)) {
        await this.#threads.putMany(run);
        for (const { id } of run) stored.push(id);
      }
    } catch (error) {
      const mayBeWhole = (error as Partial<ErrorDetails>).code === "STORAGE_OUTCOME_UNKNOWN";
      // If this fails too, the parts go with their thread.
      if (stored.length > 0 && !mayBeWhole) await this.#threads.deleteMany(stored).catch(() => {});
      throw error;
    }
  }
}
