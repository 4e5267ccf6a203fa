import { findPerson } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import { findRun } from '../steps/find.js';
import type { Disclosure } from './disclosures.js';

/** The run and the person that a question names. They are recorded by id, and never as they were typed. */
export async function aboutWhat(ledger: Ledger, asked: unknown): Promise<Pick<Disclosure, 'run' | 'person'>> {
  const { id, proposal = id, run = proposal, person } = asked as Record<string, unknown>;
  return {
    run: typeof run === 'string' ? await findRun(ledger, run).catch(unlessNoRun) : undefined,
    person: typeof person === 'string' ? await findPerson(ledger, person) : undefined,
  };
}

/** The id may be a grant's, or that of a step whose run never arrived. */
function unlessNoRun(error: unknown): undefined {
  if (error instanceof CustodyError && ['not-found', 'ambiguous'].includes(error.code)) return undefined;
  throw error;
}
