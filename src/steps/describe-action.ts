import { foldAction, outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Material } from './material.js';
import type { Signing, Step } from './step.js';

/** An action's part of its step: the call, the verdict, who signed, and how it ended. */
export function describeAction(proposal: Entry<'action'>, material: Material): Partial<Step> {
  const action = foldAction(proposal, material.childrenOf(proposal));
  const { confirmation, approvals, rejection, admission, ending } = action;
  const { tool, verdict, risk, contract, executor, expires } = proposal.body;
  const outcome = outcomeOf(action, material.now);
  const signing = (entry: Entry): Signing => ({ person: material.signerOf(entry), time: iso(entry.time) });
  // A denial that came later, while the action waited, is the reason that matters.
  const deciding = ending?.body.reason ? ending : proposal;
  const hasExpired = outcome === 'denied' && !ending && expires !== undefined;
  // An admission names the signatures that counted. Any other had ceased to count, and approved nothing.
  const standing = admission ? approvals.filter(({ id }) => admission.causes?.includes(id)) : approvals;
  return {
    tool: material.spell(tool),
    arguments: material.payloadsOf(proposal).arguments ?? null,
    outcome,
    result: material.payloadsOf(ending).result,
    verdict,
    reason: hasExpired ? 'proposal-expired' : deciding.body.reason,
    rule: deciding.body.rule,
    risk,
    message: hasExpired ? undefined : material.payloadsOf(deciding).message,
    contract,
    checks: confirmation?.body.checks.map((check) => material.spell(check) as string),
    approvals: verdict === 'held' ? standing.map(signing) : undefined,
    rejection: rejection && signing(rejection),
    settlement: ending?.actor?.type === 'person' ? signing(ending) : undefined,
    admitted: admission && iso(admission.time),
    expires: expires === undefined || admission || ending ? undefined : iso(expires),
    executor,
    attempt: admission?.attempt ?? proposal.attempt,
  };
}

function iso(time: number): string {
  return new Date(time).toISOString();
}
