import type { Command } from 'commander';
import { revoke } from '../../operations/orders.js';
import { defineOrder } from '../shared/ordering.js';

export function define(program: Command): void {
  defineOrder<{ quarantine?: boolean }>(program, {
    name: 'revoke',
    description: 'end a grant, an agent or a run for good, with all that it delegated',
    give: (transport, order, { quarantine }) => transport.call(revoke, { ...order, quarantine }),
    words: (subject) => `Revoked ${subject}. Nothing more is admitted under it, or under what it delegated.`,
  }).option('--quarantine', 'also withdraw the facts that were written under it, and all derived from them');
}
