import { type Command, InvalidArgumentError } from 'commander';

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DATE_TIME =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/i;

/** A moment as users type it: year first, in UTC unless it names an offset, or a span such as `2h` that ends now. */
export function parseMoment(typed: string, edge: 'start' | 'end'): number {
  const text = typed.trim();
  const [, amount, unit = ''] = /^(\d+) ?([smhdw])$/i.exec(text) ?? [];
  if (amount) return Date.now() - Number(amount) * (UNIT_MS[unit.toLowerCase()] as number);

  const [, year, month = '', day = '', hour, minute = '00', seconds = ':00', zone = 'Z'] = DATE_TIME.exec(text) ?? [];
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const moment = Date.parse(
    `${date}T${(hour ?? '').padStart(2, '0')}:${minute}${seconds}${zone.replace(/^(z|utc)$/i, 'Z')}`,
  );
  // `Date.parse` takes 30 February for a day in March.
  if (!year || Number.isNaN(moment) || new Date(date).getUTCDate() !== Number(day)) {
    throw new InvalidArgumentError(
      'Write a real date with the year first, since 01/02 could be either month: 2027-02-01, 2027-02-01T09:30+01:00, or 2h for two hours ago.',
    );
  }
  // Steps are shown to the millisecond and kept to the microsecond, and a time copied from one must include it.
  return edge === 'end' ? moment + (hour === undefined ? (UNIT_MS.d as number) : 1) - 0.001 : moment;
}

/** Adds --since and --until. `what` says what they narrow, as in "only steps". */
export function withPeriod(command: Command, what: string): Command {
  const examples = 'such as 2027-02-01, 2027-02-01T09:30Z, or 2h for two hours ago';
  return command
    .option('--since <time>', `${what} from this time on, ${examples}`, (text) => parseMoment(text, 'start'))
    .option('--until <time>', `${what} up to this time; a date alone includes that whole day`, (text) =>
      parseMoment(text, 'end'),
    );
}

/** To the second, in UTC. */
export function showTime(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)}Z`;
}

/** As the API takes it. No step is older than 1970. */
export function isoMoment(moment: number | undefined): string | undefined {
  return moment === undefined ? undefined : new Date(Math.max(moment, 0)).toISOString();
}
