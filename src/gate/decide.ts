// The five steps of docs/gate.md. Values in, a decision out: nothing here reads the ledger, the clock or the network.
import { classBeyond } from '../authority/narrowing.js';
import { checkStanding } from '../authority/standing.js';
import type { Contract, Tool } from '../contract/contract.js';
import type { Permit } from '../contract/policy/policies.js';
import { overBudget } from './budgets.js';
import type { Facts } from './facts.js';
import { recheckRisk, requireSigners, type Verdict, type Violation, weighRisk } from './risk.js';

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
    ? recheckRisk(tool, permit, facts, facts.proposedAs)
    : requireSigners(contract, tool, facts, weighRisk(contract, tool, permit, facts));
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

type PolicyFacts = Pick<Facts, 'tool' | 'arguments' | 'chain' | 'roles' | 'guarding' | 'valueConflict'>;

export function checkPolicies({ policies, tools }: Contract, facts: PolicyFacts): Permit | Violation {
  const { tool, chain, roles, guarding, valueConflict } = facts;
  const context = {
    depth: chain.length - 1,
    roles,
    untrustedDestination: guarding.objection !== undefined,
    valueConflict,
  };
  const result = policies.evaluate({
    agent: chain.at(-1)?.agent ?? '',
    tool,
    arguments: facts.arguments,
    files: tools.get(tool),
    context,
  });
  if (result.allowed) return result;
  const { cause, rule, message, suspend } = result;
  return { reason: cause === 'error' ? 'policy-error' : 'policy', rule, message, suspends: suspend };
}
