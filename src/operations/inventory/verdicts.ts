import { setImmediate as breathe } from 'node:timers/promises';
import { actionsOf } from '../../gate/waiting.js';
import { emptyTally, type Share, type Tally, withShare } from '../../investigate/review-share.js';
import { ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { outcomeOf } from '../../model/action.js';
import type { Entry } from '../../model/entry.js';
import { isOpaqueName } from '../../model/names.js';
import { describeEntries } from '../../steps/describe.js';
import type { Step } from '../../steps/step.js';

interface Verdicts {
  readonly verdicts: Share;
  /** Most held first. Tools that no contract declared, of which there can be any number, share one row. */
  readonly tools: (Share & { readonly tool: string | null })[];
  readonly unknown: { readonly count: number; readonly latest: Step[] };
}

/** What the gate has decided since a time, and which of those actions wait to be settled. */
export async function verdictsSince(ledger: Ledger, since: number, listed: number): Promise<Verdicts> {
  const all = emptyTally();
  const byTool = new Map<string | null, Tally>();
  const unknown: Entry[] = [];
  let count = 0;
  for await (const page of ledger.scan(ofKind('action'), { since, order: 'newest' })) {
    const judged = (page as Entry<'action'>[]).filter(({ body }) => body.verdict);
    all.ungated += page.length - judged.length;
    for (const action of await actionsOf(ledger, judged)) {
      const { tool: name, verdict = 'ungated' } = action.proposal.body;
      const tool = isOpaqueName(name) ? null : name;
      const tally = byTool.get(tool) ?? emptyTally();
      byTool.set(tool, tally);
      tally[verdict]++;
      all[verdict]++;
      if (outcomeOf(action, ledger.now) === 'unknown' && count++ < listed) unknown.push(action.proposal);
    }
    await breathe();
  }
  const tools = [...byTool].map(([tool, tally]) => ({ tool, ...withShare(tally) }));
  return {
    verdicts: withShare(all),
    tools: tools.sort((a, b) => b.held - a.held || b.allowed + b.denied - a.allowed - a.denied),
    unknown: { count, latest: await describeEntries(ledger, unknown) },
  };
}
