// The gate's rules, as pure functions of the contract and of facts that the caller has gathered.
import { type Above, classBeyond } from '../authority/narrowing.js';
import type { Contract, Tool } from '../contract/contract.js';
import type { Json } from '../model/json.js';
import type { CLEARANCES, Denial, HOLDS } from '../model/reasons.js';

export interface Call extends Above {
  readonly tool: string;
  readonly arguments: Json;
  /** Absent if no search was made. A tool that has destinations is then taken to have an untrusted one. */
  readonly untrustedDestination?: boolean;
}

/** A denial that also suspends the agent's authority, until a person resumes it. */
export interface Breach extends Denial {
  readonly suspends?: boolean;
}

/** What the user's own code made of a call, before the lock was taken. */
export interface Audit {
  /** From the scoring function. */
  readonly score?: number;
  /** The checks that ran and passed. */
  readonly passed: readonly string[];
  readonly failure?: Denial;
}

export interface Weighing {
  readonly audit: Audit;
  /** The agent's own, from 0 to 1. */
  readonly confidence?: number;
  readonly isDuplicate: boolean;
}

export type Verdict = { readonly risk?: number; readonly rule?: string } & (
  | { readonly verdict: 'allowed'; readonly reason: (typeof CLEARANCES)[number] }
  | { readonly verdict: 'held'; readonly reason: (typeof HOLDS)[number]; readonly message: string }
  | ({ readonly verdict: 'denied' } & Breach)
);

/** What the policies said of a call that they permit. */
export interface Permit {
  readonly risk?: number;
  readonly rule?: string;
}

/** The declared tool, if every grant in the chain holds it and may touch its data. */
export function reach(contract: Contract, call: Call): Tool | Breach {
  const tool = contract.tools.get(call.tool);
  if (!tool) return { reason: 'undeclared-tool', message: `The contract does not declare the tool "${call.tool}".` };
  const lacking = call.chain.findLast(({ tools }) => !tools.includes(tool.name));
  if (lacking) {
    return {
      reason: 'outside-grant',
      suspends: true,
      message: `The grant of "${lacking.agent}" does not hold the tool "${tool.name}".`,
    };
  }
  const narrowed = call.chain.findLast(({ agent }) => !contract.agents.get(agent)?.tools.includes(tool.name));
  if (narrowed)
    return {
      reason: 'withdrawn-tool',
      message: `The contract no longer gives "${narrowed.agent}" the tool "${tool.name}".`,
    };
  const dataClass = classBeyond(contract, call, tool.dataClasses);
  if (dataClass === undefined) return tool;
  return {
    reason: 'data-class',
    message: `"${tool.name}" touches "${dataClass}" data, which is beyond the person's roles or the grant.`,
  };
}

export function applyPolicies({ policies, tools }: Contract, call: Call): Permit | Breach {
  const { tool, arguments: args, chain, roles, untrustedDestination = !!tools.get(tool)?.destinations.length } = call;
  const agent = chain.at(-1)?.agent ?? '';
  const context = { depth: chain.length - 1, roles, untrustedDestination };
  const result = policies.evaluate({ agent, tool, arguments: args, context });
  if (result.allowed) return result;
  const { cause, rule, message, suspend } = result;
  return { reason: cause === 'error' ? 'policy-error' : 'policy', rule, message, suspends: suspend };
}

/** The verdict on a call that is within its authority. */
export function weigh(
  { thresholds }: Contract,
  tool: Tool,
  permit: Permit,
  { audit, confidence = 1, isDuplicate }: Weighing,
): Verdict {
  // Rounded, since 1 - 0.8 falls just short of 0.2.
  const risk = Math.max(tool.risk, permit.risk ?? 0, audit.score ?? 0, Number((1 - confidence).toFixed(12)));
  const { rule } = permit;
  if (audit.failure) return { verdict: 'denied', risk, ...audit.failure };
  const held = (reason: (typeof HOLDS)[number], message: string): Verdict => ({
    verdict: 'held',
    reason,
    risk,
    rule,
    message,
  });
  if (isDuplicate)
    return held('duplicate', `An earlier call of "${tool.name}" has the same ${tool.businessKey?.join(' and ')}.`);
  if (risk >= thresholds.approve)
    return held('high-risk', `Its risk is ${risk}, and from ${thresholds.approve} a person must approve.`);
  if (risk < thresholds.confirm) return { verdict: 'allowed', reason: 'low-risk', risk, rule };
  if (audit.passed.length > 0) return { verdict: 'allowed', reason: 'confirmed', risk, rule };
  return held('unchecked', `Its risk is ${risk}, and the auditor has no check for "${tool.name}".`);
}
