import type { Command } from 'commander';
import {
  findRestorable,
  type Restorable,
  type Restored,
  requireTenantsAbsent,
  restoreLedger,
} from '../../backup/restore.js';
import { CustodyError } from '../../model/errors.js';
import { type ArchiveOptions, archiveOption, bucketIn, namedTenant, withStore } from '../access/whole-store.js';
import { optionsOf } from '../options.js';
import { answer, complain, entries, safe, withProgress } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('restore')
    .description('bring ledgers back from a backup, the archive or both, into a store that lacks them')
    .argument('[backup]', 'a folder that `custody backup` wrote; CUSTODY_BACKUP_PASSPHRASE opens its keys')
    .addOption(
      archiveOption('the bucket from which to add later entries, without their content, and apply their erasures'),
    );
  command.action(async (backup: string | undefined) => {
    const options = optionsOf<ArchiveOptions>(command);
    const archive = await bucketIn(options);
    if (backup === undefined && !archive) throw new CustodyError('invalid-input', 'Give a backup, --archive or both.');
    const passphrase = process.env.CUSTODY_BACKUP_PASSPHRASE;
    const all = await findRestorable({ backup, passphrase, archive, tenant: namedTenant(command) });
    await withStore(options, { create: true }, async (store) => {
      await requireTenantsAbsent(store, all);
      for (const remains of all) {
        const restoring = restoreLedger(store, remains).catch(withKeyAdvice(remains));
        const restored = await withProgress(() => `Restoring ${safe(remains.tenant)}`, restoring);
        answer(options, restored, inWords(restored));
        for (const caution of cautions(remains, restored)) complain('warning', caution);
      }
    });
  });
}

function withKeyAdvice({ saved, keyFiles }: Restorable): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof CustodyError && error.code === 'missing-keys') || keyFiles) throw error;
    const advice = saved
      ? 'If the backup was made with its keys, set CUSTODY_BACKUP_PASSPHRASE.'
      : 'The archive holds no keys.';
    throw new CustodyError('missing-keys', `${error.message} ${advice}`);
  };
}

function inWords({ tenant, fromBackup, fromArchive, erasedAgain, lost, until }: Restored): string {
  return [
    `${safe(tenant)}: restored and verified, up to ${until}.`,
    fromBackup > 0 && `  ${entries(fromBackup)} came from the backup.`,
    fromArchive > 0 && `  ${entries(fromArchive)} came from the archive, which holds no content.`,
    lost > 0 &&
      `  The content of ${entries(lost)} is lost: arguments, results, prompts and names. The ledger records that.`,
    erasedAgain > 0 && `  The content of ${entries(erasedAgain)} was erased after the backup, and was kept out.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function cautions({ archive }: Restorable, { tenant, until, suspended, problems, isContractLost }: Restored): string[] {
  const unknown = `Whatever "${tenant}" recorded after ${until} is unknown here. Repeat any erasure or revocation since then.`;
  const advice = archive ? '' : ' If it has an archive, leave this copy unused, and restore elsewhere with --archive.';
  return [
    ...problems.map(({ message }) => message),
    unknown + advice,
    ...suspended.map(
      (run) =>
        `Run ${run} was under way, and is suspended. Check what it has done since, and then run \`custody resume ${run}\` or \`custody revoke --run ${run}\`.`,
    ),
    ...(isContractLost
      ? ['The text of the contract in force is lost. The gate admits nothing until `custody apply` is run.']
      : []),
  ];
}
