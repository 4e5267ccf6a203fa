import type { Policies } from './policy/policies.js';
import type { AgentSettings, BudgetSettings, Settings, ToolSettings } from './schema.js';

/** A read is recorded as an action of this name, so that whatever looks at tools' results sees what was read too. */
export const READ = 'resources/read';

/** The texts of a contract, which the ledger stores. */
export type ContractSource = { readonly yaml: string; readonly policies?: string };

export type Agent = Readonly<AgentSettings & { name: string }>;

export type Tool = Readonly<
  Omit<ToolSettings, 'risk' | 'approvers' | 'timeout' | 'untrusted'> & {
    name: string;
    untrusted: NonNullable<ToolSettings['untrusted']>;
    risk: number;
    /** Roles. Empty means that nobody can approve. */
    approvers: readonly string[];
    timeoutMs: number;
    /** Every budget that a call is charged to. */
    budgets: readonly Budget[];
  }
>;

/** What an outsider may have written of some content: all of it, none, or these fields. */
export type Untrusted = boolean | readonly string[];

/** One value of a business key. Tools whose keys have parts of the same names share them. */
export type KeyPart = { readonly name: string; readonly path: string };

export type Budget = {
  readonly name: string;
  readonly tools: readonly string[];
  /** The path of the argument that a call is charged. Absent: each call is charged 1. */
  readonly sum?: string;
  /** The most that may be charged within `perMs`: the file's `calls` or `max`. */
  readonly max: number;
  readonly perMs: number;
  /** The path of an argument, each of whose values has an allowance of its own. */
  readonly by?: string;
  /** Who shares one allowance. */
  readonly scope: BudgetSettings['scope'];
};

export type Approvals = Readonly<
  Omit<Settings['approvals'], 'escalateAfter' | 'expireAfter'> & { escalateAfterMs: number; expireAfterMs: number }
>;

/** A checked contract, with every default applied. */
export type Contract = Readonly<
  Omit<Settings, 'agents' | 'tools' | 'budgets' | 'approvals' | 'policies'> & {
    agents: ReadonlyMap<string, Agent>;
    tools: ReadonlyMap<string, Tool>;
    budgets: ReadonlyMap<string, Budget>;
    approvals: Approvals;
    policies: Policies;
  }
>;

const DEFAULT_RISK = {
  internal: { read: 0, write: 0.5 },
  external: { read: 0.5, write: 0.7 },
  irreversible: { read: 0.9, write: 0.9 },
};

/** A tool that names its own signers would never ask them below `confirm`, so its default is no lower. */
function defaultRisk(tool: Omit<ToolSettings, 'timeout'>, { confirm }: Settings['thresholds']): number {
  const namesSigners = (tool.approvers?.length ?? 0) > 0 || tool.signatures > 1;
  return Math.max(DEFAULT_RISK[tool.blastRadius][tool.effect], namesSigners ? confirm : 0);
}

export function contractOf(settings: Settings, policies: Policies): Contract {
  const { escalateAfter, expireAfter, ...approvals } = settings.approvals;
  const budgets = mapValues(settings.budgets, budgetOf);
  const allBudgets = [...budgets.values()];
  return {
    ...settings,
    agents: mapValues(settings.agents, (agent, name) => ({ name, ...agent })),
    tools: mapValues(settings.tools, ({ timeout, ...tool }, name) => ({
      name,
      ...tool,
      risk: tool.risk ?? defaultRisk(tool, settings.thresholds),
      // Declaring resource reads lets policies judge them. It says nothing of who wrote the resources.
      untrusted: tool.untrusted ?? name === READ,
      approvers: tool.approvers ?? approvals.approvers,
      timeoutMs: timeout,
      budgets: allBudgets.filter((budget) => budget.tools.includes(name)),
    })),
    budgets,
    approvals: { ...approvals, escalateAfterMs: escalateAfter, expireAfterMs: expireAfter },
    policies,
  };
}

function budgetOf({ calls, max, per, ...budget }: BudgetSettings, name: string): Budget {
  // The schema requires exactly one of the two.
  return { name, ...budget, max: (calls ?? max) as number, perMs: per };
}

function mapValues<From, To>(map: Map<string, From>, convert: (value: From, name: string) => To): Map<string, To> {
  return new Map(Array.from(map, ([name, value]) => [name, convert(value, name)]));
}
