import type { z } from 'zod';
import type { Id } from '../model/ids.js';
import type { Operation } from '../operations/operation.js';
import { Recent } from '../watch/recent.js';

/** Sends an operation as one agent in one run. */
export type SendOperation = <Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  input: z.input<Input>,
) => Promise<z.output<Output>>;

const READS_CITED = 5000;

/** What an agent's state, memory and objectives need of its scope. */
export interface AgentChannel {
  readonly send: SendOperation;
  readonly causes: CauseTracker;
  readonly warn: (message: string) => void;
}

/** What one agent has just read and done, from which the library fills in `causes`. */
export class CauseTracker {
  /** Its latest decision or admitted action, which its next writes cite as a cause. */
  latest: Id | undefined;
  /** What it has read since its last decision. Only the latest read of each thing is kept. */
  #reads: Recent<string, Id> | undefined;

  constructor(decision: Id | undefined) {
    this.latest = decision;
  }

  read(what: string, entry: Id): void {
    this.#reads ??= new Recent(READS_CITED);
    this.#reads.set(what, entry);
  }

  /** Records a decision with those reads among its causes. If it is refused, the next decision cites them. */
  async deciding(given: readonly Id[] | undefined, record: (causes?: readonly Id[]) => Promise<Id>): Promise<Id> {
    const reads = [...(this.#reads ?? [])];
    const id = await record(
      reads.length > 0 ? [...new Set([...(given ?? []), ...reads.map(([, read]) => read)])] : given,
    );
    for (const [what, read] of reads) if (this.#reads?.get(what) === read) this.#reads.delete(what);
    this.latest = id;
    return id;
  }
}
