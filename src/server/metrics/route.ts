import { authenticate } from '../../authority/tokens.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import { watchOver } from '../../watch/watch.js';
import { respond } from '../responses.js';
import type { Route } from '../route.js';
import { approvalFamilies } from './approvals.js';
import { CallCounts } from './calls.js';
import { counter, exposition, type Family, gauge } from './exposition.js';
import { FindingCounts } from './findings.js';
import { lagFamilies } from './lag.js';
import { requestCountsOf } from './requests.js';

const counted = new WeakMap<Ledger, { readonly findings: FindingCounts; readonly calls: CallCounts }>();

export const metricsRoute: Route = {
  name: 'getMetrics',
  method: 'GET',
  path: '/metrics',
  summary: "Counts of the token's tenant, for Prometheus",
  roles: ['viewer', 'approver', 'admin'],
  describe: () => ({ responses: { 200: { description: "Prometheus's text format.", content: { 'text/plain': {} } } } }),
  async answer({ host: { ledger }, token }) {
    await authenticate(ledger, token);
    return respond(200, exposition(await familiesOf(ledger)), 'text/plain; version=0.0.4; charset=utf-8');
  },
};

/** Damage costs only the figures that it touches, so that a scrape can still report it. */
async function familiesOf(ledger: Ledger): Promise<Family[]> {
  const counts = counted.get(ledger) ?? { findings: new FindingCounts(ledger), calls: new CallCounts(ledger) };
  counted.set(ledger, counts);
  let isDamaged = ledger.damageStop.reason !== undefined;
  const unlessDamaged = (error: unknown): Family[] => {
    isDamaged ||= error instanceof CustodyError && error.code === 'tampered';
    if (isDamaged) return [];
    throw error;
  };
  const parts = [
    counts.findings.families(),
    counts.calls.families(),
    entryFamilies(ledger),
    approvalFamilies(ledger),
    lagFamilies(ledger),
  ];
  const families = await Promise.all(parts.map((part) => part.catch(unlessDamaged)));
  return [
    ...families.flat(),
    ...requestCountsOf(ledger).families(),
    gauge('ledger_damaged', 'Whether the ledger is known to be damaged.', Number(isDamaged)),
  ];
}

async function entryFamilies(ledger: Ledger): Promise<Family[]> {
  const examined = watchOver(ledger).own.position;
  const size = await ledger.size();
  return [
    counter('entries_total', 'Entries in the ledger.', size),
    gauge('entries_unexamined', "Entries that this server's detectors have yet to read.", size - examined),
  ];
}
