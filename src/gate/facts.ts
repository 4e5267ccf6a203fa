import type { RunContext } from '../authority/context.js';
import { rolesOf } from '../authority/enrolment.js';
import type { InForce } from '../authority/in-force.js';
import type { Terms } from '../authority/narrowing.js';
import { checkStanding, type GrantChain, type Standing, standingOf } from '../authority/standing.js';
import { lookalikeIn } from '../contract/argument-path.js';
import { type BusinessKey, businessKeyOf } from '../contract/business-key.js';
import type { Contract, Tool } from '../contract/contract.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Action } from '../model/action.js';
import { type Body, type Entry, FORMAT_VERSION } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Denial } from '../model/reasons.js';
import type { Guarding } from '../origins/guard/destinations.js';
import { knowsEarlierKeys, recordEarlierKeys } from '../retention/earlier-keys.js';
import { possibleSigners, type Signers } from './approvals.js';
import { type Balance, type Cost, costsOf } from './budgets.js';
import type { Audit } from './checks.js';
import { guardCall, isGuarded, readAlong, UNGUARDED } from './destinations.js';
import { hasBeenUsed } from './duplicates.js';
import { effectOf, isBlindRepeat } from './repeats.js';
import type { SlowFacts } from './slow-facts.js';
import { balancesOf } from './spending.js';

export interface ToolCall {
  readonly tool: string;
  readonly arguments: Json;
  /** What the user's checks and scoring function made of it. */
  readonly audit?: Audit;
  /** The agent's own, from 0 to 1. */
  readonly confidence?: number;
  /** The grant's running action whose place this call takes. Their business key is one use, not two. */
  readonly continues?: Id;
  /** At admission, the action as the ledger has it. */
  readonly action?: Action;
}

/** All that `decide` knows, in the order of the steps that read it. */
export interface Facts extends Omit<ToolCall, 'action'> {
  readonly standing: Standing;

  readonly chain: readonly Terms[];
  /** Of the person on whose behalf the agent acts. */
  readonly roles: readonly string[];

  /** Set if a budget or the business key reads an argument that the call lacks, or has under two spellings. */
  readonly missingArgument?: Denial;
  /** Empty for a retry, which was charged the first time. */
  readonly costs: readonly Cost[];
  readonly balances: readonly Balance[];

  /** What the destination guard made of the call. */
  readonly guarding: Guarding;
  /** A value in the call is at odds with what its run had read. False where no policy asks. */
  readonly valueConflict: boolean;

  readonly businessKey?: BusinessKey;
  readonly isDuplicate: boolean;
  /** For a tool with no business key: the digest of identical calls, and whether one of them is in doubt. */
  readonly effect?: Id;
  readonly isRepeat: boolean;
  /** Absent where a backtest supposes that enough people could sign. */
  readonly signers?: Signers;
  /** At admission, the verdict that it was given when it was proposed. */
  readonly proposedAs?: Body<'action'>;
}

/** The facts that the live gate and a backtest each come by in their own way. */
interface Sources {
  readonly person: Id;
  readonly chain: GrantChain;
  readonly standing: Standing;
  balancesOf(costs: readonly Cost[]): Promise<Balance[]>;
  isDuplicate(businessKey: BusinessKey): boolean | Promise<boolean>;
  isRepeat(effect: Id): Promise<boolean>;
  guard(): Guarding | Promise<Guarding>;
  hasValueConflict(): boolean | Promise<boolean>;
}

