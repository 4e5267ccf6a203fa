// Times as sources write them, and as other tools rewrite them. A step's time is permanent once it is recorded, so one
// that is given and cannot be read is refused, and the corrected file can be imported in its place.
import { CustodyError } from '../model/errors.js';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const DAYS = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`(?:[a-z]{3,9},? )?(?<day>\d\d?)[ -](?<month>[a-z]{3,9})\.?,?[ -](?<year>\d{4})`,
  String.raw`(?:[a-z]{3,9},? )?(?<month>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})`,
];
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?(?: ?(?<half>[ap])m)?`;
const ZONE = String.raw`(?:Z|UTC|GMT)?(?:(?<sign>[+-])(?<zoneHours>[01]\d)(?::?(?<zoneMinutes>[0-5]\d))?)?`;
const DATES = DAYS.map((day) => new RegExp(`^${day}(?:(?:T|,? )${CLOCK} ?${ZONE})?$`, 'i'));
const DAY_OR_MONTH_FIRST = /^\d\d?[-/.]\d\d?[-/.]\d{2,4}(?!\d)/;
const SINCE_1970 = /^\d{1,20}(?:\.\d+)?$/;

/** Only text that looks like a date is quoted in a message, since it has not been redacted. */
const QUOTABLE = /^(?=.{1,48}$)(?:[\d :./,+-]|[a-z]{1,9}(?![a-z]))+$/i;

const NANOSECONDS_IN = { s: 1e9, ms: 1e6, us: 1e3, ns: 1 };
type Unit = keyof typeof NANOSECONDS_IN;

/** A count of one unit since 1970 that falls in these years would be far outside them in any other. */
const [RECENT_FROM_MS, RECENT_UNTIL_MS] = [Date.UTC(2020, 0), Date.UTC(2100, 0)];

/**
 * Milliseconds since 1970, to the microsecond, or nothing if no time is given. A date with no zone is in UTC, and a
 * number counts `unit`. Throws `invalid-input` for text that is no time, or could be either of two.
 */
export function readTime(value: unknown, field: string, unit: Unit): number | undefined {
  if (typeof value === 'number')
    return value > 0 ? fromCount(Number.isInteger(value) ? `${BigInt(value)}` : `${value}`, unit) : undefined;
  const text = typeof value === 'string' ? value.trim() : '';
  if (text === '' || /^(?:-\d+|none|null|nan)$/i.test(text)) return undefined;
  if (SINCE_1970.test(text)) return fromCount(text, unit);
  const time = fromDate(text);
  if (time !== undefined) return time || undefined;
  const fault = DAY_OR_MONTH_FIRST.test(text)
    ? 'does not say whether its day or its month comes first'
    : 'is not a time';
  const quoted = QUOTABLE.test(text) && /\d/.test(text) ? ` "${text}"` : '';
  throw new CustodyError('invalid-input', `The ${field}${quoted} ${fault}. Write it like 2026-01-31T09:30:00Z.`);
}

function fromCount(digits: string, stated: Unit): number | undefined {
  const inUnit = (unit: Unit): number =>
    // A double cannot hold nanoseconds since 1970, so those are cut off as text.
    unit === 'ns'
      ? Number(digits.replace(/\d{1,3}(?:\..*)?$/, '')) / 1000
      : Math.round(Number(digits) * (NANOSECONDS_IN[unit] / 1000)) / 1000;
  const isRecent = (time: number): boolean => time >= RECENT_FROM_MS && time < RECENT_UNTIL_MS;
  const time = inUnit(stated);
  if (isRecent(time)) return time;
  return (Object.keys(NANOSECONDS_IN) as Unit[]).map(inUnit).find(isRecent) ?? (time || undefined);
}

function fromDate(text: string): number | undefined {
  let parts: Record<string, string | undefined> | undefined;
  for (const pattern of DATES) parts ??= pattern.exec(text)?.groups;
  if (!parts) return undefined;
  const { year, month = '', day, hour = 0, minute = 0, second = 0, fraction = '', half } = parts;
  const monthIndex =
    Number(month) - 1 >= 0 ? Number(month) - 1 : MONTHS.findIndex((name) => name.startsWith(month.toLowerCase()));
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  const date = new Date(Date.UTC(Number(year), monthIndex, Number(day), hours, Number(minute), Number(second)));
  // `Date.UTC` takes 30 February for a day in March, and 09:60 for ten o'clock.
  const isReal =
    date.getUTCMonth() === monthIndex && date.getUTCHours() === hours && date.getUTCMinutes() === Number(minute);
  if (!isReal) return undefined;
  const offsetMinutes =
    (Number(parts.zoneHours ?? 0) * 60 + Number(parts.zoneMinutes ?? 0)) * (parts.sign === '-' ? -1 : 1);
  const microseconds = (date.getTime() - offsetMinutes * 60_000) * 1000 + Number(fraction.padEnd(6, '0').slice(0, 6));
  return microseconds / 1000;
}
