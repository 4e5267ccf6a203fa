import { joined, TooLong } from '../../model/lines.js';
import type { Chunks, Fields } from '../bundle.js';

/** A key, a checkpoint with a hundred signatures, a manifest or a proof is far below this. */
export const SMALL_BYTES = 64 * 1024;

export async function smallText(name: string, chunks: Chunks): Promise<string> {
  const pieces: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    pieces.push(chunk);
    length += chunk.length;
    if (length > SMALL_BYTES) throw new TooLong(`${name} is over ${SMALL_BYTES} bytes, far too long for what it is.`);
  }
  return new TextDecoder().decode(joined(pieces));
}

const strictUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Undefined unless the line is one JSON object in UTF-8. */
export function objectIn(line: Uint8Array | string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(typeof line === 'string' ? line : strictUtf8.decode(line));
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Apart from `model/json`, which needs Node, so that the verifier runs in a browser. */
export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
