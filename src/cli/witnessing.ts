import type { Ledger } from '../ledger/ledger.js';
import { useWitnesses } from '../watch/ledger-findings.js';
import { addressesOf } from '../witness/address.js';
import { closingAfter, type GlobalOptions, withLedger } from './options.js';
import { complain } from './output.js';
import { readWitnesses, type WitnessOptions } from './witness-files.js';

/** Like `withLedger`, with the witnesses that were given. The exit status is 1 if one refused, and 2 if one was silent. */
export async function withWitnessedLedger<T>(
  options: GlobalOptions & WitnessOptions,
  work: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  const addresses = addressesOf(await readWitnesses(options));
  return withLedger(options, 'write', async (ledger) => {
    const panel = useWitnesses(ledger, addresses, (message) => complain('warning', message));
    if (!panel) return work(ledger);
    const result = await closingAfter(panel, () => work(ledger));
    const failures = [...panel.failures.values()];
    if (failures.length > 0) process.exitCode = failures.some(({ refused }) => refused) ? 1 : 2;
    return result;
  });
}
