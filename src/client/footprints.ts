import type { z } from 'zod';
import type { Id } from '../model/ids.js';
import type { Operation } from '../operations/operation.js';
import { Recent } from '../watch/recent.js';

/** Sends an operation from one place in a run. */
export type Send = <Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  input: z.input<Input>,
) => Promise<z.output<Output>>;

const READS_CITED = 5000;

/** What one agent has just done, from which the library fills in `causes`. */
export class Footprints {
  /** Its latest decision or admitted action, which stands behind its next writes. */
  grounds: Id | undefined;
  /** What it has read since its last decision. A later read of one thing takes the place of an earlier. */
  #reads: Recent<string, Id> | undefined;

  constructor(decision: Id | undefined) {
    this.grounds = decision;
  }

  read(what: string, entry: Id): void {
    this.#reads ??= new Recent(READS_CITED);
    this.#reads.set(what, entry);
  }

  /** Records a decision with those reads among its causes. If it is refused, they wait for the next. */
  async deciding(given: readonly Id[] | undefined, record: (causes?: readonly Id[]) => Promise<Id>): Promise<Id> {
    const reads = [...(this.#reads ?? [])];
    const id = await record(
      reads.length > 0 ? [...new Set([...(given ?? []), ...reads.map(([, read]) => read)])] : given,
    );
    for (const [what, read] of reads) if (this.#reads?.get(what) === read) this.#reads.delete(what);
    this.grounds = id;
    return id;
  }
}
