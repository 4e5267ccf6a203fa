// The entries that a decision becomes.
import { basisUnder, nameAmong, type RunContext, type Whereabouts } from '../authority/context.js';
import type { InForce } from '../authority/in-force.js';
import type { Denied } from '../authority/refusals.js';
import { restrict } from '../authority/restrictions.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Actor, type Body, type Draft, type Entry, type Payloads, SYSTEM } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { canonicalJson, type Json } from '../model/json.js';
import type { Denial } from '../model/reasons.js';
import type { GuardKeys } from '../origins/guard/index-guard.js';
import { about, type Progress, progressOf } from './actions.js';
import { withheldDigest } from './credentials.js';
import type { Decision } from './decide.js';
import type { Facts, ToolCall } from './facts.js';
import type { Keys } from './index-gate.js';
import type { Verdict } from './risk.js';

/** For a tool that an observing contract does not declare. */
const UNDECLARED_TIMEOUT_MS = 300_000;

export interface Proposal extends Whereabouts, Omit<ToolCall, 'action'> {
  readonly id: Id;
  /** The arguments without their credentials. They are what the record holds. */
  readonly redacted: Json;
  readonly causes?: readonly Id[];
  readonly attempt?: number;
  /** More to store with it, such as its id in the host that will run it. */
  readonly payloads?: Payloads;
  /** Picks up the grant's identical call that is still held, if there is one, in place of making another. */
  readonly rejoin?: boolean;
  /** The caller has no way to run the tool itself. */
  readonly committerOnly?: boolean;
  /** It reads an MCP resource, in which not every contract has a say. */
  readonly isResourceRead?: boolean;
}

/** Appends the action with its verdict, and then whichever follows: a suspension, a confirmation, an admission. */
export async function recordProposal(
  transaction: Transaction,
  context: RunContext,
  proposal: Proposal,
  facts: Facts,
  decision: Decision,
): Promise<Progress> {
  const { contract } = context.inForce as InForce;
  const { id, audit } = proposal;
  const { verdict, binds, step } = decision;
  const executor = contract.tools.get(proposal.tool)?.executor === 'committer' ? 'committer' : undefined;
  if (binds && verdict.verdict === 'denied') {
    const fields = { basis: 'enforced', verdict, executor: step === 'standing' ? undefined : executor } as const;
    appendAction(transaction, context, proposal, {
      ...fields,
      keys: present({ doubted: facts.guarding.keys.doubted }),
    });
    if (verdict.suspends) {
      const { actor, grant } = context.links;
      const subject = contract.onViolation === 'suspend-agent' ? actor : ({ type: 'grant', id: grant } as const);
      await restrict(transaction, 'suspension', { subject, actor: SYSTEM, causes: [id] });
    }
    return { status: 'denied', id, reason: verdict.reason, rule: verdict.rule, message: verdict.message };
  }

  const isHeld = binds && verdict.verdict === 'held';
  const expires = isHeld || executor ? transaction.now + contract.approvals.expireAfterMs : undefined;
  const businessKey = step === 'risk' ? facts.businessKey : undefined;
  const call = isHeld ? callKey(transaction, context, proposal) : undefined;
  const keys = present({ call, effect: facts.effect, ...facts.guarding.keys });
  const fields = { basis: basisUnder(context.inForce), verdict, executor, expires, businessKey, keys } as const;
  const entry = appendAction(transaction, context, proposal, fields);
  if (verdict.verdict !== 'denied' && audit?.passed.length) {
    const checks = audit.passed.map((check) => transaction.name(check, 'reported'));
    transaction.append({ ...about(entry), kind: 'confirmation', body: { checks } });
  }
  if (expires !== undefined) return progressOf(transaction, { proposal: entry, approvals: [] });
  return recordAdmission(transaction, context, entry, facts, decision, { actor: context.links.actor });
}

