// Reads a bundle from a zip, for the command line and the browser alike.
import { ERR_ENCRYPTED, type FileEntry, type Reader, ZipReader } from '@zip.js/zip.js/lib/zip-core-native.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { type Bundle, FILES } from './bundle.js';

const NAMES: readonly string[] = Object.values(FILES);

/** The bundle's files may lie in a folder of the zip, as they do when someone has zipped the folder again. */
export async function bundleInZip(zip: Reader<unknown>): Promise<Bundle> {
  const reader = new ZipReader(zip, { useWebWorkers: false, checkCrc32: true });
  const files = new Map<string, FileEntry>();
  const folders = new Set<string>();
  for (const entry of await reader.getEntries().catch(unreadable)) {
    const name = entry.filename.split(/[\\/]/).at(-1) ?? '';
    if (entry.directory || !NAMES.includes(name)) continue;
    folders.add(entry.filename.slice(0, -name.length));
    if (files.has(name) || folders.size > 1) {
      throw new CustodyError('invalid-input', 'That zip holds more than one bundle. Unpack it, and verify each.');
    }
    files.set(name, entry);
  }
  return (name) => {
    const entry = files.get(name);
    return entry && unpacked(entry);
  };
}

/** A generator, so that a file which is never read is never unpacked. */
async function* unpacked(entry: FileEntry): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const written = entry.getData(writable);
  // A failure before the first byte would otherwise leave the reader waiting.
  written.catch((error: unknown) => writable.abort(error).catch(() => {}));
  try {
    yield* readable;
    await written;
  } catch (error) {
    unreadable(error);
  }
}

function unreadable(cause: unknown): never {
  const message =
    messageOf(cause) === ERR_ENCRYPTED
      ? 'That zip has a password. Unpack it, and verify the folder.'
      : 'That file is not a whole zip, so nothing was verified. It may have been cut short or damaged on its way. Get a new copy.';
  throw new CustodyError('invalid-input', message, { cause });
}
