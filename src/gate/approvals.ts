import { disabling, holdersOfRoles, type Member, memberOf, rolesSince } from '../authority/enrolment.js';
import { signerOf } from '../authority/sign-in.js';
import { isSigned, type Signable, statementOf } from '../authority/signatures.js';
import type { Statement } from '../authority/statement.js';
import type { Contract, Tool } from '../contract/contract.js';
import { ofKind } from '../ledger/indexing.js';
import { latestEntry, type View } from '../ledger/view.js';
import type { Action } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { missingFrom, type Need, needOf, rolesIn, withEscalation } from './needs.js';

/** Who may sign something, and how many must. */
export interface Quorum {
  /** Each must be met. One signer counts towards every one whose role they hold. */
  readonly needs: readonly Need[];
  /** The person who asked, unless the contract lets them sign. */
  readonly excluded?: Id;
  /** Whoever set the run off under that person's grant, who is excluded likewise. */
  readonly sender?: Id;
  /** The position of the proposal. A key or role that was given later does not count. */
  readonly proposedAt: number;
}

/** What a held action needs, before any escalation. */
export function needsOfHeld({ tools }: Contract, { body }: Entry<'action'>): readonly Need[] {
  return body.needs ?? [needOf(tools.get(body.tool))];
}

/** Who may now sign an action that is held under this contract. */
export async function quorumOfHeld(view: View, contract: Contract, proposal: Entry<'action'>): Promise<Quorum> {
  const { approvals } = contract;
  const trigger = (await view.get(proposal.run as Id)) as Entry<'trigger'>;
  const joining = view.now - proposal.time >= approvals.escalateAfterMs ? approvals.escalateTo : [];
  return {
    needs: needsOfHeld(contract, proposal).map((need) => withEscalation(need, joining)),
    excluded: approvals.allowOwn ? undefined : trigger.body.person,
    sender: approvals.allowOwn ? undefined : trigger.body.sender,
    proposedAt: proposal.seq,
  };
}

/** The approvals that would admit a held action now, if there are enough. */
export async function approvalsFor(view: View, contract: Contract, action: Action): Promise<Id[] | undefined> {
  const { approvals, missing } = await countApprovals(
    view,
    action,
    await quorumOfHeld(view, contract, action.proposal),
  );
  return missing === 0 ? approvals.map(({ id }) => id) : undefined;
}

/** Why this human cannot sign, or undefined if they can. */
export function barTo(
  { ids, roles, groupRoles, keys, isDisabled, signIn }: Member,
  quorum: Omit<Quorum, 'proposedAt'>,
): string | undefined {
  const wanted = rolesIn(quorum.needs);
  if (isDisabled) return 'they are disabled';
  if (ids.some((id) => id === quorum.excluded || id === quorum.sender)) return 'it is their own request';
  if (!roles.some((role) => wanted.includes(role))) {
    if (signIn) return `their groups do not give this sign-in the role ${wanted.join(' or ')}`;
    if (groupRoles.some((role) => wanted.includes(role))) return 'their role counts only under a company sign-in';
    return `they do not hold the role ${wanted.join(' or ')}`;
  }
  return keys.length === 0 ? 'they have no signing key enrolled' : undefined;
}

/** By role, humans who could sign. Each list stops once it is long enough for any need. */
export type Signers = ReadonlyMap<string, readonly Id[]>;

/** Who could ever approve this person's call of the tool, whichever of its policies match. */
export async function possibleSigners(
  view: View,
  { approvals, policies }: Contract,
  tool: Tool | undefined,
  requester: Id,
): Promise<Signers> {
  const signers = new Map<string, Id[]>();
  if (!tool) return signers;
  const asked = [tool, ...policies.demandsOn(tool.name)];
  const count = Math.max(...asked.map(({ signatures = 1 }) => signatures));
  const excluded = approvals.allowOwn ? undefined : requester;
  for (const role of new Set([...asked.flatMap(({ approvers = [] }) => approvers), ...approvals.escalateTo])) {
    signers.set(role, await ableToSign(view, { roles: [role], count }, excluded));
  }
  return signers;
}

/** No more than the need asks for. Someone whose role comes from a group is among them, since they can sign in again. */
export async function ableToSign(view: View, need: Need, excluded: Id | undefined): Promise<Id[]> {
  const able = new Set<Id>();
  for (const person of await holdersOfRoles(view, need.roles)) {
    const member = await memberOf(view, person);
    const roles = [...member.roles, ...member.groupRoles];
    if (!barTo({ ...member, roles }, { needs: [need], excluded }) && able.add(member.id).size >= need.count) break;
  }
  return [...able];
}

export async function statementFor(view: View, entry: Signable): Promise<Statement> {
  const genesis = (await view.fold(ofKind('genesis'), latestEntry)) as Entry<'genesis'>;
  return statementOf(genesis.body.origin, entry);
}

export interface Counted {
  readonly approvals: Entry<'approval'>[];
  /** How many more people must sign. */
  readonly missing: number;
  /** The needs that are not yet met, each with the count that it lacks. */
  readonly unmet: readonly Need[];
}

/**
 * The approvals that count now: one for each human who held the role and the key when it was proposed, holds them
 * still, and was not disabled since signing.
 */
export async function countApprovals(
  view: View,
  { proposal, approvals }: { readonly proposal: Signable } & Pick<Action, 'approvals'>,
  quorum: Quorum,
): Promise<Counted> {
  const valid = new Map<Entry<'approval'>, readonly string[]>();
  const counted = new Set<string>();
  for (const approval of approvals) {
    const member = await signerOf(view, approval.actor?.id as Id, approval.body.signIn);
    const { key } = approval.body;
    if (counted.has(member.id) || counted.has(key) || !member.keys.includes(key)) continue;
    const roles = (await rolesSince(view, member, key, quorum.proposedAt)) ?? [];
    if (barTo({ ...member, roles }, quorum) || (await disabling(view, member, approval.seq))) continue;
    if (!isSigned('approval', await statementFor(view, proposal), approval.body)) continue;
    counted.add(member.id).add(key);
    valid.set(approval, roles);
  }
  return { approvals: [...valid.keys()], ...missingFrom(quorum.needs, [...valid.values()]) };
}
