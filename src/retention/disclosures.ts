import { findPerson } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Actor, Body } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { findRun } from '../steps/find.js';

export interface Disclosure extends Body<'disclosure'> {
  readonly actor?: Actor;
  /** The operating system's account, where no token was needed. */
  readonly account?: string;
}

const VIEWS_GATHERED_MS = 3_600_000;

/**
 * Every export is recorded. A view is recorded once in each hour of the clock, however often it is repeated, and a
 * repeat takes no lock and loads no writer.
 */
export async function recordDisclosure(ledger: Ledger, { actor, account, ...body }: Disclosure): Promise<void> {
  const { form, via, token = '', run = '', person = '' } = body;
  const hour = String(Math.floor(ledger.now / VIEWS_GATHERED_MS));
  const id = form === 'view' ? ledger.digest('disclosure', hour, via, token, account ?? '', run, person) : undefined;
  if (id !== undefined && (await ledger.get(id))) return;
  await ledger.transact(async (transaction) => {
    if (id !== undefined && (await transaction.get(id))) return;
    const basis = token ? 'enforced' : 'reported';
    transaction.append({ kind: 'disclosure', id, basis, actor, body, payloads: { account } });
  });
}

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
