import { CustodyError } from '../model/errors.js';

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Keeps every deadline within the range of a `Date`. */
const LONGEST_DAYS = 36_500;

/** Milliseconds in a duration such as `90s`, `1.5h` or `7d`. Units are lower case, as `1M` could mean a month. */
export function parseDuration(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(ms|[smhdw])$/.exec(text.trim()) ?? [];
  const refuse = (why: string) => new CustodyError('invalid-input', `${JSON.stringify(text)} is ${why}.`);
  if (unit === undefined) {
    throw refuse('not a duration. Write a number and one unit (ms, s, m, h, d or w), such as 90s, 1h or 7d');
  }
  const ms = Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
  if (ms < 1 || ms > LONGEST_DAYS * UNIT_MS.d) throw refuse(`out of range. Give from 1ms to ${LONGEST_DAYS}d`);
  return ms;
}
