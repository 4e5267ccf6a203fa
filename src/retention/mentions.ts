import { CustodyError } from '../model/errors.js';
import { unescaped } from '../model/escapes.js';

/** Whether a recorded value names a data subject, in any of its texts, numbers or keys. */
export type Mentions = (value: unknown) => boolean;

/** Parts the texts of one value, so that no match spans two. */
const BETWEEN = '\0';
const WORD = /[\p{L}\p{N}]+/gu;
/** Scripts in which a name runs straight on into the words around it. */
const UNSPACED =
  '[\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{scx=Hangul}\\p{scx=Thai}\\p{scx=Lao}\\p{scx=Khmer}]';
const IS_UNSPACED = new RegExp(UNSPACED, 'u');
const SPACED = `[[\\p{L}\\p{N}]--${UNSPACED}]`;
const SHORTEST_SUBJECT = 3;
const SHORTEST_DISTINCT_NAME = 6;

export function mentionsOf(subjects: readonly string[]): Mentions {
  if (subjects.length === 0) return () => false;
  const tests = subjects.map(testFor);
  const isIn = (text: string): boolean => tests.some((test) => test(text));
  return (value) => {
    const text = textsIn(value, []).join(BETWEEN);
    const plain = unescaped(text);
    // What looks like an escape may be none, as in `C:\nora`.
    return isIn(folded(text)) || (plain !== text && isIn(folded(plain)));
  };
}

export function isSearchable(subject: string): boolean {
  const letters = wordsOf(subject).join('');
  return letters.length >= (IS_UNSPACED.test(letters) ? 2 : SHORTEST_SUBJECT);
}

/** Whether a person's name can be sought in content unasked. One such as `user` or `will` would be found everywhere. */
export function isDistinct(name: string): boolean {
  const words = wordsOf(name);
  const letters = words.join('');
  return letters.length >= SHORTEST_DISTINCT_NAME && (words.length > 1 || /\d/.test(letters));
}

/** Most texts lack the subject's longest word, which is far quicker to learn than that they lack the pattern. */
function testFor(subject: string): (text: string) => boolean {
  const pattern = new RegExp(patternFor(subject), 'v');
  const [word = ''] = wordsOf(subject)
    .filter((each) => /\D/.test(each))
    .sort((a, b) => b.length - a.length);
  return (text) => text.includes(word) && pattern.test(text);
}

function patternFor(subject: string): string {
  const words = wordsOf(subject);
  const letters = words.join('');
  if (!isSearchable(subject)) {
    throw new CustodyError('invalid-input', `A subject needs at least ${SHORTEST_SUBJECT} letters or digits.`);
  }
  if (/^\d+$/.test(letters)) return `(?<!${SPACED})${[...letters].join('[ \\(\\).\\-]{0,2}')}(?!${SPACED})`;
  const address = /[\w.+\-']+@[\w-]+(\.[\w-]+)+/.exec(folded(subject))?.[0];
  if (address && wordsOf(address).join('') === letters) {
    // Neither mary.ann@example.com nor ann@example.com.au is ann@example.com.
    return `(?<![a-z0-9][._+\\-]?)${address.replaceAll(/[.+]/g, '\\$&')}(?![.\\-]?[a-z0-9])`;
  }
  const [before, after] = [letters.at(0), letters.at(-1)].map((end = '') => (IS_UNSPACED.test(end) ? '[]' : SPACED));
  return `(?<!${before})${words.join(`[^\\p{L}\\p{N}\\0]{0,8}`)}(?!${after})`;
}

function wordsOf(text: string): string[] {
  return folded(text).match(WORD) ?? [];
}

/** Without case, accents or invisible characters. */
function folded(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  const bare = text.normalize('NFKD').replaceAll(/[\p{Mn}\p{Cf}]/gu, '');
  return bare.toLowerCase().replaceAll('ß', 'ss').replaceAll('ς', 'σ');
}

function textsIn(value: unknown, texts: string[]): string[] {
  if (typeof value === 'string' || typeof value === 'number') texts.push(String(value));
  else if (Array.isArray(value)) for (const item of value) textsIn(item, texts);
  else if (typeof value === 'object' && value !== null) for (const pair of Object.entries(value)) textsIn(pair, texts);
  return texts;
}
