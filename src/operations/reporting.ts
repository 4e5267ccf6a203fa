import { contextOf, earlierCopy, nameAmong, type RunContext, type Whereabouts } from '../authority/context.js';
import { type Denied, refuseBreach, repeatRefusal } from '../authority/refusals.js';
import type { Caller } from '../authority/tokens.js';
import type { Recorded } from '../gate/outcomes.js';
import { recordable } from '../ledger/content.js';
import { withMore } from '../ledger/prepared.js';
import type { Transaction } from '../ledger/transaction.js';
import { readsAmong } from '../memory/reads.js';
import { type Body, type Draft, type Payloads, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';

// What an agent says of itself has no effect, so it is recorded even after the agent's authority has ended.

export interface Report<Facts> extends Whereabouts {
  readonly id: Id;
  readonly causes?: readonly Id[];
  /** With any names in the clear. */
  readonly facts: Facts;
  readonly payloads: Payloads;
}

export async function recordDecision(
  transaction: Transaction,
  caller: Caller,
  report: Report<Omit<Body<'decision'>, 'person'>>,
): Promise<Recorded | Denied> {
  const { id, causes, facts, payloads } = report;
  const context = await contextOf(transaction, caller, report);
  const copy = await earlierCopy(transaction, id, ['decision', 'refusal'], context.links);
  if (copy) return copy.kind === 'refusal' ? repeatRefusal(transaction, copy) : { status: 'recorded', id };
  const denied = refuseUnowned(transaction, context, report);
  if (denied) return denied;

  const { type, model, promptVersion, ...figures } = facts;
  const reads = causes && (await readsAmong(transaction, causes));
  const body = {
    type: type && nameAmong(transaction, context.inForce?.contract.decisions, type),
    model: model && transaction.name(model, 'reported'),
    promptVersion: promptVersion && transaction.name(promptVersion, 'reported'),
    ...figures,
    ...reads,
  };
  transaction.append({ kind: 'decision', ...context.links, id, basis: 'reported', causes, body, payloads });
  return { status: 'recorded', id };
}

type CallFacts = Pick<Body<'decision'>, 'model' | 'temperature' | 'seed' | 'inputTokens' | 'outputTokens' | 'cost'>;
type RecordableCall = CallFacts & { readonly payloads: Payloads };

export async function withPayloads({
  prompt,
  chosen,
  ...facts
}: CallFacts & { prompt?: unknown; chosen?: unknown }): Promise<RecordableCall> {
  return { ...facts, payloads: await recordable({ prompt, chosen }) };
}

/** A call that Custody made to a model is a decision of its own, so that it counts in the run's cost. */
export function recordModelCall(
  transaction: Transaction,
  { run, parent }: { readonly run: Id; readonly parent: Id },
  type: 'belief-poll' | 'constraint-extraction',
  { payloads, model, ...facts }: RecordableCall,
): void {
  const body = { ...facts, type, model: model && transaction.name(model, 'reported') };
  transaction.append({ kind: 'decision', basis: 'reported', run, parent, actor: SYSTEM, body, payloads });
}

function refuseUnowned(
  transaction: Transaction,
  { links, inForce }: RunContext,
  { id, facts, payloads }: Report<Omit<Body<'decision'>, 'person'>>,
): Denied | undefined {
  const declared = facts.type === undefined ? undefined : inForce?.contract.decisions.get(facts.type);
  if (!declared || (links.grant && declared.owner === links.actor.id)) return undefined;
  const { owner, escalateTo } = declared;
  const message = `The decision "${facts.type}" belongs to the agent "${owner}".`;
  const refusing = {
    ...links,
    id,
    request: 'decision',
    inForce,
    payloads: withMore(payloads, { asked: facts }),
  } as const;
  const denied = refuseBreach(transaction, refusing, { reason: 'not-owner', message });
  if (!denied) return undefined;
  const roles = escalateTo ? [escalateTo] : [...(inForce?.contract.approvals.escalateTo ?? [])];
  transaction.append({
    kind: 'escalation',
    basis: 'enforced',
    run: links.run,
    parent: id,
    actor: SYSTEM,
    body: { roles },
  });
  return denied;
}

export async function recordPlain<K extends 'reply' | 'run-end'>(
  transaction: Transaction,
  caller: Caller,
  kind: K,
  report: Report<Body<K>>,
): Promise<Recorded> {
  const { id, causes, facts, payloads } = report;
  const { links } = await contextOf(transaction, caller, report);
  if (kind === 'run-end' && links.parent !== links.run) {
    throw new CustodyError('forbidden', 'Only the agent that opened a run can end it.');
  }
  if (!(await earlierCopy(transaction, id, [kind], links))) {
    transaction.append({ kind, ...links, id, basis: 'reported', causes, body: facts, payloads } as Draft);
  }
  return { status: 'recorded', id };
}
