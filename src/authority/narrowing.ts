import type { Contract } from '../contract/contract.js';
import type { Body } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Denial } from '../model/reasons.js';

/** What is asked for. Whatever is left out is as wide as the grant above and the contract allow. */
export interface GrantRequest {
  readonly agent: string;
  readonly tools?: readonly string[];
  readonly expiresInMs?: number;
  readonly dataClasses?: readonly string[];
  /** A lower allowance for any of the contract's budgets. */
  readonly budgets?: Readonly<Record<string, number>>;
}

export type Terms = Pick<Body<'grant'>, 'agent' | 'tools' | 'expires' | 'dataClasses' | 'budgets'>;

/** Where a new grant would stand: beneath these grants, for a person with these roles. */
export interface Above {
  readonly chain: readonly Terms[];
  readonly roles: readonly string[];
}

const DEFAULT_LIFE_MS = 30 * 24 * 3_600_000;

/** The tools that every grant in the chain holds, and that the contract still gives each one's agent. */
export function toolsOf(contract: Contract, chain: readonly Terms[]): string[] {
  const holds = (tool: string): boolean =>
    chain.every(({ agent, tools }) => tools.includes(tool) && contract.agents.get(agent)?.tools.includes(tool));
  return chain.at(-1)?.tools.filter(holds) ?? [];
}

/** The first of the classes that the person is not entitled to, or that a grant or its agent is kept from. */
export function classBeyond(
  contract: Contract,
  { chain, roles }: Above,
  classes: readonly string[],
): string | undefined {
  if (classes.length === 0) return undefined;
  const entitlements = contract.roles && roles.flatMap((role) => contract.roles?.get(role)?.dataClasses ?? []);
  const bounds = [
    entitlements,
    ...chain.flatMap((terms) => [terms.dataClasses, contract.agents.get(terms.agent)?.dataClasses]),
  ];
  return classes.find((dataClass) => bounds.some((bound) => bound && !bound.includes(dataClass)));
}

/**
 * The terms of a new grant, which are never wider than those above it. Time and budgets are cut to fit.
 * Asking for a tool or a data class that is out of reach also gives a denial.
 */
export function narrow(
  contract: Contract,
  above: Above,
  request: GrantRequest,
  now: number,
): { terms: Terms; denial?: Denial } {
  const { agent, dataClasses, expiresInMs } = request;
  const parent = above.chain.at(-1);
  const own = contract.agents.get(agent)?.tools ?? [];
  const reach = parent ? toolsOf(contract, above.chain).filter((tool) => own.includes(tool)) : own;
  const latest = parent?.expires ?? Number.POSITIVE_INFINITY;
  const terms: Terms = {
    agent,
    tools: reach.filter((tool) => request.tools?.includes(tool) ?? true),
    expires: expiresInMs === undefined && parent ? latest : Math.min(latest, now + (expiresInMs ?? DEFAULT_LIFE_MS)),
    dataClasses: dataClasses && declaredClasses(contract, dataClasses),
    budgets: request.budgets && allowances(contract, request.budgets),
  };
  return { terms, denial: placeDenial(contract, above, agent) ?? reachDenial(contract, above, request, reach) };
}

function placeDenial(contract: Contract, { chain }: Above, agent: string): Denial | undefined {
  if (!contract.agents.has(agent)) {
    return {
      reason: 'undeclared-agent',
      message: `The contract does not declare the agent "${agent}". Add it under "agents".`,
    };
  }
  const from = chain.at(-1)?.agent;
  if (from !== undefined && contract.agents.get(from)?.delegatesTo?.includes(agent) === false) {
    return {
      reason: 'not-delegable',
      message: `"${from}" may not delegate to "${agent}". See agents.${from}.delegatesTo.`,
    };
  }
  const { maxDepth } = contract.delegation;
  if (chain.length <= maxDepth) return undefined;
  return { reason: 'too-deep', message: `Delegation may go only ${maxDepth} deep. See delegation.maxDepth.` };
}

function reachDenial(
  contract: Contract,
  above: Above,
  request: GrantRequest,
  reach: readonly string[],
): Denial | undefined {
  const { agent, tools = [], dataClasses = [] } = request;
  const tool = tools.find((name) => !reach.includes(name));
  if (tool !== undefined) {
    const bound = contract.agents.get(agent)?.tools.includes(tool)
      ? 'the grant above does not hold it'
      : `agents.${agent}.tools does not list it`;
    return { reason: 'not-narrowing', message: `"${agent}" cannot be given the tool "${tool}": ${bound}.` };
  }
  const dataClass = classBeyond(
    contract,
    { ...above, chain: [...above.chain, { agent, tools: [], expires: 0 }] },
    dataClasses,
  );
  if (dataClass === undefined) return undefined;
  const message = `"${agent}" cannot be given the data class "${dataClass}": it is beyond the person's roles, the agent or the grant above.`;
  return { reason: 'not-narrowing', message };
}

/** They go into a permanent entry, so each must be the contract's own word. */
function declaredClasses({ tools }: Contract, asked: readonly string[]): string[] {
  const declared = new Set([...tools.values()].flatMap(({ dataClasses }) => dataClasses));
  const unknown = asked.find((dataClass) => !declared.has(dataClass));
  if (unknown === undefined) return [...new Set(asked)];
  throw new CustodyError('invalid-input', `No tool in the contract has the data class "${unknown}".`);
}

function allowances(contract: Contract, asked: Readonly<Record<string, number>>): Terms['budgets'] {
  return Object.entries(asked).map(([budget, max]) => {
    const declared = contract.budgets.get(budget);
    if (!declared) throw new CustodyError('invalid-input', `The contract declares no budget named "${budget}".`);
    return { budget, max: Math.min(max, declared.max) };
  });
}
