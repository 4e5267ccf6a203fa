import type { Contract } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { inOrder } from '../../origins/run-so-far.js';
import { describeEntries } from '../../steps/describe.js';
import { isPassing } from '../../steps/index-steps.js';
import { Lineages } from '../../steps/lineage.js';
import type { Step } from '../../steps/step.js';
import { rejudge } from '../backtest/rejudge.js';
import { type Retrial, Trial } from '../backtest/trial.js';
import type { Gate, Ruling } from './report.js';

const GATED = ['trigger', 'delegation', 'handoff', 'action'];

/** Those of the steps that are gates, in order of time, and what the proposed contract's verdicts take for granted. */
export async function gatesAmong(
  ledger: Ledger,
  ids: readonly Id[],
  proposed: Contract | undefined,
): Promise<{ gates: Gate[]; assumptions: string[] }> {
  const found = (await ledger.getAll([...new Set(ids)])).filter(({ kind }) => GATED.includes(kind));
  const entries = (await new Lineages(ledger).of(found)).sort(inOrder).map(({ entry }) => entry);
  const steps = await describeEntries(ledger, entries);
  const trial = proposed && new Trial(ledger, proposed);
  const retrials = proposed ? await retry(ledger, proposed, entries) : new Map<Id, Retrial>();
  const gates: Gate[] = [];
  for (const [at, entry] of entries.entries()) {
    const step = steps[at] as Step;
    const retrial = retrials.get(entry.id);
    const after = retrial ? rulingIn(retrial) : trial && (await rulingOnGrant(trial, entry));
    gates.push({ step, before: rulingThen(step), after });
  }
  const assumptions = [...retrials.values()].flatMap((retrial) =>
    'assumptions' in retrial ? retrial.assumptions : [],
  );
  return { gates, assumptions: [...new Set(assumptions)] };
}

/** Run by run, since runs may lie weeks apart, and every action between the first and the last is read. */
async function retry(ledger: Ledger, contract: Contract, entries: readonly Entry[]): Promise<Map<Id, Retrial>> {
  const retrials = new Map<Id, Retrial>();
  for (const run of new Set(entries.map((entry) => entry.run))) {
    const among = entries.filter((entry) => entry.kind === 'action' && entry.run === run);
    for await (const page of rejudge(ledger, contract, { among })) {
      for (const retrial of page) retrials.set(retrial.proposal.id, retrial);
    }
  }
  return retrials;
}

function rulingThen({ kind, basis, verdict, reason, rule, message }: Step): Ruling {
  if (verdict) return { verdict, reason, rule, message: typeof message === 'string' ? message : undefined };
  // One that was refused is recorded as a refusal, and nothing lies beneath it.
  return { verdict: kind !== 'action' && basis === 'enforced' ? 'allowed' : 'ungated' };
}

function rulingIn(retrial: Retrial): Ruling {
  if ('untestable' in retrial) return { verdict: 'untestable', message: retrial.untestable };
  const { verdict, reason, rule } = retrial.verdict;
  return { verdict, reason, rule, message: 'message' in retrial.verdict ? retrial.verdict.message : undefined };
}

async function rulingOnGrant(trial: Trial, entry: Entry): Promise<Ruling> {
  // Its own `grant` is the giver's.
  const link = await trial.linkOf(isPassing(entry) && entry.body.grant ? { ...entry, grant: entry.body.grant } : entry);
  if (!link) return { verdict: 'untestable', message: 'its agent is unknown' };
  return link.denial ? { verdict: 'denied', ...link.denial } : { verdict: 'allowed' };
}

/** The first gate that denies, or that asks a person who was not asked at the time. */
export function firstStop(gates: readonly Gate[]): Gate | undefined {
  const wasApproved = ({ step }: Gate): boolean => (step.approvals?.length ?? 0) > 0;
  return gates.find(
    (gate) => gate.after?.verdict === 'denied' || (gate.after?.verdict === 'held' && !wasApproved(gate)),
  );
}
