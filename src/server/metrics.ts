import { authenticate } from '../authority/tokens.js';
import type { Ledger } from '../ledger/ledger.js';
import { LedgerMetrics } from '../watch/tally.js';
import { watchOver } from '../watch/watch.js';
import type { Route } from './route.js';

const tallies = new WeakMap<Ledger, LedgerMetrics>();

export const metricsRoute: Route = {
  name: 'getMetrics',
  method: 'GET',
  path: '/metrics',
  summary: "Counts of the token's tenant, for Prometheus",
  roles: ['viewer', 'approver', 'admin'],
  describe: () => ({ responses: { 200: { description: "Prometheus's text format.", content: { 'text/plain': {} } } } }),
  async answer({ host: { ledger }, token }) {
    await authenticate(ledger, token);
    const tally = tallies.get(ledger) ?? new LedgerMetrics(ledger);
    tallies.set(ledger, tally);
    const headers = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8', 'cache-control': 'no-store' };
    return new Response(await tally.exposition(watchOver(ledger).own.position), { headers });
  },
};
