import { stat } from 'node:fs/promises';
import { messageOf } from '../../model/errors.js';
import type { Reading } from '../record.js';
import { bookmarkAt, resumePosition } from './bookmark.js';
import type { Fault, Piece } from './document.js';
import { readSpans, resourcesOf } from './request.js';
import { splitFile } from './split.js';

/**
 * One reading per span of a file, whose encoding is told from its content.
 * With `seen`, which the caller keeps between passes, only what is new is read, and an unfinished end waits.
 */
export async function* readOtlpFile(file: string, seen?: Map<string, string>): AsyncIterable<Reading> {
  try {
    const stats = await stat(file);
    if (!seen && stats.isFile() && stats.size === 0) yield { file, problem: 'The file is empty. Export it again.' };
    let position = await resumePosition(file, stats, seen?.get(file));
    if (!position) return;
    for await (const piece of foldRepeats(checkRequests(splitFile(file, position)))) {
      if ('resumeAt' in piece) position = piece.resumeAt;
      else if ('resources' in piece) yield* readSpans(piece.resources, { file, line: piece.line, part: piece.part });
      else if (!(seen && piece.unfinished)) yield { file, line: piece.line, part: piece.part, problem: piece.problem };
    }
    seen?.set(file, await bookmarkAt(file, stats, position));
  } catch (error) {
    yield { file, problem: `The file could not be read: ${messageOf(error)}.` };
  }
}

type Checked =
  | Exclude<Piece, { request: unknown }>
  | { readonly resources: readonly unknown[]; readonly line?: number; readonly part?: string };

async function* checkRequests(pieces: AsyncIterable<Piece>): AsyncIterable<Checked> {
  for await (const piece of pieces) yield 'request' in piece ? check(piece) : piece;
}

function check({ request, ...place }: Extract<Piece, { request: unknown }>): Checked {
  try {
    return { ...place, resources: resourcesOf(request) };
  } catch (error) {
    return { ...place, problem: messageOf(error) };
  }
}

/** A file of another kind gets one problem, not one a line. */
async function* foldRepeats(pieces: AsyncIterable<Checked>): AsyncIterable<Checked> {
  let first: Fault | undefined;
  let last: Fault | undefined;
  const folded = (fault: Fault): Fault =>
    last?.line === fault.line
      ? fault
      : { ...fault, problem: `${fault.problem} The same holds up to line ${last?.line}.` };
  for await (const piece of pieces) {
    if (first && 'problem' in piece && piece.line && piece.problem === first.problem && !piece.unfinished) {
      last = piece;
      continue;
    }
    if (first && !('resumeAt' in piece)) {
      yield folded(first);
      first = undefined;
    }
    if ('problem' in piece) first = last = piece;
    else yield piece;
  }
  if (first) yield folded(first);
}
