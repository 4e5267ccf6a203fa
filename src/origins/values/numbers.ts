// Numbers as people write them: 1,200.50, 1.200,50, 1 200,50, 1'200.50, 1,20,000, 1.2k, 12万 and "twelve hundred".
import { unitBetween } from './units.js';

export interface WrittenNumber {
  readonly start: number;
  readonly end: number;
  readonly amount: number;
  /** The worth of its last digit: 0.01 for 4.50. */
  readonly step: number;
  /** The same characters have a likelier reading. */
  readonly isDoubtful?: boolean;
}

type DecimalMark = '.' | ',';
type Reading = Pick<WrittenNumber, 'amount' | 'step'>;

const DIGITS = /(?:(?<![\p{L}\d.])\.(?=\d))?\d{1,40}(?:[.,]\d{1,40}|['’ \u00a0\u2009\u202f]\d{3}(?!\d)){0,40}/gu;
const GAPS = /['’ \u00a0\u2009\u202f]/g;
const FORMS = {
  '.': /^(?:\d*|[1-9]\d{0,2}(?:([,_])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?$/,
  ',': /^(?:\d+|[1-9]\d{0,2}(?:([._])\d{3})(?:\1\d{3})*)(?:,\d+)?$/,
};
const MINUS = /(?:^|[\s(:=,;|[])-(?:\p{Sc}|[A-Z]{3} ?)?$|\p{Sc} ?-$/u;
const MULTIPLES: readonly [RegExp, number][] = [
  [/^(?:k|K| thousand| Tsd\.?| mil)(?!\p{L})|^千/u, 1e3],
  [/^万/, 1e4],
  [/^ lakhs?\b/i, 1e5],
  [/^(?:M|mn| [Mm]ill?i?[oó]n(?:s|en|es)?| Mio\.?)(?!\p{L})/u, 1e6],
  [/^ crores?\b/i, 1e7],
  [/^[億亿]/, 1e8],
  [/^(?: ?bn| billion| Mrd\.?| milliards?)(?!\p{L})/u, 1e9],
];

export function numbersIn(text: string): WrittenNumber[] {
  const runs = [...text.matchAll(DIGITS)];
  const usual = usualMark(runs.map(([digits]) => digits));
  const numbers = runs.flatMap(({ 0: digits, index }) => readingsOf(digits, index, text, usual));
  return [...numbers.map((number) => inContext(number, text)), ...numberWordsIn(text)].sort(
    (a, b) => a.start - b.start,
  );
}

function parse(digits: string, mark: DecimalMark): Reading | undefined {
  const grouped = digits.replace(GAPS, '_');
  if (!FORMS[mark].test(grouped)) return undefined;
  const [whole = '', fraction = ''] = grouped.split(mark);
  return { amount: Number(`0${whole.replace(/\D/g, '')}.${fraction}0`), step: 10 ** -fraction.length };
}

/** The decimal mark of the text's numbers that can be read in only one way, if they agree. */
function usualMark(runs: readonly string[]): DecimalMark | undefined {
  const only = (mark: DecimalMark, other: DecimalMark): boolean =>
    runs.some((digits) => parse(digits, mark) && !parse(digits, other));
  const [point, comma] = [only('.', ','), only(',', '.')];
  return point === comma ? undefined : point ? '.' : ',';
}

function readingsOf(digits: string, start: number, text: string, usual: DecimalMark | undefined): WrittenNumber[] {
  const place = { start, end: start + digits.length };
  const [point, comma] = [parse(digits, '.'), parse(digits, ',')];
  const apart = (separator: RegExp): WrittenNumber[] =>
    [...digits.matchAll(separator)].flatMap((part) => readingsOf(part[0], start + part.index, text, usual));
  const hasGap = /\d \d/.test(digits);
  const isInList = digits.includes(',') && /[,[]/.test(text[start - 1] ?? '') && usual !== ',';
  const parts = (): WrittenNumber[] => apart(hasGap ? /[^ ]+/g : /[^,]+/g);
  if (!point && !comma) return hasGap || digits.includes(',') ? parts() : [];

  // "3 120" may be a count and a price, and so may the end of the CSV row "pens,3,120".
  if (isInList && !hasGap) return [...parts(), ...(point ? [{ ...place, ...point, isDoubtful: true }] : [])];
  const others = hasGap ? parts().map((part) => ({ ...part, isDoubtful: true })) : [];
  if (!point || !comma || point.amount === comma.amount)
    return [{ ...place, ...((point ?? comma) as Reading) }, ...others];

  // Three digits follow the one mark. Money seldom has three decimals, and otherwise the text's other numbers decide.
  const [thousands, fraction] = digits.includes('.') ? [comma, point] : [point, comma];
  const isMoney =
    unitBetween(text.slice(Math.max(0, start - 8), start), text.slice(place.end, place.end + 12))?.name === 'money';
  const isFraction = usual ? digits.includes(usual) : digits.includes('.') && !isMoney;
  const [likelier, other] = isFraction ? [fraction, thousands] : [thousands, fraction];
  const isSure = !isFraction && (usual !== undefined || (isMoney && digits.includes(',')));
  return [{ ...place, ...likelier }, ...(isSure ? [] : [{ ...place, ...other, isDoubtful: true }])];
}

function inContext(number: WrittenNumber, text: string): WrittenNumber {
  const before = text.slice(Math.max(0, number.start - 6), number.start);
  const after = text.slice(number.end, number.end + 12);
  const [suffix, factor = 1] = MULTIPLES.find(([suffix]) => suffix.test(after)) ?? [];
  // After a currency's sign, "m" is no metre.
  const isMillions = /\p{Sc}$/u.test(before) && /^m(?!\p{L})/u.test(after);
  const scale = isMillions ? 1e6 : factor;
  const sign = MINUS.test(number.start > 6 ? `x${before}` : before) ? -1 : 1;
  if (scale === 1 && sign === 1) return number;
  return {
    ...number,
    start: number.start - (sign < 0 && before.endsWith('-') ? 1 : 0),
    end: number.end + (isMillions ? 1 : (suffix?.exec(after)?.[0].length ?? 0)),
    amount: Number((sign * number.amount * scale).toPrecision(15)),
    step: number.step * scale,
  };
}

const ONES = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const WORDS = new Map([
  ...ONES.map((word, at) => [word, at] as const),
  ...TENS.map((word, at) => [word, 20 + 10 * at] as const),
  ...Object.entries({ hundred: 100, thousand: 1e3, million: 1e6 }),
]);
const WORD = `(?:${[...WORDS.keys()].join('|')})\\b`;
const IN_WORDS = new RegExp(
  `(?<!\\d )\\b${WORD}(?:(?:[ -]|(?<=hundred|thousand|million)(?:,| and) )${WORD}){0,16}`,
  'gi',
);

function numberWordsIn(text: string): WrittenNumber[] {
  return [...text.matchAll(IN_WORDS)].map(({ 0: written, index }) => {
    let [total, group] = [0, 0];
    for (const word of written.toLowerCase().split(/\W+/)) {
      const worth = WORDS.get(word) ?? 0;
      if (worth < 100) group += worth;
      else if (worth === 100) group = (group || 1) * 100;
      else [total, group] = [total + (group || 1) * worth, 0];
    }
    // "One" is more often a pronoun.
    return {
      start: index,
      end: index + written.length,
      amount: total + group,
      step: 1,
      isDoubtful: total + group <= 1,
    };
  });
}
