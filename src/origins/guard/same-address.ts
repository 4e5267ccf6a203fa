// A skeleton ignores punctuation, which is right for suspecting and wrong for trusting:
// `ann.lee@corp.com` and `ann@lee-corp.com` have the same one.
import { unescaped } from '../../model/escapes.js';
import type { ContentMatches } from '../search.js';
import type { Term } from '../terms.js';
import { plainText } from '../values/plain.js';

/** Enough to see an escaped neighbour. */
const MARGIN = 24;
const EDGES = /^[^\p{L}\p{N}]+|[^\p{L}\p{N}]$/gu;
const CONTINUES_BEFORE = /[\p{L}\p{N}][.@_+-]$/u;
const CONTINUES_AFTER = /^[.@_+-][\p{L}\p{N}]/u;
/** An account or telephone number, whose groups may be written in any way. */
const GROUPED_NUMBER = /^(?=(?:\D*\d){6})[a-z\d ()-]+$/;
const DECIMAL = /^[\d,]+(\.\d+)?$/;

/** Whether the content holds this very address, and not one that resembles or contains it. */
export function holdsExactly({ text, matches }: Pick<ContentMatches, 'text' | 'matches'>, term: Term): boolean {
  const wanted = spellingOf(term);
  return (matches.get(term.skeleton) ?? []).some(({ start, end }) => {
    const before = unescaped(text.slice(Math.max(0, start - MARGIN), start)).replace(/\bwww\.$/i, '');
    if (CONTINUES_BEFORE.test(before) || CONTINUES_AFTER.test(unescaped(text.slice(end, end + MARGIN)))) return false;
    const written = text.slice(start, end);
    return [written, plainText(written).text].some((each) => spelling(unescaped(each)) === wanted);
  });
}

/** Equal for two terms exactly if they are the same address. */
export function spellingOf({ text }: Pick<Term, 'text'>): string {
  return spelling(unescaped(text).trim().replace(EDGES, ''));
}

function spelling(address: string): string {
  const text = address.normalize('NFC').toLowerCase().replace(/\s+/g, ' ');
  if (GROUPED_NUMBER.test(text)) return text.replace(/[ ()-]/g, '');
  return DECIMAL.test(text) ? text.replaceAll(',', '') : text;
}
