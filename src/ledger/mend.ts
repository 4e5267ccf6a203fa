import { CustodyError, DamageError } from '../model/errors.js';
import { storeOf } from './internals-of-store.js';
import type { Ledgers } from './ledgers.js';
import { type Rebuilt, reindex } from './reindex.js';

export interface Mended extends Rebuilt {
  /** The database's tables that were made anew, or whose indexes were. */
  readonly repaired: readonly string[];
}

/**
 * Makes again all that can be derived, from the database's own indexes to the ledger's, and then verifies the ledger,
 * which lifts its stop. It throws if damage remains.
 */
export async function mend(ledgers: Ledgers, tenant: string): Promise<Mended> {
  const store = storeOf(ledgers);
  // SQLite can say which of its trees are damaged, and writing to one could spread the damage.
  let repaired = (await store.inspect()).length > 0 ? await store.repair(tenant) : [];
  let outcome = await rebuild(ledgers, tenant);
  // PostgreSQL cannot say, and its repair holds up every tenant, so there it is the second resort.
  if (outcome instanceof DamageError && store.isRemote) {
    const { damage } = outcome;
    repaired = await store.repair(tenant).catch((error: unknown) => {
      if (!(error instanceof CustodyError && error.code === 'forbidden')) throw error;
      throw new CustodyError('tampered', `${damage}. ${error.message}`, { cause: error });
    });
    outcome = await rebuild(ledgers, tenant);
  }
  if (!(outcome instanceof DamageError)) return { ...outcome, repaired };
  throw new CustodyError(
    'tampered',
    `${outcome.damage}. That cannot be derived again, so restore a backup. ` +
      "If only one run's content is damaged, you can instead give it up with `custody erase --run`, and reindex again.",
  );
}

async function rebuild(ledgers: Ledgers, tenant: string): Promise<Rebuilt | DamageError> {
  const outcome = await ledgers.ledger(tenant, 'write').then(reindex).catch(ifDamage);
  // It runs after a refusal too, so that the damage stops the ledger.
  const verified = await ledgers.verify(tenant, {}).catch(ifDamage);
  if (outcome instanceof DamageError) return outcome;
  if (verified instanceof DamageError) return verified;
  const [problem] = verified.problems;
  if (!problem) return outcome;
  return new DamageError(`The index was rebuilt, but the ledger is still damaged. ${problem.message.slice(0, -1)}`);
}

function ifDamage(error: unknown): DamageError {
  if (error instanceof DamageError) return error;
  throw error;
}