/** For a call in which no contract has a say. It goes ahead unless its authority has ended. */
export function recordUnjudged(
  transaction: Transaction,
  context: RunContext,
  proposal: Proposal,
  denial: Denial | undefined,
): Progress {
  const verdict = denial && ({ verdict: 'denied', ...denial } as const);
  appendAction(transaction, context, proposal, { basis: denial ? 'enforced' : 'reported', verdict });
  return denial ? { status: 'denied', id: proposal.id, ...denial } : { status: 'admitted', id: proposal.id };
}

/** Lets the action run once, and charges its budgets. `causes` are the approvals that it uses up. */
export function recordAdmission(
  transaction: Transaction,
  { inForce }: RunContext,
  proposal: Entry<'action'>,
  { costs }: Facts,
  { step }: Decision,
  { actor, id, attempt, causes }: Pick<Draft, 'id' | 'attempt' | 'causes'> & { readonly actor: Actor },
): Progress {
  const timeoutMs = inForce?.contract.tools.get(proposal.body.tool)?.timeoutMs ?? UNDECLARED_TIMEOUT_MS;
  // An observing gate runs a call that an earlier step would have stopped, and does not charge for it.
  const charged = step === 'risk' ? costs : [];
  const charges =
    charged.length > 0 ? charged.map(({ budget, amount }) => ({ budget: budget.name, amount })) : undefined;
  const keys = charged.some(({ by }) => by) ? { by: charged.map(({ by }) => (by ? [...by] : null)) } : undefined;
  transaction.append({
    kind: 'admission',
    ...about(proposal, actor),
    id,
    attempt,
    causes,
    body: { deadline: transaction.now + timeoutMs, charges },
    payloads: { keys },
  });
  return { status: 'admitted', id: proposal.id };
}

/** Ends an action that was waiting. */
export function deny(transaction: Transaction, proposal: Entry<'action'>, { reason, rule, message }: Denial): Denied {
  const body = { status: 'denied', reason, rule } as const;
  transaction.append({ ...about(proposal), basis: 'enforced', kind: 'outcome', body, payloads: { message } });
  return { status: 'denied', id: proposal.id, reason, rule, message };
}

/** By this digest, a grant that repeats a held call finds it again. */
export function callKey(view: View, { links }: RunContext, call: ToolCall): Id {
  return view.digest('call', links.grant ?? '', call.tool, canonicalJson(call.arguments));
}

/** Most calls have no key, and then store no payload for them. */
function present(keys: Keys & GuardKeys): (Keys & GuardKeys) | undefined {
  const given = Object.entries(keys).filter(([, key]) => key !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

type ActionFields = Pick<Body<'action'>, 'businessKey' | 'executor' | 'expires'> &
  Pick<Draft, 'basis'> & { readonly verdict?: Verdict; readonly keys?: Keys };

function appendAction(
  transaction: Transaction,
  { links, inForce }: RunContext,
  proposal: Proposal,
  { basis, verdict, executor, expires, businessKey, keys }: ActionFields,
): Entry<'action'> {
  const { id, causes, attempt } = proposal;
  const tool = nameAmong(transaction, inForce?.contract.tools, proposal.tool);
  const { reason, rule, risk } = verdict ?? {};
  const message = verdict && 'message' in verdict ? verdict.message : undefined;
  const needs =
    verdict?.verdict === 'held' ? verdict.needs?.map(({ roles, count }) => ({ roles: [...roles], count })) : undefined;
  const isWithheld = expires !== undefined && proposal.redacted !== proposal.arguments;
  const withheld = isWithheld ? withheldDigest(transaction, id, proposal.arguments) : undefined;
  const entry = transaction.append({
    kind: 'action',
    ...links,
    id,
    basis,
    causes,
    attempt,
    body: {
      tool,
      contract: inForce?.entry.id,
      verdict: verdict?.verdict,
      reason,
      rule,
      risk,
      needs,
      executor,
      expires,
      businessKey,
    },
    payloads: Object.assign({}, proposal.payloads, { arguments: proposal.redacted, withheld, message, keys }),
  });
  if (isWithheld) transaction.withhold(entry, proposal.arguments);
  return entry;
}
