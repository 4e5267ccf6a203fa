import { existsSync } from 'node:fs';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Reader } from '@zip.js/zip.js/lib/zip-core-native.js';
import { bundleIn } from '../../ledger/bundle-folder.js';
import { CustodyError } from '../../model/errors.js';
import { type Bundle, FILES } from '../../proof/bundle.js';
import { bundleInZip } from '../../proof/zipped-bundle.js';

/** Opens the bundle in a folder or a zip. Nothing is unpacked onto the disk. */
export async function withBundleAt<T>(path: string, use: (bundle: Bundle) => Promise<T>): Promise<T> {
  const found = await stat(path).catch(() => undefined);
  if (found?.isDirectory()) {
    if (!existsSync(join(path, FILES.entries))) await refuseBackup(path);
    return use(bundleIn(path));
  }
  if (!found?.isFile()) {
    throw new CustodyError('not-found', `${path} is not a folder or a zip. Give the one that holds entries.jsonl.`);
  }
  const file = await open(path);
  try {
    return await use(await bundleInZip(new OpenFile(file, found.size)));
  } finally {
    await file.close();
  }
}

async function refuseBackup(path: string): Promise<void> {
  const { LEDGERS, MANIFEST } = await import('../../backup/manifest.js');
  if (!existsSync(join(path, MANIFEST))) return;
  const message = `${path} is a backup, which holds a bundle for each tenant. Give ${join(path, LEDGERS, 'TENANT')}.`;
  throw new CustodyError('invalid-input', message);
}

class OpenFile extends Reader<FileHandle> {
  readonly #file: FileHandle;

  constructor(file: FileHandle, size: number) {
    super(file);
    this.#file = file;
    this.size = size;
  }

  /** A damaged zip may ask for more than it holds. */
  override async readUint8Array(position: number, length: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(Math.max(0, Math.min(length, this.size - position)));
    const { bytesRead } = await this.#file.read(bytes, 0, bytes.length, position);
    return bytes.subarray(0, bytesRead);
  }
}