export async function gatherFacts(view: View, contract: Contract, call: ToolCall, sources: Sources): Promise<Facts> {
  const { person, chain, standing } = sources;
  const { action, audit, confidence } = call;
  const tool = contract.tools.get(call.tool);
  const priced = costsOf(tool, call.arguments, view.digest);
  const costs = action?.admission || 'reason' in priced ? [] : priced;
  const key = tool?.businessKey && businessKeyOf(tool.businessKey, call.arguments, view.digest);
  const businessKey = key && 'group' in key ? key : undefined;
  const effect = action ? undefined : effectOf(view, tool, call.arguments);
  // The search is costly, so an agent whose authority has ended cannot set one off.
  const maySearch = !checkStanding(standing);
  return {
    tool: call.tool,
    arguments: call.arguments,
    audit,
    confidence,
    standing,
    chain: chain.map(({ body }) => body),
    roles: await rolesOf(view, person),
    missingArgument: 'reason' in priced ? priced : key && 'reason' in key ? key : lookalike(tool, call.arguments),
    costs,
    balances: await sources.balancesOf(costs),
    guarding: maySearch && isGuarded(contract, call.tool) ? await sources.guard() : UNGUARDED,
    valueConflict:
      maySearch && contract.policies.reads(call.tool, 'valueConflict') && (await sources.hasValueConflict()),
    businessKey,
    isDuplicate: !action && businessKey !== undefined && (await sources.isDuplicate(businessKey)),
    effect,
    isRepeat: effect !== undefined && (await sources.isRepeat(effect)),
    signers: await possibleSigners(view, contract, tool, person),
    proposedAs: action?.proposal.body,
  };
}

function lookalike(tool: Tool | undefined, args: Json): Denial | undefined {
  if (!tool) return undefined;
  const read = [
    ...tool.budgets.flatMap(({ sum, by }) => [sum, by].filter((path) => path !== undefined)),
    ...(tool.businessKey ?? []).map(({ path }) => path),
    ...tool.paths,
    ...tool.destinations,
  ];
  const [given, path] = lookalikeIn(args, read) ?? [];
  const message = `The argument "${given}" differs only in letter case from "${path}", which the contract reads. Send only "${path}".`;
  return given === undefined ? undefined : { reason: 'invalid-arguments', message };
}

/** Later than everything that is recorded. */
const NOT_YET = Number.MAX_SAFE_INTEGER;

/** The facts about the action `id`, as the ledger stands under its lock. */
export async function currentFacts(
  transaction: Transaction,
  slow: SlowFacts,
  context: RunContext,
  { entry, contract }: InForce,
  call: ToolCall & { readonly id: Id },
): Promise<Facts> {
  const proposal = (): Entry<'action'> => {
    const position = { ...context.links, v: FORMAT_VERSION, seq: NOT_YET, time: NOT_YET, id: call.id } as const;
    const unrecorded = { ...position, kind: 'action', basis: 'enforced', body: { tool: call.tool } } as const;
    return call.action?.proposal ?? unrecorded;
  };
  const standing = await standingOf(transaction, context, { needsGrant: true });
  if (!checkStanding(standing)) readAlong(slow, contract, context.run.id);
  return gatherFacts(transaction, contract, call, {
    person: context.person,
    chain: context.chain,
    standing,
    isRepeat: (effect) => isBlindRepeat(transaction, contract, effect, context.run.id),
    balancesOf: (costs) =>
      balancesOf(transaction, { entry, contract }, { run: context.run.id, chain: context.chain }, costs),
    async isDuplicate(businessKey) {
      if (!(await knowsEarlierKeys(transaction, entry.id))) slow.get(`keys before ${entry.id}`, recordEarlierKeys);
      return hasBeenUsed(transaction, businessKey, { grant: context.links.grant, continues: call.continues });
    },
    guard: () =>
      slow.get(`destinations of ${call.id} under ${entry.id}`, (ledger) =>
        guardCall(ledger, contract, proposal(), call),
      ),
    hasValueConflict: () => slow.get(`conflicts in ${call.id}`, (ledger) => hasValueConflict(ledger, proposal(), call)),
  });
}

export async function hasValueConflict(ledger: Ledger, entry: Entry<'action'>, call: ToolCall): Promise<boolean> {
  const { conflictsIn } = await import('../origins/conflicts/conflicts.js');
  return (await conflictsIn(ledger, entry, call.arguments)).length > 0;
}
