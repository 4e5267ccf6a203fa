import type { JsonObject } from '../../model/json.js';
import type { ImportRecord } from '../record.js';

/** Turns one transcript into records. It is given every line in order, and keeps only what later lines need. */
export interface TranscriptReader {
  /** Throws `invalid-input` for a line that should hold a step and does not. */
  read(line: JsonObject): ImportRecord[];
  /** A line could not be read. It may have been a request, whose steps must not go to the one before. */
  loseLine(): void;
  /** What can be told at the end of the file, which may yet grow. It gives no record twice. */
  flush(): ImportRecord[];
}

/** A transcript that has been silent for this long is not in the middle of a model's answer. */
const IDLE_MS = 15 * 60_000;

export function isIdle(lastWritten: number | undefined): boolean {
  return Date.now() - (lastWritten ?? 0) > IDLE_MS;
}
