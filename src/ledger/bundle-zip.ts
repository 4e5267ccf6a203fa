import { Readable } from 'node:stream';
import { type ExportOptions, type Written, writeBundle } from './export.js';
import type { Ledger } from './ledger.js';
import { NamelessFiles } from './nameless-files.js';

/** `open` is called only once the export has verified. */
export async function exportZip(ledger: Ledger, options: ExportOptions, open: () => WritableStream): Promise<Written> {
  const { ZipWriter } = await import('@zip.js/zip.js');
  const files = new NamelessFiles();
  try {
    const written = await writeBundle(ledger, files, options);
    const zip = new ZipWriter(open(), { useWebWorkers: false });
    for (const name of files.names) {
      const file = Readable.from(files.read(name) ?? [], { objectMode: false });
      await zip.add(name, Readable.toWeb(file) as never).finally(() => file.destroy());
    }
    await zip.close();
    return written;
  } finally {
    await files.close();
  }
}
