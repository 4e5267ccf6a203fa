// A search of the run, or the user's own code, is too slow to run under the ledger's lock. A transaction that needs
// such a fact is abandoned, which leaves no entry. The fact is found with the lock free, and the transaction runs again.
import type { Ledger } from '../ledger/ledger.js';

export interface SlowFacts {
  /** `key` must name all that the fact depends on, since the ledger may change between two tries. */
  get<Fact>(key: string, find: (ledger: Ledger) => Promise<Fact>): Fact;
}

/** Runs one request's transaction until it has every slow fact that it asks for. */
export async function withSlowFacts<T>(ledger: Ledger, transact: (slow: SlowFacts) => Promise<T>): Promise<T> {
  const found = new Map<string, unknown>();
  const slow: SlowFacts = {
    get<Fact>(key: string, find: (ledger: Ledger) => Promise<Fact>): Fact {
      if (found.has(key)) return found.get(key) as Fact;
      throw new MissingFact(async () => found.set(key, await find(ledger)));
    },
  };
  for (;;) {
    try {
      return await transact(slow);
    } catch (error) {
      if (!(error instanceof MissingFact)) throw error;
      await error.find();
    }
  }
}

class MissingFact extends Error {
  readonly find: () => Promise<unknown>;

  constructor(find: () => Promise<unknown>) {
    super('A fact must first be found outside the lock.');
    this.find = find;
  }
}
