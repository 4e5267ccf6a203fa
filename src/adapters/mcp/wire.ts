// Every message is parsed and written afresh, so that the wrapped server cannot read in it what the proxy did not:
// a repeated key, or a second message behind a carriage return. A number that a double would round travels through
// the proxy as a marked string, and leaves with its own digits.
import { randomUUID } from 'node:crypto';
import { closingQuote, DOCUMENT_DEPTH, parseJsonDocument } from '../../ingest/otlp/json-text.js';
import { CustodyError } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { inMebibytes, limits } from '../../model/limits.js';

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([-+.\\deE]+)"`, 'g');

export const MESSAGE_BYTES = limits.payloadBytes;
export const TOO_LARGE = `A message is larger than ${inMebibytes(MESSAGE_BYTES)}, which is the limit.`;

export function parseWire(text: string): Json {
  const marked = markInexactNumbers(text);
  // Quoting a number could mend text that is not JSON, so the original is parsed in any case.
  const plain: Json = JSON.parse(text);
  return marked === text ? plain : JSON.parse(marked);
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

function markInexactNumbers(text: string): string {
  const tokens = /["[\]{}]|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
  let marked = '';
  let copied = 0;
  let depth = 0;
  for (let found = tokens.exec(text); found; found = tokens.exec(text)) {
    const [token] = found;
    if (token === '"') {
      tokens.lastIndex = closingQuote(text, found.index) + 1 || text.length;
    } else if (token === '[' || token === '{') {
      if (++depth > DOCUMENT_DEPTH) {
        throw new CustodyError('limit-exceeded', `A message is nested more than ${DOCUMENT_DEPTH} levels deep.`);
      }
    } else if (token === ']' || token === '}') {
      depth--;
    } else if (typeof parseJsonDocument(token) === 'string') {
      marked += `${text.slice(copied, found.index)}"${MARK}${token}"`;
      copied = tokens.lastIndex;
    }
  }
  return marked + text.slice(copied);
}
