import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { open } from 'node:fs/promises';
import type { FilePosition } from './documents.js';
import { FILE_START } from './documents.js';

const SAMPLE_BYTES = 4096;

/** How far a file was read, kept as JSON between passes over a live folder. */
interface Bookmark extends FilePosition {
  readonly version: string;
  /** Tells a file that grew from one that was rotated or written afresh. */
  readonly sample: string;
}

/** Where to read from, or nothing if the file is as it was. */
export async function resumePosition(file: string, stats: Stats, saved?: string): Promise<FilePosition | undefined> {
  if (saved === undefined) return FILE_START;
  const bookmark: Bookmark = JSON.parse(saved);
  if (bookmark.version === versionOf(stats)) return undefined;
  return bookmark.sample === (await sampleBefore(file, bookmark.offset)) ? bookmark : FILE_START;
}

/** `stats` must date from before the reading, so that what was written meanwhile is noticed. */
export async function bookmarkAt(file: string, stats: Stats, { offset, line }: FilePosition): Promise<string> {
  const bookmark: Bookmark = { offset, line, version: versionOf(stats), sample: await sampleBefore(file, offset) };
  return JSON.stringify(bookmark);
}

/** Changes whenever the file does. */
export function versionOf(stats: Stats): string {
  return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

async function sampleBefore(file: string, offset: number): Promise<string> {
  if (offset === 0) return '';
  const handle = await open(file);
  try {
    const hash = createHash('sha256');
    const length = Math.min(offset, SAMPLE_BYTES);
    for (const position of [0, offset - length]) {
      hash.update((await handle.read(Buffer.alloc(length), 0, length, position)).buffer);
    }
    return hash.digest('base64url');
  } finally {
    await handle.close();
  }
}
