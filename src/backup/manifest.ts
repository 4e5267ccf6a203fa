// A backup is a folder, the same for either store:
//
//   backup.json                        written last
//   keys.sealed                        unless they were left out
//   ledgers/TENANT/                    a bundle of the whole ledger, without its payloads
//   ledgers/TENANT/payloads.sealed     the payloads, encrypted as in the store
//   ledgers/TENANT/checkpoints.jsonl   {size, note} for each stored checkpoint, latest first
//
// In format 1, the bundle holds the payloads in clear.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { TENANT_PATTERN } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import { objectIn } from '../proof/verifier/text.js';

export const BACKUP_FORMAT = 2;
export const MANIFEST = 'backup.json';
export const KEYS = 'keys.sealed';
export const LEDGERS = 'ledgers';
export const CHECKPOINTS = 'checkpoints.jsonl';

export const checkpointRow = z.object({ size: z.int().positive(), note: z.string() });

const savedLedger = z.object({
  tenant: z.string().regex(TENANT_PATTERN),
  size: z.int().positive(),
  root: z.string(),
  cosignatures: z.array(checkpointRow.extend({ witness: z.string(), time: z.int() })),
});

const manifest = z.object({
  format: z.literal([1, BACKUP_FORMAT]),
  time: z.iso.datetime(),
  keys: z.enum(['sealed', 'omitted']),
  ledgers: z.array(savedLedger).min(1),
});

export type SavedLedger = z.infer<typeof savedLedger>;
export type Manifest = z.infer<typeof manifest>;

export function readManifest(folder: string): Manifest {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) {
    throw new CustodyError(
      'not-found',
      `${folder} has no ${MANIFEST}. It is not a backup, or the backup did not finish.`,
    );
  }
  const fields = objectIn(readFileSync(path, 'utf8').trim());
  if (typeof fields?.format === 'number' && fields.format > BACKUP_FORMAT) {
    const message = `This backup is of format ${fields.format}, and this Custody reads up to ${BACKUP_FORMAT}. Upgrade Custody.`;
    throw new CustodyError('newer-format', message);
  }
  const { data } = manifest.safeParse(fields);
  if (data) return data;
  throw new CustodyError('invalid-input', `${path} is not as \`custody backup\` writes it.`);
}
