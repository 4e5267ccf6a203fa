// What is approved must be what runs. `JSON.parse` keeps the last of two equal keys and rounds long numbers, where the
// parser of the agent or its tool may do neither, so a request is first checked for both.
import { closingQuote, isBeforeColon, parseJsonDocument, TOO_DEEP } from '../ingest/otlp/json-text.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { isObject, type JsonObject } from '../model/json.js';
import { limits } from '../model/limits.js';

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const SHOWN_CHARS = 60;

export function parseRequest(body: Uint8Array): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(unambiguous(new TextDecoder('utf-8', { fatal: true }).decode(body)) || '{}');
  } catch (cause) {
    if (cause instanceof CustodyError) throw cause;
    // The parser's own message would quote text that has not been redacted.
    const place = / at position \d+/.exec(messageOf(cause))?.[0] ?? '';
    throw new CustodyError('invalid-input', `The body is not valid JSON in UTF-8${place}.`, { cause });
  }
  if (isObject(value)) return value;
  throw new CustodyError('invalid-input', 'The body must be a JSON object.');
}

/** Outside `arguments`, where it is only recorded, a number that would be rounded becomes a string of its digits. */
function unambiguous(text: string): string {
  const open: (Set<string> | undefined)[] = [];
  let field: string | undefined;
  let quoted = '';
  let copied = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at] as string;
    if (char === '"') {
      const end = closingQuote(text, at);
      if (end === -1) break;
      const keys = open.at(-1);
      if (keys && isBeforeColon(text, end + 1)) {
        const key = addKey(keys, text.slice(at, end + 1));
        if (open.length === 1) field = key;
      }
      at = end;
    } else if (char === '{' || char === '[') {
      if (open.length > limits.nestingDepth) throw new CustodyError('limit-exceeded', TOO_DEEP);
      open.push(char === '{' ? new Set() : undefined);
    } else if (char === '}' || char === ']') {
      open.pop();
    } else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      const literal = NUMBER.exec(text)?.[0];
      if (literal === undefined) break;
      if (!isHeldExactly(literal) && !isBeforeColon(text, at + literal.length)) {
        if (field === 'arguments') throw wouldBeRounded(literal);
        quoted += `${text.slice(copied, at)}"${literal}"`;
        copied = at + literal.length;
      }
      at += literal.length - 1;
    }
  }
  return quoted + text.slice(copied);
}

function addKey(keys: Set<string>, literal: string): string {
  const key: string = literal.includes('\\') ? JSON.parse(literal) : literal.slice(1, -1);
  if (keys.has(key)) {
    throw new CustodyError(
      'invalid-input',
      `The key ${shown(literal)} appears twice in one object, and parsers differ on which counts. Send it once.`,
    );
  }
  keys.add(key);
  return key;
}

/** Some languages print every double with 17 digits, so that 0.1 arrives as 0.10000000000000001. */
function isHeldExactly(literal: string): boolean {
  const number = Number(literal);
  if (String(number) === literal || (!Number.isInteger(number) && number.toPrecision(17) === literal)) return true;
  return typeof parseJsonDocument(literal) === 'number';
}

function wouldBeRounded(literal: string): CustodyError {
  return new CustodyError(
    'invalid-input',
    `The number ${shown(literal)} in the arguments would be recorded as ${Number(literal)}. Send it as a string.`,
  );
}

function shown(literal: string): string {
  return literal.length > SHOWN_CHARS ? `${literal.slice(0, SHOWN_CHARS)}…` : literal;
}
