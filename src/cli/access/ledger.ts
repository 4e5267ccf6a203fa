// For commands that work on the ledger itself, and not through the operations.

import type { Ledger, LedgerOptions } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import { openLedger } from '../../operations/open-ledger.js';
import type { GlobalOptions } from '../options.js';

/** Opens the ledger for the length of `work`, and leaves a checkpoint over whatever it wrote. */
export async function withLedger<T>(
  options: GlobalOptions,
  access: LedgerOptions['access'],
  work: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  refuseServer(options);
  const opened = await openLedger(options, access);
  return closingAfter(opened, () => work(opened.ledger));
}

export function refuseServer({ server }: Pick<GlobalOptions, 'server'>): void {
  if (!server) return;
  throw new CustodyError(
    'invalid-input',
    'This command works on the store itself. Leave out --server, and unset CUSTODY_SERVER.',
  );
}

export async function closingAfter<T>(opened: { close(): Promise<void> }, work: () => Promise<T>): Promise<T> {
  let result: T;
  try {
    result = await work();
  } catch (error) {
    await opened.close().catch(() => {}); // The first error is the cause.
    throw error;
  }
  await opened.close();
  return result;
}
