import { disabling } from '../authority/enrolment.js';
import { contractInForce, digestOf, type InForce, sourceOf } from '../authority/in-force.js';
import { humanOf } from '../authority/people.js';
import type { Signed } from '../authority/signatures.js';
import type { ContractSource } from '../contract/contract.js';
import { diffContracts } from '../contract/diff.js';
import { childOf, ofKind } from '../ledger/indexing.js';
import { isLost } from '../ledger/loss.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, latestEntry, type View } from '../ledger/view.js';
import type { Actor, Draft, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { CONTRACT_CHANGED } from './lapses.js';
import { deny } from './record.js';
import { waitingActions } from './waiting.js';

export interface Change {
  /** It must have been compiled, and so be free of mistakes. */
  readonly source: ContractSource;
  readonly actor: Actor;
  /** Who made the change, where no enrolled person did: the account that ran the command. */
  readonly author?: string;
  /** Record it only if the ledger has no contract yet. */
  readonly firstUse?: boolean;
}

export interface Applied {
  /** `proposed` waits for a second signer. `differs` is for first use, where another contract is in force. */
  readonly status: 'applied' | 'unchanged' | 'proposed' | 'differs';
  readonly id: Id;
  readonly diff: string;
}

export async function applyContract(
  transaction: Transaction,
  { source, actor, author, firstUse }: Change,
): Promise<Applied> {
  const digest = digestOf(source);
  const before = (await replacesLost(transaction, digest, firstUse)) ? undefined : await contractInForce(transaction);
  if (before?.entry.body.digest === digest) return { status: 'unchanged', id: before.entry.id, diff: '' };
  const diff = diffContracts(before && (await sourceOf(transaction, before.entry)), source);
  if (before && firstUse) return { status: 'differs', id: before.entry.id, diff };

  const fields = { basis: 'enforced', actor, payloads: { ...source, diff, author } } as const;
  if (!before?.contract.changes) {
    return {
      status: 'applied',
      id: await putInForce(transaction, before, { ...fields, kind: 'contract', body: { digest } }),
      diff,
    };
  }
  if (actor.type !== 'person') {
    throw new CustodyError(
      'forbidden',
      'This contract needs a second signer for its changes, so the first must be named. Pass --as.',
    );
  }
  const same = (await openProposals(transaction, before)).find(
    (open) => open.body.digest === digest && open.actor?.id === actor.id,
  );
  const { id } =
    same ?? transaction.append({ ...fields, kind: 'contract-proposal', body: { digest, base: before.entry.id } });
  return { status: 'proposed', id, diff };
}

/** A contract whose text was lost can ask for no second signer. First use puts only the very same text back. */
async function replacesLost(view: View, digest: string, firstUse: boolean | undefined): Promise<boolean> {
  const latest = (await view.fold(ofKind('contract'), latestEntry)) as Entry<'contract'> | undefined;
  return !!latest && (!firstUse || latest.body.digest === digest) && isLost(view, latest);
}

/** The proposed changes to this contract that nobody has rejected, and whose author has not been disabled since. */
export async function openProposals(view: View, { entry }: InForce): Promise<Entry<'contract-proposal'>[]> {
  const proposals = (await view.fold(ofKind('contract-proposal'), everyEntry)) as Entry<'contract-proposal'>[];
  const open: Entry<'contract-proposal'>[] = [];
  for (const proposal of proposals.filter(({ body }) => body.base === entry.id)) {
    if (await isLost(view, proposal)) continue;
    const isAnswered = (await view.fold(childOf(proposal.id), everyEntry)).length > 0;
    const author = await humanOf(view, proposal.actor?.id as Id);
    if (!isAnswered && !(await disabling(view, author, proposal.seq))) open.push(proposal);
  }
  return open;
}

/** The second signer's approval, already checked, puts the proposal in force. */
export async function countersign(
  transaction: Transaction,
  before: InForce,
  proposal: Entry<'contract-proposal'>,
  signer: Id,
  { key, signature }: Signed,
): Promise<Id> {
  const body = { digest: proposal.body.digest, proposal: proposal.id, signer, key, signature };
  const payloads = { ...(await transaction.payloadsOf(proposal)), ...(await sourceOf(transaction, proposal)) };
  return putInForce(transaction, before, {
    kind: 'contract',
    basis: 'enforced',
    actor: proposal.actor,
    body,
    payloads,
  });
}

async function putInForce(
  transaction: Transaction,
  before: InForce | undefined,
  draft: Draft<'contract'>,
): Promise<Id> {
  const { id } = transaction.append(draft);
  for (const { proposal } of before ? await waitingActions(transaction, before) : [])
    deny(transaction, proposal, CONTRACT_CHANGED);
  return id;
}
