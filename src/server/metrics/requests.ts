import type { Ledger } from '../../ledger/ledger.js';
import type { operations } from '../../operations/index.js';
import { counter, type Family } from './exposition.js';

const BUCKET_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, Infinity];

/** The routes that ask the gate whether a tool may run. */
const ASKS_THE_GATE: ReadonlySet<string> = new Set<keyof typeof operations>([
  'proposeAction',
  'proposeHostedAction',
  'proposeContinuation',
  'proposeRead',
  'admitAction',
  'takeHookEvent',
]);

/** How this server has answered one tenant's requests since it started. */
class RequestCounts {
  readonly #buckets = BUCKET_SECONDS.map((le) => ({ le, count: 0 }));
  #admissions = 0;
  #seconds = 0;
  overloaded = 0;

  observe(route: string, tookMs: number): void {
    if (!ASKS_THE_GATE.has(route)) return;
    const seconds = tookMs / 1000;
    this.#admissions++;
    this.#seconds += seconds;
    for (const bucket of this.#buckets) if (seconds <= bucket.le) bucket.count++;
  }

  families(): Family[] {
    const buckets = this.#buckets.map(({ le, count }) => ({
      suffix: '_bucket' as const,
      labels: { le: Number.isFinite(le) ? String(le) : '+Inf' },
      value: count,
    }));
    return [
      {
        name: 'admission_duration_seconds',
        type: 'histogram',
        help: 'How long this server took to answer a request to the gate.',
        samples: [...buckets, { suffix: '_sum', value: this.#seconds }, { suffix: '_count', value: this.#admissions }],
      },
      counter('requests_overloaded_total', 'Requests that this server refused for want of room.', this.overloaded),
    ];
  }
}

const counts = new WeakMap<Ledger, RequestCounts>();

export function requestCountsOf(ledger: Ledger): RequestCounts {
  const known = counts.get(ledger) ?? new RequestCounts();
  counts.set(ledger, known);
  return known;
}
