// The five steps of docs/gate.md. Values in, a decision out: nothing here reads the ledger, the clock or the network.
import { classBeyond } from '../authority/narrowing.js';
import { checkStanding } from '../authority/standing.js';
import type { Contract, Tool } from '../contract/contract.js';
import type { Body } from '../model/entry.js';
import type { CLEARANCES, Denial, HOLDS } from '../model/reasons.js';
import { overBudget } from './budgets.js';
import type { Facts } from './facts.js';

/** A denial that may also suspend the agent's authority, until a person resumes it. */
interface Violation extends Denial {
  readonly suspends?: boolean;
}

/** What the policies said of a call that they permit. */
interface Permit {
  readonly risk?: number;
  readonly rule?: string;
}

export type Verdict = Permit &
  (
    | { readonly verdict: 'allowed'; readonly reason: (typeof CLEARANCES)[number] }
    | { readonly verdict: 'held'; readonly reason: (typeof HOLDS)[number]; readonly message: string }
    | ({ readonly verdict: 'denied' } & Violation)
  );

export interface Decision {
  /** The step that gave the verdict. */
  readonly step: 'standing' | 'reach' | 'budgets' | 'policies' | 'risk';
  readonly verdict: Verdict;
  /** False where the gate only observes: the verdict is recorded, and the call runs anyway. */
  readonly binds: boolean;
}

/** Judges a call when it is proposed, again when it is admitted, and in a backtest. The first step that says no decides. */
export function decide(contract: Contract, facts: Facts): Decision {
  const binds = contract.mode === 'enforce';
  const denied = (step: Decision['step'], denial: Violation): Decision => ({
    step,
    verdict: { verdict: 'denied', ...denial },
    binds: binds || step === 'standing',
  });

  // 1. Standing
  const barred = checkStanding(facts.standing);
  if (barred) return denied('standing', barred);

  // 2. Reach
  const tool = checkReach(contract, facts);
  if ('reason' in tool) return denied('reach', tool);

  // 3. Budgets
  const unaffordable = facts.missingArgument ?? overBudget(facts.balances);
  if (unaffordable) return denied('budgets', unaffordable);

  // 4. Policies
  const permit = checkPolicies(contract, facts);
  if ('reason' in permit) return denied('policies', permit);

  // 5. Risk
  const verdict = facts.proposedAs
    ? recheckRisk(contract, permit, facts, facts.proposedAs)
    : requireSigners(tool, facts, weighRisk(contract, tool, permit, facts));
  return { step: 'risk', verdict, binds };
}

/** The declared tool, if every grant in the chain holds it and may touch its data. */
function checkReach(contract: Contract, facts: Facts): Tool | Violation {
  const tool = contract.tools.get(facts.tool);
  if (!tool) return { reason: 'undeclared-tool', message: `The contract does not declare the tool "${facts.tool}".` };
  const lacking = facts.chain.findLast(({ tools }) => !tools.includes(tool.name));
  if (lacking) {
    const message = `The grant of "${lacking.agent}" does not hold the tool "${tool.name}".`;
    return { reason: 'outside-grant', suspends: true, message };
  }
  const narrowed = facts.chain.findLast(({ agent }) => !contract.agents.get(agent)?.tools.includes(tool.name));
  if (narrowed) {
    const message = `The contract no longer gives "${narrowed.agent}" the tool "${tool.name}".`;
    return { reason: 'withdrawn-tool', message };
  }
  const dataClass = classBeyond(contract, facts, tool.dataClasses);
  if (dataClass === undefined) return tool;
  const message = `"${tool.name}" touches "${dataClass}" data, which is beyond the person's roles or the grant.`;
  return { reason: 'data-class', message };
}

type PolicyFacts = Pick<Facts, 'tool' | 'arguments' | 'chain' | 'roles' | 'untrustedDestination'>;

export function checkPolicies({ policies }: Contract, facts: PolicyFacts): Permit | Violation {
  const { tool, chain, roles, untrustedDestination } = facts;
  const context = { depth: chain.length - 1, roles, untrustedDestination };
  const result = policies.evaluate({ agent: chain.at(-1)?.agent ?? '', tool, arguments: facts.arguments, context });
  if (result.allowed) return result;
  const { cause, rule, message, suspend } = result;
  return { reason: cause === 'error' ? 'policy-error' : 'policy', rule, message, suspends: suspend };
}

function weighRisk({ thresholds }: Contract, tool: Tool, permit: Permit, facts: Facts): Verdict {
  const { audit, confidence = 1 } = facts;
  // Rounded, since 1 - 0.8 falls just short of 0.2.
  const risk = Math.max(tool.risk, permit.risk ?? 0, audit?.score ?? 0, Number((1 - confidence).toFixed(12)));
  const rated = { risk, rule: permit.rule };
  if (audit?.failure) return { verdict: 'denied', risk, ...audit.failure };
  if (facts.isDuplicate) {
    const message = `An earlier call of "${tool.name}" has the same ${tool.businessKey?.join(' and ')}.`;
    return { verdict: 'held', reason: 'duplicate', ...rated, message };
  }
  if (risk >= thresholds.approve) {
    const message = `Its risk is ${risk}, and from ${thresholds.approve} a person must approve.`;
    return { verdict: 'held', reason: 'high-risk', ...rated, message };
  }
  if (risk < thresholds.confirm) return { verdict: 'allowed', reason: 'low-risk', ...rated };
  if (audit?.passed.length) return { verdict: 'allowed', reason: 'confirmed', ...rated };
  const message = `Its risk is ${risk}, and the auditor has no check for "${tool.name}".`;
  return { verdict: 'held', reason: 'unchecked', ...rated, message };
}

/** A held call that too few people could ever approve is denied at once. */
function requireSigners({ name, signatures }: Tool, { signers }: Facts, verdict: Verdict): Verdict {
  if (verdict.verdict !== 'held' || signers.count >= signatures) return verdict;
  const [role] = signers.roles;
  const advice =
    role === undefined
      ? `It needs a person's approval, and no role may give it. Set tools.${name}.approvers, or lower tools.${name}.risk.`
      : `It needs the approval of ${signatures} with the role ${signers.roles.join(' or ')}, and ${signers.count} can give it. ` +
        `Run \`custody person add NAME --role ${role}\`, or change tools.${name}.approvers. ` +
        "The run's own person counts only with approvals.allowOwn.";
  return { verdict: 'denied', reason: 'no-approver', risk: verdict.risk, message: `${verdict.message} ${advice}` };
}

/**
 * At admission, the risk has been weighed and any approvals have been counted. But a call that no person saw must not
 * run if its destination is now untrusted, and a policy therefore rates it above the level at which it was allowed.
 */
function recheckRisk({ thresholds }: Contract, permit: Permit, facts: Facts, proposedAs: Body<'action'>): Verdict {
  const { risk = 0, rule } = permit;
  const level = proposedAs.reason === 'confirmed' ? thresholds.approve : thresholds.confirm;
  const hasRisen = facts.untrustedDestination && proposedAs.verdict === 'allowed' && risk >= level;
  if (!hasRisen) return { verdict: 'allowed', reason: 'confirmed' };
  const message = `Policy "${rule}" now gives it a risk of ${risk}. Propose it again.`;
  return { verdict: 'denied', reason: 'policy', rule, message };
}
