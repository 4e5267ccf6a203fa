import type { Command } from 'commander';
import { localAuthor } from '../../authority/local-author.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import { type Disclosure, recordDisclosure } from '../../retention/disclosures.js';
import { optionsOf } from '../options.js';
import { complain } from '../output.js';
import { withLedger } from './ledger.js';

/** The commands that print content. Those that write it to a file call `recordExport` once they have. */
const VIEWS = [
  'why',
  'runs',
  'actions',
  'findings',
  'approvals',
  'plans',
  'exposure',
  'incident',
  'backtest',
  'blame',
  'replay',
  'drift',
];

/**
 * A server records for itself. Here a failure only warns: whoever runs this can read the store without Custody, and
 * may be looking into a damaged ledger or a read-only copy.
 */
export async function recordView(command: Command): Promise<void> {
  const options = optionsOf<{ csv?: boolean }>(command);
  const via = command.name();
  if (options.server || !VIEWS.includes(via)) return;
  const disclosure = { form: options.csv ? 'export' : 'view', via, account: localAuthor() } as const;
  try {
    await withLedger(options, 'read', (ledger) => recordDisclosure(ledger, disclosure));
  } catch (error) {
    // The command opens the same ledger next, and reports these errors itself.
    if (error instanceof CustodyError && ['not-found', 'invalid-input', 'newer-format'].includes(error.code)) return;
    complain('warning', `This view was not recorded. ${messageOf(error)}`);
  }
}

export function recordExport(ledger: Ledger, about: Pick<Disclosure, 'via' | 'run' | 'person'>): Promise<void> {
  return recordDisclosure(ledger, { ...about, form: 'export', account: localAuthor() });
}
