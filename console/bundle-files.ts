import { BlobReader, ZipReader } from '@zip.js/zip.js/lib/zip-core-native.js';
import { type Anchors, type Bundle, type Verification, verifyBundle } from '../src/verify.js';

/** Streams, so a bundle need not fit in memory. */
export async function verifyFiles(files: readonly File[], anchors: Anchors): Promise<Verification> {
  const [first] = files;
  if (first && files.length === 1 && /\.zip$/i.test(first.name)) return verifyBundle(await bundleInZip(first), anchors);
  return verifyBundle((name) => files.find((file) => file.name === name)?.stream(), anchors);
}

/** The bundle's files may lie in a folder of the zip, as they do when someone has zipped the folder again. */
async function bundleInZip(zip: File): Promise<Bundle> {
  const entries = await new ZipReader(new BlobReader(zip), { useWebWorkers: false }).getEntries();
  return (name) => {
    const [entry, other] = entries.filter(({ filename }) => filename.split('/').at(-1) === name);
    if (other) throw new Error(`That zip holds more than one ${name}, so it is not one bundle.`);
    if (!entry || entry.directory) return undefined;
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    entry.getData(writable).catch((error: unknown) => writable.abort(error).catch(() => {}));
    return readable;
  };
}
