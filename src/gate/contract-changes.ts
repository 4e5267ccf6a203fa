import { disabling } from '../authority/enrolment.js';
import { contractAt, contractInForce, digestOf, type InForce, saysTheSame, sourceOf } from '../authority/in-force.js';
import { humanOf } from '../authority/people.js';
import type { Signed } from '../authority/signatures.js';
import { revocationBehind } from '../authority/tokens.js';
import type { Contract, ContractSource } from '../contract/contract.js';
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
  readonly source: ContractSource;
  /** The source, compiled. */
  readonly contract: Contract;
  readonly actor: Actor;
  /** Who made the change, where no enrolled person did: the account that ran the command. */
  readonly author?: string;
  /** The `token` entry with which it was asked for. A proposal ends with that token. */
  readonly madeWith?: Id;
  /** Record it only if the ledger has no contract yet. */
  readonly firstUse?: boolean;
  /** Record nothing, and answer `differs` if there is a change. */
  readonly dryRun?: boolean;
}

export interface Applied {
  /** `proposed` waits for a second signer. `differs` is for first use or a dry run, which changed nothing. */
  readonly status: 'applied' | 'unchanged' | 'proposed' | 'differs';
  /** Absent only for a dry run on a ledger that has no contract. */
  readonly id?: Id;
  readonly diff: string;
  /** The waiting actions that the change denies, or would. */
  readonly denies: readonly Entry<'action'>[];
}

export async function applyContract(
  transaction: Transaction,
  { source, contract, actor, author, madeWith, firstUse, dryRun }: Change,
): Promise<Applied> {
  const digest = digestOf(source);
  const before = (await replacesLost(transaction, digest, firstUse)) ? undefined : await contractInForce(transaction);
  if (before?.entry.body.digest === digest) return { status: 'unchanged', id: before.entry.id, diff: '', denies: [] };
  const diff = diffContracts(before && (await sourceOf(transaction, before.entry)), source);
  if (before && firstUse) return { status: 'differs', id: before.entry.id, diff, denies: [] };
  const denies = await deniedBy(transaction, before, contract);
  if (dryRun) return { status: 'differs', id: before?.entry.id, diff, denies };

  const fields = { basis: 'enforced', actor, payloads: { ...source, diff, author } } as const;
  if (!before?.contract.changes) {
    const id = putInForce(transaction, { ...fields, kind: 'contract', body: { digest } }, denies);
    return { status: 'applied', id, diff, denies };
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
    same ??
    transaction.append({ ...fields, kind: 'contract-proposal', body: { digest, base: before.entry.id, madeWith } });
  return { status: 'proposed', id, diff, denies };
}

/** A signature covers the rules under which the action was judged, so any change to them ends every wait. */
export async function deniedBy(view: View, before: InForce | undefined, next: Contract): Promise<Entry<'action'>[]> {
  if (!before || saysTheSame(before.contract, next)) return [];
  return (await waitingActions(view, before)).map(({ proposal }) => proposal);
}

/** A contract whose text was lost can ask for no second signer. First use puts only the very same text back. */
async function replacesLost(view: View, digest: string, firstUse: boolean | undefined): Promise<boolean> {
  const latest = (await view.fold(ofKind('contract'), latestEntry)) as Entry<'contract'> | undefined;
  return !!latest && (!firstUse || latest.body.digest === digest) && isLost(view, latest);
}

/** The proposed changes to this contract that nobody has rejected, and whose author and token still stand. */
export async function openProposals(view: View, { entry }: InForce): Promise<Entry<'contract-proposal'>[]> {
  const proposals = (await view.fold(ofKind('contract-proposal'), everyEntry)) as Entry<'contract-proposal'>[];
  const open: Entry<'contract-proposal'>[] = [];
  for (const proposal of proposals.filter(({ body }) => body.base === entry.id)) {
    if ((await isLost(view, proposal)) || (await revocationBehind(view, proposal.body.madeWith))) continue;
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
  const denies = await deniedBy(transaction, before, await contractAt(transaction, proposal));
  return putInForce(
    transaction,
    { kind: 'contract', basis: 'enforced', actor: proposal.actor, body, payloads },
    denies,
  );
}

function putInForce(transaction: Transaction, draft: Draft<'contract'>, denies: readonly Entry<'action'>[]): Id {
  const { id } = transaction.append(draft);
  for (const proposal of denies) deny(transaction, proposal, CONTRACT_CHANGED);
  return id;
}
