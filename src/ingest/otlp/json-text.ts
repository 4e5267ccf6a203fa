import { CustodyError, messageOf } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';

export const TOO_DEEP = `A value is nested more than ${limits.nestingDepth} levels deep, which is the limit.`;

/** OTLP spends up to four levels on each level of an attribute's value, and some more around the attribute. */
export const DOCUMENT_DEPTH = 4 * limits.nestingDepth + 16;

/** Leaves room for the list, message and tool call that a parsed value may be put in. */
const EMBEDDED_DEPTH = limits.nestingDepth - 8;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const BEFORE_COLON = /[ \t\r\n]*:/y;
const LOOKS_LIKE_JSON = /^\s*(?:[[{"]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;

/** Python tools often record their printed lists and dictionaries, and a failed parse costs many times a good one. */
const LOOKS_LIKE_PYTHON = /^[[{]+'/;

export function parseJsonDocument(text: string): Json {
  const exact = quoteInexactNumbers(text, DOCUMENT_DEPTH);
  if (exact === undefined) throw new CustodyError('limit-exceeded', TOO_DEEP);
  try {
    return JSON.parse(exact);
  } catch (cause) {
    // V8 quotes the text around the fault, and that text has not been redacted.
    const reason = messageOf(cause).replace(/, (?:\.\.\.)?".*$/s, '');
    throw new CustodyError('invalid-input', `This is not valid JSON: ${reason}.`, { cause });
  }
}

/** Text that does not parse within the limits stays text, so that no tool result can keep its call off the record. */
export function parseIfJson(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !LOOKS_LIKE_JSON.test(value) || LOOKS_LIKE_PYTHON.test(value)) return value;
  const exact = quoteInexactNumbers(value, EMBEDDED_DEPTH);
  try {
    const parsed: Json = exact === undefined ? value : JSON.parse(exact);
    // Alone, `1.10` or `12e3` is as likely a version or an id as a number.
    return typeof parsed === 'number' && String(parsed) !== value ? value : parsed;
  } catch {
    return value;
  }
}

/** The index of the quote that closes the string opened at `start`, or -1. */
export function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return -1;
}

/** Whether what ends at `end` stands where a key does. Quoting a number there would mend text that is not JSON. */
export function isBeforeColon(text: string, end: number): boolean {
  BEFORE_COLON.lastIndex = end;
  return BEFORE_COLON.test(text);
}

/** Turns each number that `JSON.parse` would round into a string of its digits. Gives nothing past `maxDepth`. */
function quoteInexactNumbers(text: string, maxDepth: number): string | undefined {
  let quoted = '';
  let copied = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at] as string;
    if (char === '"') {
      at = closingQuote(text, at);
      if (at === -1) break;
    } else if (char === '{' || char === '[') {
      if (++depth > maxDepth) return undefined;
    } else if (char === '}' || char === ']') {
      depth--;
    } else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      const literal = NUMBER.exec(text)?.[0];
      if (literal === undefined) break;
      if (!survivesParsing(literal) && !isBeforeColon(text, at + literal.length)) {
        quoted += `${text.slice(copied, at)}"${literal}"`;
        copied = at + literal.length;
      }
      at += literal.length - 1;
    }
  }
  return quoted + text.slice(copied);
}

function survivesParsing(literal: string): boolean {
  const number = Number(literal);
  if (!/[.eE]/.test(literal)) return Number.isSafeInteger(number);
  return Number.isFinite(number) && significantDigits(literal) === significantDigits(String(number));
}

function significantDigits(literal: string): string {
  const digits = literal.replace(/[eE].*|[-.]/g, '');
  return /[1-9](?:\d*[1-9])?/.exec(digits)?.[0] ?? '';
}
