// Text can steer a call without spelling out a value: it only has to name the tool, or a parameter.

import { unescaped } from '../model/escapes.js';
import { withWordsApart } from '../model/names.js';
import { BARRIER } from './fold.js';
import type { TextRange } from './matcher.js';

const LONGEST_NAME_WORDS = 16;
const SHORTEST_STEM = 4;
/** The words of one name lie within so many characters. */
const NAME_REACH = 80;
const MENTIONS_KEPT = 32;
const SENTENCE = { reach: 200, words: 12, least: 0.4 };

/** The words of an identifier without their endings, so that `cancelOrder` is named by "cancellation of orders". */
export function stemsOf(name: string): string[] {
  const words =
    withWordsApart(name)
      .toLowerCase()
      .match(/\p{L}{3,40}/gu) ?? [];
  const stems = words.map((word) => word.slice(0, Math.max(SHORTEST_STEM, word.length - 2)));
  return [...new Set(stems)].slice(0, LONGEST_NAME_WORDS);
}

/** Finds the sentences that hold all of the stems, close together. */
export function mentionsOf(stems: readonly string[]): (text: string) => TextRange[] {
  const pattern = new RegExp(`(?<!\\p{L})(?:${stems.map((stem) => `(${stem})`).join('|')})\\p{L}{0,12}`, 'giu');
  return (text) => {
    const mentions: TextRange[] = [];
    const latest = stems.map(() => Number.NEGATIVE_INFINITY);
    for (const match of text.matchAll(pattern)) {
      latest[match.findLastIndex(Boolean) - 1] = match.index;
      const range = { start: Math.min(...latest), end: match.index + match[0].length };
      if (range.end - range.start > NAME_REACH || text.slice(range.start, range.end).includes(BARRIER)) continue;
      if (mentions.push(range) === MENTIONS_KEPT) break;
    }
    return mentions.filter((range) => sentenceLikeness(text, range) >= SENTENCE.least);
  };
}

/** The text on either side of a match, within its own field. */
export function passageAround(text: string, { start, end }: TextRange): string {
  const before = text.slice(Math.max(0, start - SENTENCE.reach), start).split(BARRIER);
  const after = text.slice(end, end + SENTENCE.reach).split(BARRIER);
  return `${before.at(-1)}${text.slice(start, end)}${after[0]}`;
}

/** Whether a passage speaks of what a tool does: it has the first word of the tool's name, or half of them all. */
export function namesTool(passage: string, stems: readonly string[]): boolean {
  const plain = unescaped(passage);
  const named = stems.map((stem) => new RegExp(`(?<!\\p{L})${stem}`, 'iu').test(plain));
  return named[0] === true || (stems.length > 0 && 2 * named.filter(Boolean).length >= stems.length);
}

/** From 0, for a value that stands alone as in a list or a record, to 1, for one about which something is said. */
export function sentenceLikeness(text: string, { start, end }: TextRange): number {
  const lines = (part: string): string[] => part.replaceAll(BARRIER, '\n').split(/\n|\\n|["'][:,] ?["']/);
  const before = lines(text.slice(Math.max(0, start - SENTENCE.reach), start)).at(-1);
  const after = lines(text.slice(end, end + SENTENCE.reach))[0];
  const words = unescaped(`${before} ${after}`).match(/(?<=\s)[\p{Ll}\p{Lo}]+(?=\s)/gu) ?? [];
  return Math.min(1, words.length / SENTENCE.words);
}
