import type { Json } from '../../model/json.js';
import { withWordsApart } from '../../model/names.js';
import { fieldsOf, lastKeyOf } from '../fields.js';
import { REDACTION, wordsOf } from '../fold.js';
import { datesIn, spellDate } from './dates.js';
import { numbersIn } from './numbers.js';
import { plainText } from './plain.js';
import { CURRENCY, type Unit, unitBetween, unitNamed } from './units.js';

/** A number, date or identifier, and where it is written. */
export interface Value {
  readonly kind: 'number' | 'date' | 'identifier';
  /** Equal for every spelling of one value. */
  readonly key: string;
  /** A date's is its day, and an identifier's is `NaN`. */
  readonly amount: number;
  /** The worth of its last digit. */
  readonly step: number;
  readonly unit?: Unit;
  /** The same characters have a likelier reading, as 1.200 and 03/04/2026 may. */
  readonly isDoubtful?: boolean;
  /** The stems of the words beside it and of its field's name, which say what it is. */
  readonly label: readonly string[];
  /** As its reader saw it, without markup. */
  readonly written: string;
  /** The dotted path and the recorded text of its field, and its place there. */
  readonly path: string;
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

type Found = Pick<Value, 'kind' | 'key' | 'amount' | 'step' | 'isDoubtful' | 'start' | 'end'>;

const IBAN = String.raw`[A-Z]{2}\d\d(?:[ \u00a0][A-Z\d]{4}){2,7}(?:[ \u00a0]\d{1,3}(?![\d.,]\d|\d))?`;
const GROUPS_OF_FOUR = String.raw`\d{4}(?: \d{4}){2,7}(?![\d.,]\d)`;
const TELEPHONE = String.raw`\+\d{1,3}(?: \(?\d{2,8}\)?){2,5}`;
const TOKEN = String.raw`[A-Za-z\d]{1,128}(?:(?:[-_/@+.]|:\/\/|:(?=\d\d))[A-Za-z\d]{1,128}){0,32}`;
const CANDIDATE = new RegExp(`(?<![A-Za-z\\d])(?:${IBAN}|${GROUPS_OF_FOUR}|${TELEPHONE}|${TOKEN})`, 'g');
/** EUR1200, 250mg, 3x120, 30-day, 85/hour and 1200+50 are amounts, though they have no space. */
const AMOUNTS = new RegExp(
  `^(?:(?:${CURRENCY})\\.?|x)?[\\d.]+(?:[x+/][\\d.]+)*(?:(?:${CURRENCY}|[a-zA-Z]?[a-z]{0,2}L?|-[a-z]+)(?:/[a-zA-Z]+)*)$`,
);
const TIME_OF_DAY = /^\d\d?:\d\d/;
const RANGE = /^[\d.]+-[\d.]+$/;
const LABEL = { reach: 60, before: 5, after: 2, stem: 5 };
const FILLERS = new Set(
  `the and for are was has have with that this its from per please comes which der die das und ist les des est
  ${CURRENCY.toLowerCase()}`.split(/[\s|]+/),
);

/** Every number, date and identifier in a content, in the order in which they are written. */
export function valuesIn(content: Json | undefined): Value[] {
  return fieldsOf(content).flatMap(({ path, text, isName, isNumber }) =>
    isName ? [] : valuesInField(path, text, isNumber),
  );
}

function valuesInField(path: string, text: string, isNumber = false): Value[] {
  if (!/[\p{L}\p{N}]/u.test(text)) return [];
  const plain = plainText(text);
  const found = isNumber ? [wholeNumber(text)] : foundIn(plain.text);
  const name = nameOf(path);
  const named = name.map(unitNamed).findLast((unit) => unit !== undefined);
  const sure = found.filter(({ isDoubtful }) => !isDoubtful);
  let next = 0;
  return found.map((value) => {
    const { start, end, kind } = value;
    while ((sure[next]?.end ?? Number.POSITIVE_INFINITY) <= start) next++;
    const following = sure.slice(next, next + 2).find((other) => other.start >= end);
    const before = plain.text.slice(Math.max(sure[next - 1]?.end ?? 0, start - LABEL.reach), start);
    const after = plain.text.slice(end, Math.min(following?.start ?? plain.text.length, end + LABEL.reach));
    const isAlone = sure.length === 1;
    return {
      path,
      text,
      written: plain.text.slice(start, end),
      ...value,
      ...plain.locate(start, end),
      unit: kind === 'number' ? (unitBetween(before, after) ?? (isAlone ? named : undefined)) : undefined,
      label: labelOf(isAlone && text.length < LABEL.reach ? name : [], before, after),
    };
  });
}

/** A JSON number has one reading. */
function wholeNumber(text: string): Found {
  const amount = Number(text);
  const step = 10 ** -(/\.(\d+)$/.exec(text)?.[1]?.length ?? 0);
  return { kind: 'number', key: keyOf('number', amount), amount, step, start: 0, end: text.length };
}

export function isSameValue(a: Pick<Value, 'kind' | 'key'>, b: Pick<Value, 'kind' | 'key'>): boolean {
  return a.key === b.key && (a.kind === 'date') === (b.kind === 'date');
}

export function keyOf(kind: 'number' | 'date', amount: number): string {
  return kind === 'date' ? spellDate(amount) : String(Number(amount.toPrecision(15)));
}

/** Dates first, then identifiers, then numbers, each in what the others left. */
export function foundIn(text: string): Found[] {
  const dates = datesIn(text);
  const undated = blanked(text, dates).replace(new RegExp(REDACTION, 'g'), (marker) => '\n'.repeat(marker.length));
  const tokens = [...undated.matchAll(CANDIDATE)]
    .filter(
      ({ 0: token, index }) => isIdentifier(token) && !isFraction(token, undated.slice(Math.max(0, index - 2), index)),
    )
    .map(({ 0: token, index }) => ({ token, start: index, end: index + token.length }));
  // 10-20 may be a range or a subtraction as well.
  const numbers = numbersIn(
    blanked(
      undated,
      tokens.filter(({ token }) => !RANGE.test(token)),
    ),
  );
  return [
    ...dates.flatMap(({ days, start, end }) =>
      days.map(
        (amount, at): Found => ({
          kind: 'date',
          key: spellDate(amount),
          amount,
          step: 1,
          start,
          end,
          isDoubtful: at > 0,
        }),
      ),
    ),
    ...tokens
      .filter(({ token }) => !TIME_OF_DAY.test(token))
      .map(({ token, start, end }): Found => ({ start, end, ...identifier(token) })),
    ...numbers.map((number): Found => ({ kind: 'number', key: keyOf('number', number.amount), ...number })),
  ].sort((a, b) => a.start - b.start);
}

function identifier(written: string): Pick<Value, 'kind' | 'key' | 'amount' | 'step'> {
  return { kind: 'identifier', key: wordsOf(written).join(''), amount: Number.NaN, step: 0 };
}

function isFraction(token: string, before: string): boolean {
  return /^\d+$/.test(token) && /\d,$/.test(before);
}

function isIdentifier(token: string): boolean {
  if (/@|:\/\//.test(token)) return true;
  // A leading zero would be lost in a number, and so would a sixteenth digit.
  if (/^0\d{3,}$|^\d{16,}$|^\d+\.\d+\.\d{1,2}(?:\.|$)/.test(token)) return true;
  return /\d/.test(token) && !AMOUNTS.test(token);
}

function blanked(text: string, ranges: readonly { start: number; end: number }[]): string {
  const parts = ranges.map(
    ({ start, end }, at) => text.slice(ranges[at - 1]?.end ?? 0, start) + '\n'.repeat(end - start),
  );
  return parts.join('') + text.slice(ranges.at(-1)?.end ?? 0);
}

function nameOf(path: string): string[] {
  return withWordsApart(lastKeyOf(path)).match(/\p{L}+/gu) ?? [];
}

function labelOf(name: readonly string[], before: string, after: string): string[] {
  const telling = (text = ''): string[] =>
    (text.toLowerCase().match(/\p{L}{3,}/gu) ?? []).filter((word) => !FILLERS.has(word));
  const words = [
    ...telling(name.join(' ')),
    ...telling(
      before
        .trimEnd()
        .split(/[\n;]|[.,!?] /)
        .at(-1),
    ).slice(-LABEL.before),
    ...telling(after.split(/[\n;.,!?(]/)[0]).slice(0, LABEL.after),
  ];
  return [...new Set(words.map((word) => word.slice(0, LABEL.stem)))];
}

/**
 * One field, such as a call's argument, as a single value. A text that is not just one number or date is taken as an
 * identifier, be it an account or a name.
 */
export function fieldValue(field: string | number, path = ''): Value {
  const text = String(field);
  const [first, ...others] = valuesInField(path, text, typeof field === 'number');
  const rest = first ? text.slice(0, first.start) + text.slice(first.end) : '';
  const isAll = first?.kind !== 'identifier' && wordsOf(rest).length <= (first?.unit ? 2 : 0);
  if (first && isAll && others.every(({ isDoubtful }) => isDoubtful)) return first;
  return {
    ...identifier(text),
    label: labelOf(nameOf(path), '', ''),
    written: text,
    path,
    text,
    start: 0,
    end: text.length,
  };
}
