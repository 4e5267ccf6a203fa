import type { Command } from 'commander';
import { backUp } from '../../backup/back-up.js';
import type { Manifest } from '../../backup/manifest.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import { recordExport } from '../access/disclosing.js';
import { tenantsFor, withStore } from '../access/whole-store.js';
import { optionsOf } from '../options.js';
import { answer, entries, safe, withProgress } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('backup')
    .description('copy every ledger, with its content, and its keys encrypted with CUSTODY_BACKUP_PASSPHRASE')
    .requiredOption('--out <dir>', 'a new or empty folder for the backup')
    .option('--no-keys', 'leave the keys out, if you keep them some other way');
  command.action(async () => {
    const options = optionsOf<{ out: string; keys: boolean }>(command);
    const { out, data } = options;
    const passphrase = options.keys ? passphraseForKeys() : undefined;
    const manifest = await withStore(options, { create: false }, async (store) => {
      const tenants = await tenantsFor(command, store);
      return withProgress(() => `Backing up to ${safe(out)}`, backUp(store, { out, tenants, passphrase, announce }));
    });
    const ledgers = manifest.ledgers.map(({ tenant, size, root }) => ({ tenant, size, root }));
    answer(options, { out, time: manifest.time, keys: manifest.keys, ledgers }, inWords(out, data, manifest));
  });
}

const announce = (ledger: Ledger): Promise<void> => recordExport(ledger, { via: 'backup' });

function passphraseForKeys(): string {
  const passphrase = process.env.CUSTODY_BACKUP_PASSPHRASE;
  if (passphrase) return passphrase;
  throw new CustodyError(
    'invalid-input',
    'A ledger cannot be restored without its keys, and whoever has them can sign for it. ' +
      'Set CUSTODY_BACKUP_PASSPHRASE to include them encrypted, or pass --no-keys if you keep them some other way.',
  );
}

function inWords(out: string, data: string, { ledgers, keys }: Manifest): string {
  return [
    `Backed up to ${safe(out)}, and verified:`,
    ...ledgers.map(({ tenant, size }) => `  ${safe(tenant)}: ${entries(size)}`),
    keys === 'sealed'
      ? 'The keys are encrypted, and a restore needs the passphrase.'
      : `The keys were left out, and a restore needs them. They are in ${safe(data)}.`,
    'The content is encrypted with those keys. A later erasure does not reach it.',
  ].join('\n');
}
