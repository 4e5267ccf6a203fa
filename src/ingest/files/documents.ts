import { CustodyError } from '../../model/errors.js';
import { inMebibytes, limits } from '../../model/limits.js';

/** Where a piece of a file begins. */
export interface FilePosition {
  readonly offset: number;
  readonly line: number;
}

export const FILE_START: FilePosition = { offset: 0, line: 1 };

/** What splitting a file yields, whatever its encoding. */
export type Piece =
  | (PieceLocation & ({ readonly document: unknown } | { readonly problem: string }))
  /** Everything before this has been yielded, and reading can start afresh from it. */
  | { readonly resumeAt: FilePosition };

interface PieceLocation {
  readonly line?: number;
  readonly part?: string;
  /** It lies in an unfinished end of the file, so more bytes could put a problem here right. */
  readonly unfinished?: boolean;
}

export const WHAT_IS_READ =
  "Custody reads OTLP traces and logs, Jaeger's JSON, the JSON of OpenTelemetry's Python SDK, Langfuse's JSON exports, " +
  "Claude Code's and Codex's transcripts, and OpenClaw's folders.";

export const TOO_LARGE = `One line or request is larger than the limit of ${inMebibytes(limits.documentBytes)}. Export smaller batches.`;

/** Where the bytes are `unfinished`, half a character at their end is no fault of their encoding. */
export function decodeText(bytes: Uint8Array, unfinished = false): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: unfinished });
  } catch (cause) {
    throw new CustodyError('invalid-input', 'This is not UTF-8 text. Save it as UTF-8.', { cause });
  }
}
