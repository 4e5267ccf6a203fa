import type { ReactNode } from 'react';
import { useNow } from '../clock.js';

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const RELATIVE = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export function dateOf(time: string): string {
  return DATE.format(new Date(time));
}

/** In the reader's own zone, with UTC on hover. */
export function Time({ children }: { readonly children: string }): ReactNode {
  return (
    <time dateTime={children} title={children}>
      {dateOf(children)}
    </time>
  );
}

export function Ago({ children }: { readonly children: string }): ReactNode {
  const ms = Date.parse(children) - useNow();
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  return (
    <time dateTime={children} title={children}>
      {unit ? RELATIVE.format(Math.round(ms / unit[1]), unit[0]) : ms > 5000 ? 'in under a minute' : 'just now'}
    </time>
  );
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}
