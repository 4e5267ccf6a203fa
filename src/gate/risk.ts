// The gate's last step: whether a call that the contract permits must wait for people, and what they are told.
import type { Contract, Tool } from '../contract/contract.js';
import type { Permit } from '../contract/policy/policies.js';
import type { Body } from '../model/entry.js';
import type { CLEARANCES, Denial, HOLDS } from '../model/reasons.js';
import { missingCheck } from './checks.js';
import type { Facts } from './facts.js';
import { covers, type Need, needOf, needsOf, withEscalation } from './needs.js';
import { REPEAT } from './repeats.js';

/** A denial that may also suspend the agent's authority, until a person resumes it. */
export interface Violation extends Denial {
  readonly suspends?: boolean;
}

export type Verdict = Pick<Permit, 'risk' | 'rule'> &
  (
    | { readonly verdict: 'allowed'; readonly reason: (typeof CLEARANCES)[number] }
    | {
        readonly verdict: 'held';
        readonly reason: (typeof HOLDS)[number] | 'untrusted-destination';
        readonly message: string;
        /** Set if policies chose the signers. */
        readonly needs?: readonly Need[];
      }
    | ({ readonly verdict: 'denied' } & Violation)
  );

export function weighRisk({ thresholds }: Contract, tool: Tool, permit: Permit, facts: Facts): Verdict {
  const { audit } = facts;
  const { demands = [] } = permit;
  const risk = Math.max(tool.risk, permit.risk ?? 0, audit?.score ?? 0, doubtOf(facts));
  const failure = audit?.failure ?? missingCheck(tool, audit);
  if (failure) return { verdict: 'denied', risk, ...failure };

  const rated = { risk, rule: permit.rule };
  const needs = demands.length > 0 ? needsOf(tool, demands) : undefined;
  const held = { verdict: 'held', risk, rule: holdingRule(permit, thresholds.approve), needs } as const;
  // Whatever else holds the call, its approver must hear of the destination.
  const { objection } = facts.guarding;
  const told = (...sentences: string[]): string => [objection, ...sentences].filter(Boolean).join(' ');
  const why = (level: number): string => told(explain(tool, permit, facts, level));
  if (facts.isDuplicate || facts.isRepeat) {
    const key = tool.businessKey?.map(({ name }) => name).join(' and ');
    const message = facts.isRepeat ? REPEAT : `An earlier call has the same ${key}.`;
    return { ...held, reason: 'duplicate', message: told(message, ...(permit.explanations ?? [])) };
  }
  if (demands.length > 0) return { ...held, reason: 'policy-approval', message: why(thresholds.approve) };
  if (objection) return { ...held, reason: 'untrusted-destination', message: why(thresholds.approve) };
  if (risk >= thresholds.approve) return { ...held, reason: 'high-risk', message: why(thresholds.approve) };
  if (risk < thresholds.confirm) return { verdict: 'allowed', reason: 'low-risk', ...rated };
  if (audit?.passed.length) return { verdict: 'allowed', reason: 'confirmed', ...rated };
  const isToolsOwn = risk === tool.risk && !permit.explanations?.length;
  const advice = isToolsOwn ? ` To allow it, set its \`risk\` below ${thresholds.confirm}.` : '';
  const rule = holdingRule(permit, thresholds.confirm);
  return { ...held, reason: 'unchecked', rule, message: why(thresholds.confirm) + advice };
}

/** The policy that asks for signers, or rates the call at `level` or above. One that only permits it holds nothing. */
function holdingRule({ demands, risk = -1, rule }: Permit, level: number): string | undefined {
  return demands?.at(-1)?.rule ?? (risk >= level ? rule : undefined);
}

/** Rounded, since 1 - 0.8 falls just short of 0.2. */
function doubtOf({ confidence = 1 }: Facts): number {
  return Number((1 - confidence).toFixed(12));
}

/** What the approver reads: each thing that rates the call at `level` or above, in a policy's own words if it has any. */
function explain(tool: Tool, permit: Permit, facts: Facts, level: number): string {
  const { explanations = [] } = permit;
  const rule = holdingRule(permit, level);
  const causes = [
    explanations.length === 0 && rule !== undefined && `The policy "${rule}" covers this call`,
    explanations.length === 0 && rule === undefined && tool.risk >= level && `\`${tool.name}\` ${natureOf(tool)}`,
    (facts.audit?.score ?? -1) >= level && 'The scoring function rates this call as risky',
    facts.confidence !== undefined &&
      doubtOf(facts) >= level &&
      `The agent is only ${Math.round(facts.confidence * 100)}% sure of this call`,
  ];
  return [...explanations, ...causes.filter(Boolean).map((cause) => `${cause}, so a person must approve it.`)].join(
    ' ',
  );
}

function natureOf({ blastRadius, effect }: Tool): string {
  if (blastRadius === 'irreversible') return 'cannot be undone';
  if (blastRadius === 'external') return 'reaches outside the organisation';
  return effect === 'write' ? 'changes data' : 'reads data that the contract rates as sensitive';
}

/** A held call that too few people could ever approve is denied at once. */
export function requireSigners({ approvals }: Contract, tool: Tool, { signers }: Facts, verdict: Verdict): Verdict {
  if (verdict.verdict !== 'held') return verdict;
  const denied = (advice: string): Verdict => ({
    ...{ verdict: 'denied', reason: 'no-approver', risk: verdict.risk },
    message: `${verdict.message} ${advice}`,
  });
  for (const need of verdict.needs ?? [needOf(tool)]) {
    const { roles, count } = withEscalation(need, approvals.escalateTo);
    if (roles.length === 0) return denied(`No role may approve it. Name one in tools.${tool.name}.approvers.`);
    const able = signers ? new Set(roles.flatMap((role) => signers.get(role) ?? [])).size : count;
    if (able >= count) continue;
    return denied(
      `It needs the approval of ${count} with the role ${roles.join(' or ')}, and ${able} can give it. ` +
        `Run \`custody person add NAME --role ${roles[0]}\`, and see that they have a key. ` +
        "The run's own person counts only with approvals.allowOwn.",
    );
  }
  return verdict;
}

/**
 * At admission, the risk has been weighed and any approvals have been counted. But the call must not run if a policy
 * now asks for signers that it did not wait for. Nor must one that no person saw, if its destination is now untrusted.
 */
export function recheckRisk(tool: Tool, { demands = [] }: Permit, facts: Facts, proposedAs: Body<'action'>): Verdict {
  const waitedFor = proposedAs.verdict === 'held' ? (proposedAs.needs ?? [needOf(tool)]) : [];
  if (demands.length > 0 && !needsOf(tool, demands).every((need) => waitedFor.some((met) => covers(met, need)))) {
    const rule = demands.at(-1)?.rule;
    const message = `Policy "${rule}" now asks for signatures that it did not wait for. Propose it again.`;
    return { verdict: 'denied', reason: 'policy', rule, message };
  }
  const { objection } = facts.guarding;
  if (objection && proposedAs.verdict === 'allowed') {
    return { verdict: 'denied', reason: 'untrusted-destination', message: `${objection} Propose it again.` };
  }
  return { verdict: 'allowed', reason: 'confirmed' };
}
