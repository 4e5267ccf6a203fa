import { isMarker } from '../ledger/redact/scanner.js';
import { unescaped } from '../model/escapes.js';
import { limits } from '../model/limits.js';
import type { Field } from './fields.js';
import { BARRIER, REDACTION, wordsOf } from './fold.js';
import { LONGEST_SKELETON } from './matcher.js';
import type { Value } from './values/read.js';

/**
 * Something to look for: a whole value, an identifier inside it, a few of its words in a row, one word, or a name.
 * An `operand` is a figure from which the value was worked out.
 */
export interface Term {
  readonly kind: 'whole' | 'identifier' | 'phrase' | 'word' | 'name' | 'operand';
  readonly skeleton: string;
  readonly text: string;
  /** Set if it is a number or a date, which has spellings that share no skeleton. */
  readonly figure?: Value;
}

/** One of a call's values or, without a path, the choice of its tool. */
export interface SoughtValue {
  readonly path: string | null;
  readonly terms: readonly Term[];
  /** Not all of it is among the terms. */
  readonly isCut?: boolean;
  /** It was a credential, and only a marker was recorded. */
  readonly isRedacted?: boolean;
}

const SCHEME = /^\s*(?:[a-z][a-z0-9+.-]{0,30}:\/\/|mailto:|tel:)?(?:www\.)?/i;
const DELIMITERS = /[\s"'`<>(){}[\],;|=&?#]+/;
const LIKE_AN_IDENTIFIER = /\p{N}|[\p{L}][@./_:\\-]+[\p{L}]/u;
const IBAN = /^[a-z]{2}\d\d([a-z\d]{11,30})$/i;
/** The usual lengths of the account's number with which an IBAN ends. */
const ACCOUNT_DIGITS = [8, 10];
const SHORTEST_PART = 4;
const PHRASE_WORDS = 3;
/** However many values a call has, each is searched at least this far, until the limit for all is reached. */
const LEAST_SHARE = 256;

/** Short values go first, so that a long text cannot crowd out the address beside it. */
export function soughtIn(fields: readonly Field[]): SoughtValue[] {
  const sought = new Map<Field, SoughtValue>();
  let left: number = limits.originValueChars;
  for (const field of fields.toSorted((a, b) => a.text.length - b.text.length)) {
    const share = Math.min(left, Math.max(LEAST_SHARE, Math.floor(left / (fields.length - sought.size))));
    const text = field.text.slice(0, share);
    const isCut = text.length < field.text.length;
    sought.set(field, { path: field.path, terms: termsOf(text, isCut), isCut, isRedacted: isMarker(text) });
    left -= text.length;
  }
  return fields.map((field) => sought.get(field) as SoughtValue);
}

function withoutScheme(text: string): string {
  return text.replace(SCHEME, '');
}

function termsOf(value: string, isCut: boolean): Term[] {
  const terms = new Map<string, Term>();
  const add = (kind: Term['kind'], text: string, skeleton = wordsOf(text).join('')): void => {
    const isFit = skeleton.length >= (kind === 'whole' ? 1 : SHORTEST_PART) && skeleton.length <= LONGEST_SKELETON;
    if (isFit && !skeleton.includes(BARRIER) && !terms.has(skeleton)) terms.set(skeleton, { kind, skeleton, text });
  };
  if (!isCut) add('whole', withoutScheme(value));
  for (const identifier of identifiersIn(value)) add('identifier', identifier);
  for (const part of domesticParts(value)) add('identifier', part);
  const words = wordsOf(value);
  for (let at = 0; at + PHRASE_WORDS <= words.length; at++) {
    const phrase = words.slice(at, at + PHRASE_WORDS).join('');
    add('phrase', phrase, phrase);
  }
  for (const word of words) add('word', word, word);
  return [...terms.values()];
}

/** At home, an IBAN is written without its first four characters, or as a bank's code and an account's number. */
function domesticParts(value: string): string[] {
  const [, domestic] = IBAN.exec(value.replace(/[\s-]/g, '')) ?? [];
  const numbers = ACCOUNT_DIGITS.map((length) => domestic?.slice(-length) ?? '').filter((end) => /^\d+$/.test(end));
  return domestic ? [domestic, ...numbers] : [];
}

/** Addresses, paths, hosts and numbers, as they stand in a sentence, a command or a URL. */
function identifiersIn(value: string): string[] {
  return unescaped(value)
    .split(REDACTION)
    .flatMap((text) => text.split(DELIMITERS))
    .flatMap((token) => {
      const address = withoutScheme(token).replace(/^[@:-]+|[.:!]$/g, '');
      const [authority = '', ...segments] = address.split('/');
      const host = address === token && segments.length === 0 ? '' : authority.replace(/^.*@|:\d+$/g, '');
      return [address, host, segments.at(-1) ?? ''];
    })
    .filter((part) => LIKE_AN_IDENTIFIER.test(part));
}
