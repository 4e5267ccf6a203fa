import { join } from 'node:path';
import type { Command } from 'commander';
import { type Ledgers, SQLITE_FILE } from '../../ledger/ledgers.js';
import { moveLedger } from '../../ledger/migrate.js';
import { CustodyError } from '../../model/errors.js';
import { tenantsFor, withStore } from '../access/whole-store.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { answer, entries, print, safe, withProgress } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('migrate')
    .description(
      'move every ledger from the SQLite store in --data to the PostgreSQL at --database, with the same root',
    );
  command.action(async () => {
    const options = optionsOf(command);
    const { data, database, server } = options;
    if (!database)
      throw new CustodyError('invalid-input', 'Give --database, with the URL of the PostgreSQL to move to.');
    await withStore({ data, server }, { create: false }, async (from) => {
      const tenants = await tenantsFor(command, from);
      await withStore(options, { create: true }, async (to) => {
        for (const tenant of tenants) await move(options, from, to, tenant);
      });
      if (!options.json) print(await whatFollows(data, from));
    });
  });
}

async function move(options: GlobalOptions, from: Ledgers, to: Ledgers, tenant: string): Promise<void> {
  const moving = moveLedger(from, to, tenant);
  const moved = await withProgress(() => `Moving ${safe(tenant)}`, moving);
  if (!moved) return void (options.json || print(`${safe(tenant)}: already moved.`));
  const size = entries(moved.size);
  answer(options, moved, `${safe(tenant)}: moved ${size}, and verified them. The root is still ${moved.root}`);
}

async function whatFollows(data: string, from: Ledgers): Promise<string> {
  const moved = await Promise.all((await from.tenantNames()).map((tenant) => from.hasMoved(tenant)));
  const file = safe(join(data, SQLITE_FILE));
  return [
    `From now on, pass --database or set CUSTODY_DATABASE. The keys stay in ${safe(data)}.`,
    `${file} keeps an encrypted copy, which an erasure reaches only while the file stays there.`,
    moved.every(Boolean) ? 'Delete it once PostgreSQL is backed up.' : 'It also holds tenants that have not moved.',
  ].join('\n');
}
