import { contractAt } from '../authority/in-force.js';
import type { Caller } from '../authority/tokens.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Entry, type Payloads, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { about, requireAction } from './actions.js';
import { isExecutorOf } from './admit.js';

export interface Recorded {
  readonly status: 'recorded';
  readonly id: Id;
}

export interface Ending {
  readonly action: Id;
  /** An executor says `unknown` when it cannot tell whether the effect happened. */
  readonly status: 'ok' | 'error' | 'unknown';
  /** Of an error: the tool said that it changed nothing, or it was never started. */
  readonly noEffect?: boolean;
  /** The admission under which it ran. It matters once there has been a second attempt. */
  readonly admission?: Id;
  readonly payloads: Payloads;
}

/** The executor's word on how it went. It is taken after a revocation too, and after the deadline. */
export async function recordOutcome(
  transaction: Transaction,
  caller: Caller,
  ended: Ending,
): Promise<Recorded & { readonly outcome: Ending['status'] }> {
  const { proposal, admission, ending } = await requireAction(transaction, ended.action);
  if (!isExecutorOf(proposal, caller)) throw new CustodyError('forbidden', "That action was not this token's to run.");
  if (!admission && proposal.basis !== 'reported') throw new CustodyError('conflict', 'That action was not admitted.');
  const isInDoubt = ended.status === 'error' && !ended.noEffect && (await reachesOutside(transaction, proposal));
  const status = statusAfter(admission, isInDoubt ? { ...ended, status: 'unknown' } : ended);
  if (ending && (status === ending.body.status || status === 'unknown')) {
    return { status: 'recorded', id: ending.id, outcome: ending.body.status as Ending['status'] };
  }
  // A person's settlement is a belief, and the executor knows better. The record keeps both.
  if (ending && ending.body.status !== 'unknown' && ending.actor?.type !== 'person') {
    throw new CustodyError('conflict', `That action already ended as "${ending.body.status}".`);
  }
  const links = about(proposal, proposal.body.executor === 'committer' ? SYSTEM : proposal.actor);
  const body = { status, noEffect: (status === 'error' && ended.noEffect) || undefined };
  const draft = { kind: 'outcome', ...links, attempt: admission?.attempt, body, payloads: ended.payloads } as const;
  return { status: 'recorded', id: transaction.append(draft).id, outcome: status };
}

/**
 * Whether the contract that judged the call makes it an external or irreversible write. Such a tool can fail after its
 * effect, as when the bank takes a request and the connection then drops.
 */
export async function reachesOutside(view: View, { body }: Entry<'action'>): Promise<boolean> {
  if (body.contract === undefined) return false;
  const { tools } = await contractAt(view, (await view.get(body.contract)) as Entry<'contract'>);
  const tool = tools.get(body.tool);
  return tool?.effect === 'write' && tool.blastRadius !== 'internal';
}

/** Once an action has been tried again, any attempt can show that the effect happened, and none that it did not. */
function statusAfter(latest: Entry<'admission'> | undefined, { status, admission }: Ending): Ending['status'] {
  if (latest?.attempt === undefined || status === 'ok') return status;
  if (admission === latest.id) return 'unknown';
  throw new CustodyError(
    'conflict',
    `Attempt ${latest.attempt} has been admitted, and this report does not name its admission.`,
  );
}
