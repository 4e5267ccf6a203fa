import type { Ledger } from '../../ledger/ledger.js';
import { isWithdrawn } from '../../memory/facts.js';
import type { Entry } from '../../model/entry.js';
import { limits } from '../../model/limits.js';
import { Describer } from '../../steps/describe.js';
import type { Lineage, Lineages } from '../../steps/lineage.js';
import type { Step } from '../../steps/step.js';
import type { GrantLine, Listing, Touched } from './report.js';

/** Steps, with what memory's entries have besides: the value that was written, or why it was refused. */
export async function describeWork(
  ledger: Ledger,
  lineages: Lineages,
  work: readonly Lineage[],
  detail: 'summary' | 'results' = 'summary',
): Promise<(Step & Pick<Touched, 'withdrawn'>)[]> {
  const steps = await new Describer(ledger, lineages).describe(work, detail);
  const described: (Step & Pick<Touched, 'withdrawn'>)[] = [];
  for (const [at, { entry }] of work.entries())
    described.push({ ...(steps[at] as Step), ...(await extras(ledger, entry)) });
  return described;
}

async function extras(ledger: Ledger, entry: Entry): Promise<Partial<Touched>> {
  switch (entry.kind) {
    case 'fact':
      return { withdrawn: await isWithdrawn(ledger, entry.id) };
    case 'note':
    case 'state-write':
      return { content: (await ledger.payloadsOf(entry, ['value'])).value };
    case 'access-refusal':
      return { kind: 'refusal', request: 'access to memory', verdict: 'denied', reason: entry.body.reason };
    default:
      return {};
  }
}

export async function listGrants(ledger: Ledger, grants: readonly Entry<'grant'>[]): Promise<Listing<GrantLine>> {
  const shown = firstOf(grants);
  const names = await ledger.spell(shown.map(({ body }) => body.agent));
  const items = shown.map(({ id, grant, run, body }) => ({
    id,
    agent: names.get(body.agent) as string,
    above: grant,
    run,
  }));
  return { total: grants.length, items };
}

export function firstOf<Item>(items: readonly Item[]): Item[] {
  return items.slice(0, limits.exposureListed);
}
