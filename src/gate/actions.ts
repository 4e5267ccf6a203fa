import type { Denied } from '../authority/refusals.js';
import { childOf } from '../ledger/indexing.js';
import { everyEntry, type View } from '../ledger/view.js';
import { type Action, foldAction, outcomeOf } from '../model/action.js';
import { type Actor, type Basis, type Entry, isKind, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Denial, DenialReason } from '../model/reasons.js';

/** Where an action stands, for the agent that proposed it. */
export type Progress =
  | Denied
  /** Run it now, and report the outcome. No other request is given this answer. */
  | { readonly status: 'admitted'; readonly id: Id }
  /** It waits for a person, or for the committer. Ask again. */
  | {
      readonly status: 'pending';
      readonly id: Id;
      readonly waitsFor: 'approval' | 'committer';
      readonly message: string;
      /** RFC 3339: when it expires or, once the committer has it, when it times out. */
      readonly deadline: string;
      readonly executor?: 'committer';
    }
  /** The committer ran it. */
  | { readonly status: 'ok' | 'error' | 'unknown'; readonly id: Id; readonly result?: Json };

export const EXPIRED: Denial = { reason: 'proposal-expired', message: 'Nobody approved and ran it before it expired.' };

export async function actionOf(view: View, proposal: Entry<'action'>): Promise<Action> {
  return foldAction(proposal, await view.fold(childOf(proposal.id), everyEntry));
}

export async function requireAction(view: View, id: Id): Promise<Action> {
  const entry = await view.get(id);
  if (isKind(entry, 'action') && entry.basis !== 'imported') return actionOf(view, entry);
  throw new CustodyError('not-found', `No action with the id ${id} was proposed here.`);
}

/** The fields of an entry about an action. */
export function about(
  { id, run, basis }: Entry,
  actor: Actor = SYSTEM,
): { run?: Id; parent: Id; basis: Basis; actor: Actor } {
  return { run, parent: id, basis, actor };
}

export function needsApproval({ basis, body }: Entry<'action'>): boolean {
  return basis === 'enforced' && body.verdict === 'held';
}

/** What any request is told, other than the one that was admitted. */
export async function progressOf(view: View, action: Action): Promise<Progress> {
  const { proposal, admission, ending } = action;
  const { id, body } = proposal;
  const status = outcomeOf(action, view.now);
  if (admission && body.executor !== 'committer') {
    const message = 'This action has been admitted once, and cannot run again.';
    return { status: 'denied', id, reason: 'already-admitted', message };
  }
  const { message, result } = await view.payloadsOf(ending ?? proposal, ['message', 'result']);
  if (status === 'pending')
    return {
      status,
      id,
      waitsFor: !admission && needsApproval(proposal) ? 'approval' : 'committer',
      message: String(admission ? 'The committer is running it.' : (message ?? 'It waits for the committer.')),
      deadline: new Date(admission?.body.deadline ?? body.expires ?? view.now).toISOString(),
      executor: body.executor,
    };
  if (status !== 'denied') return { status, id, result };
  if (!ending && body.expires !== undefined) return { status, id, ...EXPIRED };
  const { reason, rule } = (ending ?? proposal).body;
  return { status, id, reason: reason as DenialReason, rule, message: String(message ?? '') };
}
