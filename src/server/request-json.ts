// What is approved must be what runs. `JSON.parse` keeps the last of two equal keys and rounds long numbers, where the
// parser of the agent or its tool may do neither, so a request is checked for both.

import { CustodyError, messageOf } from '../model/errors.js';
import { isObject, type JsonObject } from '../model/json.js';
import { parseJson } from '../model/json-text.js';
import { limits } from '../model/limits.js';
import { shortened } from '../model/shortened.js';

/** The body's own object is one level above the values that it carries. */
const RULES = { maxDepth: limits.nestingDepth + 1, uniqueKeys: true, longNumber };

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseRequest(body: Uint8Array): JsonObject {
  let value: unknown;
  try {
    value = parseJson(utf8.decode(body) || '{}', RULES);
  } catch (cause) {
    if (cause instanceof CustodyError && !(cause.cause instanceof SyntaxError)) throw cause;
    const place = / at position \d+/.exec(messageOf(cause))?.[0] ?? '';
    throw new CustodyError('invalid-input', `The body is not valid JSON in UTF-8${place}.`, { cause });
  }
  if (isObject(value)) return value;
  throw new CustodyError('invalid-input', 'The body must be a JSON object.');
}

/** Outside `arguments`, where it is only recorded, a number that would be rounded becomes a string of its digits. */
function longNumber(digits: string, field: string | undefined): string | undefined {
  const number = Number(digits);
  // Some languages print every double with 17 digits, so that 0.1 arrives as 0.10000000000000001.
  if (String(number) === digits || (!Number.isInteger(number) && number.toPrecision(17) === digits)) return undefined;
  if (field !== 'arguments') return digits;
  throw new CustodyError(
    'invalid-input',
    `The number ${shortened(digits)} in the arguments would be recorded as ${number}. Send it as a string.`,
  );
}
