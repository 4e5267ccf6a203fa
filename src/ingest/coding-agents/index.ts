import { stat } from 'node:fs/promises';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { objectIn, timeProblem, unreadCount } from '../fields.js';
import { bookmarkAt, resumePosition } from '../files/bookmark.js';
import type { FilePosition, Piece } from '../files/documents.js';
import { FILE_START } from '../files/documents.js';
import { splitFile } from '../files/split-file.js';
import type { ReadResult } from '../record.js';
import { ClaudeCodeReader, isClaudeCodeLine } from './claude-code/index.js';
import { CodexReader, isCodexLine } from './codex/index.js';
import { isIdle, type TranscriptReader } from './reader.js';

type Seen = Map<string, string>;

export const claudeCodeTranscripts = {
  claims: (document: unknown): boolean => isClaudeCodeLine(objectIn(document)),
  read: (file: string, seen?: Seen) => readTranscript(file, () => new ClaudeCodeReader(file), seen),
};

export const codexTranscripts = {
  claims: (document: unknown): boolean => isCodexLine(objectIn(document)),
  read: (file: string, seen?: Seen) => readTranscript(file, () => new CodexReader(), seen),
};

/** A reader in the middle of its file. */
interface Reading {
  readonly reader: TranscriptReader;
  position: FilePosition;
  /** The documents beyond that position which it has been given, such as a last line with no line feed yet. */
  ahead: number;
}

/** The readers of the files that are being written, for each caller that follows. An idle file's reader is dropped. */
const readingsOf = new WeakMap<Seen, Map<string, Reading>>();

/** With `seen`, which the caller keeps between passes, only what is new is yielded, and an unfinished end waits. */
async function* readTranscript(file: string, open: () => TranscriptReader, seen?: Seen): AsyncIterable<ReadResult> {
  const readings = (seen && readingsOf.get(seen)) ?? new Map<string, Reading>();
  if (seen) readingsOf.set(seen, readings);
  try {
    const stats = await stat(file);
    const from = await resumePosition(file, stats, seen?.get(file));
    let reading = readings.get(file);
    readings.delete(file);
    if (from) {
      // What a line means depends on those before it, so a file whose reader was dropped is read from its start.
      if (!reading || from.offset === 0) reading = { reader: open(), position: FILE_START, ahead: 0 };
      for await (const result of readOn(file, reading, seen !== undefined)) {
        if ((result.line ?? from.line) >= from.line) yield result;
      }
      seen?.set(file, await bookmarkAt(file, stats, reading.position));
    }
    const records = reading?.reader.flush() ?? [];
    if (records.length > 0) yield { file, records };
    if (reading && !isIdle(stats.mtimeMs)) readings.set(file, reading);
  } catch (error) {
    yield { file, problem: `The file could not be read: ${messageOf(error)}.` };
  }
}

async function* readOn(file: string, reading: Reading, follows: boolean): AsyncIterable<ReadResult> {
  let given = reading.ahead;
  for await (const piece of splitFile(file, reading.position, () => undefined)) {
    if ('resumeAt' in piece) Object.assign(reading, { position: piece.resumeAt, ahead: 0 });
    else if ('problem' in piece && piece.unfinished && follows) continue;
    else if (given > 0) given--;
    else {
      reading.ahead++;
      yield* resultsOf(file, piece, reading);
    }
  }
}

function resultsOf(file: string, piece: Exclude<Piece, { resumeAt: unknown }>, reading: Reading): ReadResult[] {
  const place = { file, line: piece.line, part: piece.part };
  const line = objectIn('problem' in piece ? undefined : piece.document);
  const problem = 'problem' in piece ? piece.problem : timeProblem(line.timestamp);
  if (problem !== undefined) {
    reading.reader.loseLine();
    return [{ ...place, problem }];
  }
  try {
    const records = reading.reader.read(line);
    const unrecognised = unreadCount(Object.values(usageIn(line)));
    return records.length > 0 || unrecognised ? [{ ...place, records, unrecognised }] : [];
  } catch (error) {
    if (!(error instanceof CustodyError)) throw error;
    reading.reader.loseLine();
    return [{ ...place, problem: error.message }];
  }
}

/** Where Claude Code, and Codex, count an answer's tokens. */
function usageIn({ message, payload }: JsonObject): JsonObject {
  return objectIn(objectIn(message).usage ?? objectIn(objectIn(payload).info).last_token_usage);
}
