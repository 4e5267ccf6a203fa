import { CustodyError } from '../../model/errors.js';
import { inMebibytes, limits } from '../../model/limits.js';

/** Where a piece of a file begins. */
export interface FilePosition {
  readonly offset: number;
  readonly line: number;
}

/** What splitting a file yields, whatever its encoding. */
export type Piece =
  | { readonly document: unknown; readonly line?: number; readonly part?: string }
  | FileProblem
  /** Everything before this has been yielded, and reading can start afresh from it. */
  | { readonly resumeAt: FilePosition };

interface FileProblem {
  readonly problem: string;
  readonly line?: number;
  readonly part?: string;
  /** More bytes at the end of the file could put it right. */
  readonly unfinished?: boolean;
}

export const TOO_LARGE = `One line or request is larger than the limit of ${inMebibytes(limits.documentBytes)}. Export smaller batches.`;

/** Where the bytes are `unfinished`, half a character at their end is no fault of their encoding. */
export function decodeText(bytes: Uint8Array, unfinished = false): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: unfinished });
  } catch (cause) {
    throw new CustodyError('invalid-input', 'This is not UTF-8 text. Give OTLP as UTF-8 JSON or protobuf.', { cause });
  }
}
