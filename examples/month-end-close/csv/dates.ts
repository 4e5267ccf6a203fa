import { type Cell, FileError, type Format, quoted } from './format.js';

type Order = NonNullable<Format['dates']>;

const ORDERS: readonly Order[] = ['dmy', 'mdy', 'ymd'];
const DAY_MS = 86_400_000;
/** Day 0 of a spreadsheet, which shows a date as a count of days once its format is lost. */
const SERIAL_EPOCH = Date.UTC(1899, 11, 30);
/** A reading that spreads one file's dates over longer than this has taken days for years. */
const LONGEST_SPAN_DAYS = 731;

const TIME = /(?:T|,? )\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)?$/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;

const MONTHS = ['en', 'de', 'fr', 'es', 'nl'].flatMap((language) =>
  Array.from({ length: 12 }, (_, month) => ({
    name: new Date(2000, month).toLocaleString(language, { month: 'long' }).toLowerCase(),
    number: month + 1,
  })),
);

export function isDate(text: string): boolean {
  return ORDERS.some((order) => dateIn(text, order));
}

/** All the dates of one file, as YYYY-MM-DD, since one that shows its order settles it for the rest. */
export function readDates(cells: readonly Cell[], given: Format['dates']): string[] {
  const readings = (given ? [given] : ORDERS).map((order) => ({
    order,
    dates: cells.map(({ text }) => dateIn(text, order)),
  }));
  const whole = readings.filter((reading): reading is { order: Order; dates: string[] } =>
    reading.dates.every(Boolean),
  );
  const compact = whole.filter(({ dates }) => spanInDays(dates) <= LONGEST_SPAN_DAYS);
  const [first, ...rest] = compact.length > 0 ? compact : whole;
  if (!first) {
    const misfits = new Set(readings.slice(0, 2).map(({ dates }) => cells[dates.indexOf(undefined)] as Cell));
    const why = given ? `no date in the order ${given}` : 'dates in different orders';
    throw new FileError(`${[...misfits].map(quoted).join(' and ')}: ${why}`);
  }
  for (const other of rest) {
    const at = other.dates.findIndex((date, row) => date !== first.dates[row]);
    if (at < 0) continue;
    const message = `${quoted(cells[at] as Cell)}, which could be ${first.dates[at]} or ${other.dates[at]}`;
    throw new FileError(message, `dates ${first.order}`, `dates ${other.order}`);
  }
  return first.dates;
}

function spanInDays(dates: readonly string[]): number {
  const sorted = dates.toSorted();
  return (Date.parse(sorted.at(-1) ?? '') - Date.parse(sorted[0] ?? '')) / DAY_MS;
}

/** `order` matters only where the text does not show its own. */
function dateIn(written: string, order: Order): string | undefined {
  const text = written
    .replace(/^'/, '')
    .replace(TIME, '')
    .replace(WEEKDAY, '')
    .replace(/(?<=\d)(?:st|nd|rd|th)\b/i, '');
  if (/^[3-6]\d{4}(\.\d+)?$/.test(text)) return isoOf(SERIAL_EPOCH + Math.floor(Number(text)) * DAY_MS);
  const parts = /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ?? text.match(/\d+|\p{L}+/gu) ?? [];
  if (parts.length !== 3) return undefined;
  const [a, b, c] = parts as [string, string, string];
  if (/^\d{4}$/.test(a)) return dateOf(a, b, c);
  if (/\D/.test(a)) return dateOf(c, a, b);
  if (order === 'ymd' && c.length <= 2) return dateOf(a, b, c);
  if (/\D/.test(b) || order === 'dmy') return dateOf(c, b, a);
  return order === 'mdy' ? dateOf(c, a, b) : undefined;
}

function dateOf(year: string, month: string, day: string): string | undefined {
  if (!/^((19|20)\d\d|\d\d)$/.test(year) || !/^\d\d?$/.test(day)) return undefined;
  const number = monthOf(month);
  const date = new Date(Date.UTC(Number(year.padStart(4, '20')), number - 1, Number(day)));
  return date.getUTCMonth() === number - 1 ? isoOf(date.getTime()) : undefined;
}

function monthOf(text: string): number {
  if (/^\d\d?$/.test(text)) return Number(text);
  const fitting = MONTHS.filter(({ name }) => text.length >= 3 && name.startsWith(text.toLowerCase()));
  const numbers = [...new Set(fitting.map(({ number }) => number))];
  return numbers.length === 1 ? (numbers[0] as number) : Number.NaN;
}

function isoOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
