/** A span of the calendar, such as `30d`, `2w`, `6mo` or `7y`. */
export type Period = string;

export const PERIOD_PATTERN = /^([1-9]\d{0,3})(d|w|mo|y)$/;

const DAY_MS = 86_400_000;

/** When a period that starts at `time` ends, in UTC. A month that lacks the day gives its last. */
export function periodAfter(time: number, period: Period): number {
  const [, amount, unit] = PERIOD_PATTERN.exec(period) ?? [];
  if (unit === 'd' || unit === 'w') return time + Number(amount) * (unit === 'w' ? 7 : 1) * DAY_MS;
  const end = new Date(time);
  const day = end.getUTCDate();
  end.setUTCMonth(end.getUTCMonth() + Number(amount) * (unit === 'y' ? 12 : 1));
  if (end.getUTCDate() !== day) end.setUTCDate(0);
  return end.getTime();
}
