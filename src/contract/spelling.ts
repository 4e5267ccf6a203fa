// When two values of an argument name the same thing, for business keys and for a budget's `by`.
//
//   same        INV-007, inv 7 and ＩＮＶ７;  "007" and 7;  "1,012.50" and 1012.5;  José and JOSE
//   different   5 and -5;  12.5 and 125;  INV-1-12 and INV-11-2;  किरण and करण
//
// `INV112` could be either of those invoices with its dashes left out, so it matches both.

import type { Json } from '../model/json.js';
import { argumentAt } from './argument-path.js';

/** A value's standard form and, if marks part its digits into groups, its form without them. Or digests of these. */
export type Spelling = readonly string[];

const NUMBER = /^([+-]?)(\d+|\d{1,3}(?:[, ]\d{3})+)?(?:\.(\d+))?$/;
const NUMBER_WITH_DECIMAL_COMMA = /^([+-]?)(\d+|\d{1,3}(?:[. ]\d{3})+),(\d{1,2})$/;
const CURRENCY_SIGN = / ?\p{Sc} ?/u;

/** Undefined unless the argument is a number, or a text with a letter or a digit. */
export function spellingAt(args: Json, path: string): Spelling | undefined {
  const value = argumentAt(args, path);
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const text = typeof value === 'string' ? plain(value) : inDigits.format(value);
  if (!/[\p{L}\p{N}]/u.test(text)) return undefined;
  const bare = text.replace(CURRENCY_SIGN, '');
  const [isNumber, sign, whole = '0', fraction = ''] = NUMBER.exec(bare) ?? NUMBER_WITH_DECIMAL_COMMA.exec(bare) ?? [];
  if (!isNumber || /^\d+( \d+)+$/.test(text)) return ofText(text);
  const decimals = fraction.slice(0, fraction.search(/(?<!0)0*$/));
  const size = withoutLeadingZeros(whole.replace(/\D/g, '')) + (decimals && `.${decimals}`);
  return [sign === '-' && size !== '0' ? `-${size}` : size];
}

export function isSameValue([exact, joined]: Spelling, [otherExact, otherJoined]: Spelling): boolean {
  return exact === otherExact || exact === otherJoined || joined === otherExact;
}

/** What all the spellings that are the same value have in common, and few others do. An index can find them by it. */
export function outlineOf([exact = '']: Spelling): string {
  return exact.replace(/[0/]/g, '');
}

const inDigits = new Intl.NumberFormat('en', { useGrouping: false, maximumSignificantDigits: 21 });

/**
 * It uses capitals, because the lower case of a Greek sigma depends on the next letter. Accents are dropped only from
 * Latin and Greek letters: in other scripts a mark makes another letter.
 */
function plain(text: string): string {
  return text
    .normalize('NFKD')
    .toUpperCase()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/([\p{Script=Latin}\p{Script=Greek}])\p{M}+/gu, '$1')
    .replace(/(?![0-9])\p{Nd}/gu, asciiDigit)
    .replace(/[\p{Pd}−]/gu, '-')
    .trim();
}

/** Unicode lists each script's digits in a run from 0 to 9. */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) as number;
  let zero = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

function ofText(text: string): Spelling {
  const grouped = text.replace(/[^\p{L}\p{M}\p{N}]+/gu, '/').replace(/(?<!\d)\/|\/(?!\d)/g, '');
  const exact = withoutLeadingZeros(grouped);
  return grouped.includes('/') ? [exact, withoutLeadingZeros(grouped.replaceAll('/', ''))] : [exact];
}

function withoutLeadingZeros(text: string): string {
  return text.replace(/(?<!\d)0+(?=\d)/g, '');
}
