// Every message is parsed and written afresh, so that the wrapped server cannot read in it what the proxy did not:
// a repeated key, or a second message behind a carriage return. A number that a double would round travels through
// the proxy as a marked string, and leaves with its own digits.
import { randomUUID } from 'node:crypto';
import type { Json } from '../../model/json.js';
import { parseJson } from '../../model/json-text.js';
import { inMebibytes, limits } from '../../model/limits.js';
import { Lines, TooLong } from '../../model/lines.js';

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([-+.\\deE]+)"`, 'g');

export const MESSAGE_BYTES = limits.payloadBytes;
export const TOO_LARGE = `A message is larger than ${inMebibytes(MESSAGE_BYTES)}, which is the limit.`;

export function parseWire(text: string): Json {
  return parseJson(text, { longNumber: (digits) => MARK + digits });
}

export function toWire(value: Json): string {
  return JSON.stringify(value).replace(MARKED, '$1');
}

/** The digits of the first number in a parsed value that a double would round. */
export function inexactNumberIn(value: Json): string | undefined {
  const [first] = JSON.stringify(value).matchAll(MARKED);
  return first?.[1];
}

/** For the record, which holds such a number as a string of its digits. */
export function unmarked(value: Json): Json {
  return JSON.parse(JSON.stringify(value).replace(MARKED, '"$1"'));
}

/** The messages of a stdio transport. One that passes the limit is given as `undefined`, at once. */
export async function* linesOf(stream: AsyncIterable<Uint8Array>): AsyncGenerator<string | undefined> {
  const lines = new Lines('The stream', stream, MESSAGE_BYTES);
  const decoder = new TextDecoder();
  try {
    for (;;) {
      const line = await lines.read().catch((error) => (error instanceof TooLong ? error : Promise.reject(error)));
      if (!line) return;
      const text = line instanceof TooLong ? undefined : decoder.decode(line);
      if (text?.trim() !== '') yield text;
    }
  } finally {
    await lines.close();
  }
}
