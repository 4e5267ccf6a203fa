import { stat } from 'node:fs/promises';
import { messageOf } from '../../model/errors.js';
import { bookmarkAt, resumePosition } from '../files/bookmark.js';
import type { Piece } from '../files/documents.js';
import { splitFile } from '../files/split-file.js';
import { splitIfProtobuf } from '../otlp/protobuf-stream.js';
import type { InputLocation, ReadResult } from '../record.js';
import { readDocument } from './containers.js';

/**
 * One result per span of a file, whose format is told from its content.
 * With `seen`, which the caller keeps between passes, only what is new is read, and an unfinished end waits.
 */
export function readTraceFile(file: string, seen?: Map<string, string>): AsyncIterable<ReadResult> {
  return foldRepeats(read(file, seen));
}

async function* read(file: string, seen?: Map<string, string>): AsyncIterable<ReadResult> {
  try {
    const stats = await stat(file);
    if (!seen && stats.isFile() && stats.size === 0) yield { file, problem: 'The file is empty. Export it again.' };
    let position = await resumePosition(file, stats, seen?.get(file));
    if (!position) return;
    for await (const piece of splitFile(file, position, splitIfProtobuf)) {
      if ('resumeAt' in piece) position = piece.resumeAt;
      else if (!(seen && piece.unfinished)) yield* resultsOf(file, piece);
      else for (const result of resultsOf(file, piece)) if ('records' in result) yield result;
    }
    seen?.set(file, await bookmarkAt(file, stats, position));
  } catch (error) {
    yield { file, problem: `The file could not be read: ${messageOf(error)}.` };
  }
}

function resultsOf(file: string, piece: Exclude<Piece, { resumeAt: unknown }>): Iterable<ReadResult> {
  const place = { file, line: piece.line, part: piece.part };
  if ('problem' in piece) return [{ ...place, problem: piece.problem }];
  try {
    return readDocument(piece.document, place);
  } catch (error) {
    return [{ ...place, problem: messageOf(error) }];
  }
}

/** A file of another kind gets one problem, not one a line. */
async function* foldRepeats(results: AsyncIterable<ReadResult>): AsyncIterable<ReadResult> {
  let first: (InputLocation & { problem: string }) | undefined;
  let lastLine: number | undefined;
  function* flush(): Iterable<ReadResult> {
    if (!first) return;
    yield lastLine === first.line
      ? first
      : { ...first, problem: `${first.problem} The same holds up to line ${lastLine}.` };
    first = undefined;
  }
  for await (const result of results) {
    const isOfWholeLine = 'problem' in result && result.line !== undefined && result.part === undefined;
    if (first && !(isOfWholeLine && result.problem === first.problem)) yield* flush();
    if (isOfWholeLine) [first, lastLine] = [first ?? result, result.line];
    else yield result;
  }
  yield* flush();
}
