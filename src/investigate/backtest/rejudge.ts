import { setImmediate as breathe } from 'node:timers/promises';
import type { Contract } from '../../contract/contract.js';
import type { Auditor } from '../../gate/checks.js';
import { ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, eventTime } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { callingTool } from '../../steps/index-steps.js';
import { inPages, scanAll } from '../../steps/order.js';
import { withoutReplaced } from '../../steps/versions.js';
import { type Retrial, Trial } from './trial.js';

export interface Selection {
  /** Milliseconds since 1970, both included. */
  readonly since?: number;
  readonly until?: number;
  /** Only these actions: those of a run, or a single one. */
  readonly among?: readonly Entry[];
}

const PAGE = 100;

/**
 * Pages of what the contract would have made of the selected actions, in order of time. Any other action that shares
 * a budget or business key is judged too, unseen, so that a verdict does not depend on what was selected.
 */
export async function* rejudge(
  ledger: Ledger,
  contract: Contract,
  selection: Selection,
  auditor?: Auditor,
): AsyncGenerator<Retrial[]> {
  const { since, until, ids } = boundsOf(selection);
  if (since > until) return;
  const isSelected = (entry: Entry): boolean => eventTime(entry) >= since && (ids?.has(entry.id) ?? true);
  const counted = [...contract.tools.values()].filter(({ budgets, businessKey }) => budgets.length > 0 || businessKey);
  const sharing = new Set(counted.flatMap(({ name }) => ledger.namesFor(name)));

  async function* relevant(): AsyncGenerator<Entry> {
    for await (const entry of scanAll(ledger, [...sharing].map(callingTool), { until: since })) {
      if (eventTime(entry) < since) yield entry;
    }
    for await (const entry of scanAll(ledger, [ofKind('action')], { since, until })) {
      const matters = isSelected(entry) || sharing.has((entry as Entry<'action'>).body.tool);
      if (matters && eventTime(entry) >= since) yield entry;
    }
  }

  const trial = new Trial(ledger, contract, auditor);
  for await (const page of inPages(ledger, relevant(), { pageSize: PAGE })) {
    const instant = await withoutReplaced(ledger, page);
    for (let at = 0; at < instant.length; at += PAGE) {
      const retrials = await trial.judge(instant.slice(at, at + PAGE) as Entry<'action'>[]);
      yield retrials.filter(({ proposal }) => isSelected(proposal));
      // SQLite answers without leaving the event loop's turn, and a server has a gate to keep.
      await breathe();
    }
  }
}

function boundsOf({ since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY, among }: Selection): {
  since: number;
  until: number;
  ids?: ReadonlySet<Id>;
} {
  if (!among) return { since, until };
  const times = among.map(eventTime).sort((a, b) => a - b);
  return {
    since: Math.max(since, times[0] ?? Number.POSITIVE_INFINITY),
    until: Math.min(until, times.at(-1) ?? Number.NEGATIVE_INFINITY),
    ids: new Set(among.map(({ id }) => id)),
  };
}
