// For commands that act on every tenant of a store, unless --tenant names one.

import type { Command } from 'commander';
import { Option } from 'commander';
import type { Bucket } from '../../archive/bucket.js';
import { archiveAt } from '../../archive/location.js';
import type { Ledgers, StoreLocation } from '../../ledger/ledgers.js';
import { CustodyError } from '../../model/errors.js';
import { openLedgers } from '../../operations/open-ledger.js';
import { optionsOf } from '../options.js';
import { complain, counted } from '../output.js';
import { closingAfter, refuseServer } from './ledger.js';

export function namedTenant(command: Command): string | undefined {
  return command.getOptionValueSourceWithGlobals('tenant') === 'default' ? undefined : optionsOf(command).tenant;
}

export async function withStore<T>(
  location: StoreLocation & { readonly server?: string },
  { create }: { create: boolean },
  work: (store: Ledgers) => Promise<T>,
): Promise<T> {
  refuseServer(location);
  const store = await openLedgers(location, { create });
  return closingAfter(store, () => work(store));
}

export async function tenantsFor(command: Command, store: Ledgers): Promise<string[]> {
  const [all, named] = [await store.tenantNames(), namedTenant(command)];
  if (all.length === 0) throw new CustodyError('not-found', 'The store has no ledger. Check --data and --database.');
  if (named === undefined) return all;
  if (!all.includes(named)) {
    throw new CustodyError('not-found', `The store has no ledger for the tenant "${named}". Check --tenant.`);
  }
  if (all.length > 1)
    complain('warning', `--tenant leaves out ${counted(all.length - 1, 'other tenant')} of this store.`);
  return [named];
}

export interface ArchiveOptions {
  readonly archive?: string;
}

export function archiveOption(description: string): Option {
  return new Option(
    '--archive <url>',
    `${description}, as https://HOST/BUCKET[/FOLDER]; the credentials are in CUSTODY_ARCHIVE_ACCESS_KEY_ID and CUSTODY_ARCHIVE_SECRET_ACCESS_KEY`,
  ).env('CUSTODY_ARCHIVE');
}

/** The S3 client is loaded only for an archive. */
export async function bucketIn({ archive }: ArchiveOptions): Promise<Bucket | undefined> {
  if (!archive) return undefined;
  const location = archiveAt(archive, process.env);
  return new (await import('../../archive/bucket.js')).Bucket(location);
}
