// `JSON.parse` rounds long numbers, keeps the last of two equal keys, and has no limit on nesting. One pass over the text
// deals with all three before it is called.

import { CustodyError, messageOf } from './errors.js';
import type { Json } from './json.js';
import { limits } from './limits.js';
import { shortened } from './shortened.js';

export const TOO_DEEP = `A value is nested more than ${limits.nestingDepth} levels deep, which is the limit.`;

/** For a document that wraps recorded values. OTLP spends up to four levels on each of theirs, and some more around them. */
export const DOCUMENT_DEPTH = 4 * limits.nestingDepth + 16;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const COLON = /[ \t\r\n]*:/y;

export interface JsonRules {
  readonly maxDepth?: number;
  /** Refuses an object that has a key twice. */
  readonly uniqueKeys?: boolean;
  /**
   * The string that stands for a number which a double may not hold, or nothing to let it be parsed. By default it is
   * the number's digits. With `uniqueKeys`, `field` is the outermost key under which the number lies.
   */
  readonly longNumber?: (digits: string, field: string | undefined) => string | undefined;
}

/** Its errors quote no values, since the text has not been redacted. */
export function parseJson(text: string, rules: JsonRules = {}): Json {
  try {
    return JSON.parse(scan(text, rules));
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    const reason = messageOf(cause).replace(/, (?:\.\.\.)?".*$|^".*" is not valid JSON$/s, '');
    throw new CustodyError('invalid-input', `This is not valid JSON${reason && `: ${reason}`}.`, { cause });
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

/** Applies the rules, and gives the text with its long numbers replaced. Bad syntax is left for `JSON.parse` to report. */
function scan(text: string, { maxDepth = DOCUMENT_DEPTH, uniqueKeys, longNumber = String }: JsonRules): string {
  /** For each bracket that is open: the keys so far, where they are being checked. */
  const open: (Set<string> | undefined)[] = [];
  let field: string | undefined;
  let rewritten = '';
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
      if (open.length === maxDepth) throw new CustodyError('limit-exceeded', TOO_DEEP);
      open.push(uniqueKeys && char === '{' ? new Set() : undefined);
    } else if (char === '}' || char === ']') {
      open.pop();
    } else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      const digits = NUMBER.exec(text)?.[0];
      if (digits === undefined) break;
      // Quoting a number that stands where a key does would mend text that is not JSON.
      if (!survivesParsing(digits) && !isBeforeColon(text, at + digits.length)) {
        const value = longNumber(digits, field);
        rewritten += text.slice(copied, at) + (value === undefined ? digits : JSON.stringify(value));
        copied = at + digits.length;
      }
      at += digits.length - 1;
    }
  }
  return rewritten + text.slice(copied);
}

function isBeforeColon(text: string, end: number): boolean {
  if (text[end] === ':') return true;
  if (text[end] === ',') return false;
  COLON.lastIndex = end;
  return COLON.test(text);
}

function addKey(keys: Set<string>, literal: string): string {
  const key: string = literal.includes('\\') ? JSON.parse(literal) : literal.slice(1, -1);
  if (keys.has(key)) {
    throw new CustodyError(
      'invalid-input',
      `The key ${shortened(literal)} appears twice in one object, and parsers differ on which counts. Send it once.`,
    );
  }
  keys.add(key);
  return key;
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
