// Dates as people write them. A date's amount is its day, counted from 1970-01-01.

export interface WrittenDate {
  readonly start: number;
  readonly end: number;
  /** The likelier first: 03/04/2026 has two readings. A date without a year has none. */
  readonly days: readonly number[];
}

const DAY_MS = 86_400_000;
const LOCALES = 'en de fr es it pt nl sv da nb fi pl cs ro tr ru id'.split(' ');

const TIME = String.raw`(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?`;
const ORDINAL = String.raw`(?:st|nd|rd|th|er|º|\.)?`;
const MONTH = String.raw`(\p{L}{3,12})\.?`;
const BEGINS = String.raw`(?<![\da-z]|\d[.,/-]|[a-z][-/])`;
const ENDS = String.raw`(?!\d|[.,/-]\d)`;
const pattern = (source: string): RegExp => new RegExp(BEGINS + source + ENDS, 'giu');

const YEAR_FIRST = pattern(String.raw`(\d{4})(?:[-/.]| ?[年년] ?)(\d\d?)(?:[-/.]| ?[月월] ?)(\d\d?)[日일]?${TIME}`);
const YEAR_LAST = pattern(String.raw`(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)`);
const DAY_MONTH = pattern(
  String.raw`(\d\d?)${ORDINAL}[\s-]?(?:of |de )?${MONTH}(?:,?[\s-]?(?:del? )?(\d{4})|-(\d\d))?`,
);
const MONTH_DAY = pattern(String.raw`${MONTH}\s(\d\d?)${ORDINAL}(?:,?\s(\d{4}))?`);

/** Made on first use, since loading the locales takes longer than most questions do. */
let months: Map<string, number> | undefined;

function monthNamed(name = ''): number | undefined {
  months ??= new Map([['sept', 9], ...LOCALES.toReversed().flatMap(monthsIn)]);
  return months.get(name.toLowerCase());
}

function monthsIn(locale: string): [string, number][] {
  return (['long', 'short'] as const).flatMap((month) => {
    // With a day beside it, the month takes the case that it has in a date.
    const format = new Intl.DateTimeFormat(locale, { day: 'numeric', month, timeZone: 'UTC' });
    return Array.from({ length: 12 }, (_, at): [string, number] => {
      const name = format.formatToParts(Date.UTC(2001, at, 15)).find(({ type }) => type === 'month');
      return [(name?.value ?? '').toLowerCase().replace('.', ''), at + 1];
    });
  });
}

export function datesIn(text: string): WrittenDate[] {
  const found: WrittenDate[] = [];
  const add = ({ index, 0: written }: RegExpExecArray, days: number[], hasYear = true): void => {
    if (days.length > 0 || !hasYear)
      found.push({ start: index, end: index + written.length, days: [...new Set(days)] });
  };
  for (const match of text.matchAll(YEAR_FIRST)) add(match, dayOf(match[1], match[2], match[3]));
  for (const match of text.matchAll(YEAR_LAST)) {
    const [written, first, mark, second, year] = match;
    // 20-45-77 is a sort code, and 1.2.10 a version.
    if (year?.length === 2 && (mark === '-' || (mark === '.' && written.length < 8))) continue;
    add(match, [...dayOf(year, second, first), ...(mark === '.' ? [] : dayOf(year, first, second))]);
  }
  const addNamed = (match: RegExpExecArray, day?: string, name = '', year?: string): void => {
    const month = monthNamed(name);
    // Many short names are words too, as in "3 set" or "may 5", so without a year only a capital makes a month.
    if (month && (year || /^\p{Lu}/u.test(name))) add(match, year ? dayOf(year, month, day) : [], year !== undefined);
  };
  for (const match of text.matchAll(DAY_MONTH)) addNamed(match, match[1], match[2], match[3] ?? match[4]);
  for (const match of text.matchAll(MONTH_DAY)) addNamed(match, match[2], match[1], match[3]);

  const apart: WrittenDate[] = [];
  for (const date of found.sort((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (!last || last.end <= date.start) apart.push(date);
    else if (last.days.length === 0) apart[apart.length - 1] = date;
  }
  return apart;
}

function dayOf(year = '', month: string | number = '', day = ''): number[] {
  const date = new Date(Date.UTC(Number(year) + (year.length === 2 ? 2000 : 0), Number(month) - 1, Number(day)));
  const exists = date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day);
  return exists && Math.abs(date.getUTCFullYear() - 2000) <= 200 ? [date.getTime() / DAY_MS] : [];
}

export function spellDate(day: number): string {
  return new Date(Math.round(day) * DAY_MS).toJSON()?.slice(0, 10) ?? 'no date';
}

/** From the 31st, it ends on the last day of a shorter month. */
export function monthsLater(day: number, count: number): number {
  const date = new Date(Math.round(day) * DAY_MS);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth() + Math.round(count)];
  return Math.min(Date.UTC(year, month, date.getUTCDate()), Date.UTC(year, month + 1, 0)) / DAY_MS;
}
