import type { Command } from 'commander';
import { Archiver, type Copied } from '../../archive/archiver.js';
import { type Bucket, lockCaution } from '../../archive/bucket.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import { type ArchiveOptions, archiveOption, bucketIn, tenantsFor, withStore } from '../access/whole-store.js';
import { optionsOf } from '../options.js';
import { answer, complain, entries, safe, withProgress } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('archive')
    .description("copy every tenant's new entries, without their content, to an S3 bucket with Object Lock")
    .addOption(archiveOption('the bucket to copy to'));
  command.action(async () => {
    const options = optionsOf<ArchiveOptions>(command);
    const bucket = await bucketIn(options);
    if (!bucket) throw new CustodyError('invalid-input', 'Give --archive https://HOST/BUCKET, or set CUSTODY_ARCHIVE.');
    await withStore(options, { create: false }, async (store) => {
      const caution = lockCaution(await bucket.requireRetention());
      if (caution) complain('warning', caution);
      for (const tenant of await tenantsFor(command, store)) {
        try {
          const ledger = await store.ledger(tenant, 'write');
          const copied = await withProgress(() => `Archiving ${safe(tenant)}`, signAndCopy(ledger, bucket));
          answer(options, { tenant, ...copied }, inWords(tenant, copied));
        } catch (error) {
          if (!(error instanceof CustodyError)) throw error;
          // One ledger's fault must not keep the others out of the archive.
          complain('error', `The tenant "${tenant}" was not archived to its end. ${error.message}`);
          if (process.exitCode !== 1) process.exitCode = error.code === 'tampered' ? 1 : 2;
        }
      }
    });
  });
}

/** A ledger that the archive contradicts is not signed. */
async function signAndCopy(ledger: Ledger, bucket: Bucket): Promise<Copied> {
  const archiver = new Archiver(ledger, bucket);
  await archiver.compare();
  await ledger.checkpoint();
  return archiver.copy();
}

function inWords(tenant: string, { size, copied }: Copied): string {
  const done = copied === 0 ? 'nothing new' : `archived ${entries(copied)}`;
  return `${safe(tenant)}: ${done}. The archive holds ${entries(size)}.`;
}
