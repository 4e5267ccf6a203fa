import { BlobReader } from '@zip.js/zip.js/lib/zip-core-native.js';
import { bundleInZip } from '../src/proof/zipped-bundle.js';
import { type Anchors, type Bundle, type Verification, verifyBundle } from '../src/verify.js';
import type { Chosen } from './dropped-files.js';

/** Streams, so a bundle need not fit in memory. */
export async function verifyChosen({ content }: Chosen, anchors: Anchors): Promise<Verification> {
  await Promise.all([content].flat().map(requireUnchanged));
  return verifyBundle(
    content instanceof File ? await bundleInZip(new BlobReader(content)) : bundleOf(content),
    anchors,
  );
}

/** A browser refuses to read a file that has changed since it was chosen, in words that do not say so. */
async function requireUnchanged(file: File): Promise<void> {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch (cause) {
    throw new Error(`${file.name} has changed or moved since you chose it. Choose it again.`, { cause });
  }
}

function bundleOf(files: readonly File[]): Bundle {
  return (name) => {
    const [file, other] = files.filter((each) => each.name === name);
    if (other) throw new Error(`Two of those files are named ${name}, so they are not one bundle.`);
    return file?.stream();
  };
}
