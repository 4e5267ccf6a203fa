// Finds one value in a text that may be far too long to read whole.
import type { Json } from '../../model/json.js';
import { fieldsOf } from '../fields.js';
import { LONGEST_SKELETON, Matcher, type TextRange } from '../matcher.js';
import { plainText } from './plain.js';
import { foundIn, isSameValue, type Value } from './read.js';

const MARGIN = 48;
const MOST = { places: 4096, ranges: 32 };

/** One figure is looked for in many texts. */
const patterns = new WeakMap<Value, RegExp>();

/** Where a text has each of these numbers and dates, in any locale. Only the places with the right digits are read. */
export function figuresIn(recorded: string, figures: readonly Value[]): TextRange[][] {
  const plain = plainText(recorded);
  return figures.map((figure) => {
    const pattern = patterns.get(figure) ?? digitsOf(figure);
    patterns.set(figure, pattern);
    if (plain.text.search(pattern) < 0) return [];
    const ranges = new Map<number, TextRange>();
    let [places, readUpTo] = [0, 0];
    for (const { index, 0: digits } of plain.text.matchAll(pattern)) {
      if (index + digits.length <= readUpTo) continue;
      if (++places > MOST.places || ranges.size >= MOST.ranges) break;
      const from = Math.max(0, index - MARGIN);
      for (const found of foundIn(plain.text.slice(from, index + digits.length + MARGIN))) {
        const [start, end] = [from + found.start, from + found.end];
        if (start >= index + digits.length || end <= index) continue;
        readUpTo = end;
        if (isSameValue(found, figure)) ranges.set(start, plain.locate(start, end));
      }
    }
    return [...ranges.values()];
  });
}

/** What every spelling holds: a number's significant digits, or a date's day near the end of its year. */
function digitsOf({ kind, key }: Value): RegExp {
  if (kind === 'date') {
    const [year, day] = [key.slice(2, 4), `(?<!\\d)0?${Number(key.slice(8))}(?!\\d)`];
    return new RegExp(`${day}(?=.{1,24}${year})|${day}(?<=${year}.{1,12})`, 'g');
  }
  const digits = key.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '') || '0';
  return new RegExp(`(?<![1-9])${[...digits].join('\\D?')}(?![1-9])`, 'g');
}

/** Whether the digits in this range are part of a figure that is another one, as 1250 is in 12,50. */
export function isOtherFigure(text: string, { start, end }: TextRange, figure: Value): boolean {
  const from = Math.max(0, start - MARGIN);
  const here = foundIn(text.slice(from, end + MARGIN)).filter(
    (found) => from + found.start < end && from + found.end > start,
  );
  return (
    here.length > 0 &&
    here.every((found) => found.kind === 'number' && Math.abs(found.amount) !== Math.abs(figure.amount))
  );
}

/** Where a content holds these identifiers or texts, however they are spaced, punctuated or escaped. */
export function spellingsIn(content: Json | undefined, sought: readonly Value[]): Value[] {
  const byKey = new Map(
    sought.filter(({ key }) => key && key.length <= LONGEST_SKELETON).map((value) => [value.key, value]),
  );
  const matcher = new Matcher(byKey.keys());
  return fieldsOf(byKey.size > 0 ? content : undefined).flatMap(({ path, text }) =>
    [...matcher.find(text)].flatMap(([key, ranges]) =>
      ranges.map(({ start, end }) => ({
        ...(byKey.get(key) as Value),
        label: [],
        path,
        text,
        start,
        end,
        written: text.slice(start, end),
      })),
    ),
  );
}
