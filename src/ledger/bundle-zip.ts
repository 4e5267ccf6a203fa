import { createReadStream } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { type Exported, type ExportOptions, exportBundle } from './export.js';
import type { Ledger } from './ledger.js';

/** Exports into a folder that is removed afterwards, and zips it. `open` is called only once the export has verified. */
export async function exportZip(
  ledger: Ledger,
  options: Omit<ExportOptions, 'out'>,
  open: () => WritableStream,
): Promise<Exported> {
  const { ZipWriter } = await import('@zip.js/zip.js');
  const out = await mkdtemp(join(tmpdir(), 'custody-bundle-'));
  try {
    const exported = await exportBundle(ledger, { ...options, out });
    const zip = new ZipWriter(open(), { useWebWorkers: false });
    for (const name of await readdir(out)) {
      const file = createReadStream(join(out, name));
      await zip.add(name, Readable.toWeb(file) as never).finally(() => file.destroy());
    }
    await zip.close();
    return exported;
  } finally {
    await rm(out, { recursive: true, force: true });
  }
}
