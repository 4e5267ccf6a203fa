import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { BundleFolder } from '../ledger/bundle-folder.js';
import { exportBundle } from '../ledger/export.js';
import { failingAs, headOf } from '../ledger/install.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Ledgers } from '../ledger/ledgers.js';
import { checkpointPages } from '../ledger/pages.js';
import { CustodyError } from '../model/errors.js';
import { BACKUP_FORMAT, CHECKPOINTS, KEYS, LEDGERS, MANIFEST, type Manifest, type SavedLedger } from './manifest.js';
import { type KeyFiles, keyFilesOf, requireStrong, sealKeys } from './sealed-keys.js';

export interface BackupOptions {
  readonly out: string;
  readonly tenants: readonly string[];
  /** Without one, the keys are left out. */
  readonly passphrase: string | undefined;
  /** Runs before each ledger is copied, so that what it records is in the backup. */
  readonly announce?: (ledger: Ledger) => Promise<void>;
}

const ATTEMPTS = 3;

/** Writes a backup while others go on writing. Each ledger is read back and verified; a failure leaves nothing. */
export async function backUp(source: Ledgers, options: BackupOptions): Promise<Manifest> {
  const { out, tenants, passphrase } = options;
  if (passphrase !== undefined) requireStrong(passphrase);
  const time = new Date().toISOString();
  const folder = await BundleFolder.create(out);
  try {
    const ledgers: SavedLedger[] = [];
    const keys = new Map<string, KeyFiles>();
    for (const tenant of tenants) {
      const saving = source.ledger(tenant, 'write').then(async (ledger) => {
        await options.announce?.(ledger);
        return save(ledger, folder);
      });
      const { saved, keyFiles } = await failingAs(`No backup was made, because of the tenant "${tenant}".`, saving);
      ledgers.push(saved);
      keys.set(tenant, keyFiles);
    }
    if (passphrase !== undefined) await folder.append(KEYS, [sealKeys(keys, passphrase)]);
    await folder.sync();
    const manifest: Manifest = {
      format: BACKUP_FORMAT,
      time,
      keys: passphrase === undefined ? 'omitted' : 'sealed',
      ledgers,
    };
    await folder.append(MANIFEST, [JSON.stringify(manifest, null, 2)]);
    await folder.sync();
    await folder.close();
    return manifest;
  } catch (error) {
    await rm(join(out, LEDGERS), { recursive: true, force: true });
    await folder.discard();
    throw error;
  }
}

async function save(ledger: Ledger, folder: BundleFolder): Promise<{ saved: SavedLedger; keyFiles: KeyFiles }> {
  const { tenant } = ledger.options;
  const { size, keyFiles } = await exportWithKeys(ledger, join(folder.path, LEDGERS, tenant));
  for await (const page of checkpointPages(ledger, size)) {
    const lines = page.map((checkpoint) => JSON.stringify(checkpoint));
    await folder.append(join(LEDGERS, tenant, CHECKPOINTS), lines);
  }
  const cosignatures = (await ledger.cosignatures()).filter((row) => row.size <= size);
  return { saved: { tenant, ...(await headOf(ledger, size)), cosignatures }, keyFiles };
}

/** An erasure meanwhile takes payloads that the bundle needs, and a rotation the key that goes with it. */
async function exportWithKeys(ledger: Ledger, out: string): Promise<{ size: number; keyFiles: KeyFiles }> {
  for (let attempt = 1; ; attempt++) {
    try {
      const before = await keyFilesOf(ledger);
      const { size } = await exportBundle(ledger, { out, payloads: 'sealed' });
      const keyFiles = await keyFilesOf(ledger);
      if (Object.entries(before).every(([path, text]) => keyFiles[path] === text)) return { size, keyFiles };
      await rm(out, { recursive: true });
      throw new CustodyError('conflict', 'Its key was rotated during the backup. Back up again.');
    } catch (error) {
      if (!(error instanceof CustodyError && error.code === 'conflict') || attempt === ATTEMPTS) throw error;
    }
  }
}
