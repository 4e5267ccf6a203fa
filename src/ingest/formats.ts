import { stat } from 'node:fs/promises';
import { claudeCodeTranscripts, codexTranscripts } from './coding-agents/index.js';
import { spansIn } from './containers/containers.js';
import { readTraceFile } from './containers/file.js';
import { versionOf } from './files/bookmark.js';
import { FILE_START } from './files/documents.js';
import { splitFile } from './files/split-file.js';
import type { ReadResult } from './record.js';

/** A kind of file that has a reader of its own. Traces need no row: they are whatever no row claims. */
interface Format {
  /** Whether a JSON object from the start of a file shows the file to be of this kind. */
  claims(document: unknown): boolean;
  /** With `seen`, which the caller keeps between passes, it reads only what has changed. */
  read(file: string, seen?: Map<string, string>): AsyncIterable<ReadResult>;
}

const FORMATS: readonly Format[] = [claudeCodeTranscripts, codexTranscripts];

/** A transcript may open with some lines of bookkeeping that tell nothing. */
const OPENING_LINES = 20;

/** Reads a file, whose format is told from its content. */
export async function* readFile(file: string, seen?: Map<string, string>): AsyncIterable<ReadResult> {
  yield* ((await formatOf(file, seen))?.read ?? readTraceFile)(file, seen);
}

async function formatOf(file: string, seen?: Map<string, string>): Promise<Format | undefined> {
  const stats = await stat(file).catch(() => undefined);
  // A pipe can be read only once.
  if (!stats?.isFile()) return undefined;
  const version = versionOf(stats);
  const [seenVersion, seenIndex] = JSON.parse(seen?.get(`format:${file}`) ?? '[]');
  // A file that cannot be read is reported by the reader of traces.
  const index = seenVersion === version ? seenIndex : await claimant(file).catch(() => -1);
  seen?.set(`format:${file}`, JSON.stringify([version, index]));
  return FORMATS[index];
}

async function claimant(file: string): Promise<number> {
  let left = OPENING_LINES;
  for await (const piece of splitFile(file, FILE_START, () => undefined)) {
    if ('resumeAt' in piece) continue;
    if ('document' in piece && spansIn(piece.document)) return -1;
    const index = 'document' in piece ? FORMATS.findIndex(({ claims }) => claims(piece.document)) : -1;
    if (index >= 0 || --left === 0) return index;
  }
  return -1;
}
