import { disabling, holdersOfRoles, type Member, memberOf } from '../authority/enrolment.js';
import { isSigned, type Signable, statementOf } from '../authority/signatures.js';
import type { Statement } from '../authority/statement.js';
import type { Contract, Tool } from '../contract/contract.js';
import { ofKind } from '../ledger/indexing.js';
import { latestEntry, type View } from '../ledger/view.js';
import type { Action } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';

/** Who may sign something, and how many must. */
export interface Quorum {
  readonly roles: readonly string[];
  readonly count: number;
  /** The person who asked, unless the contract lets them sign. */
  readonly excluded?: Id;
}

/** The escalation roles join the tool's own once the proposal has waited long enough. They never stand in for none. */
function quorumFor({ approvals }: Contract, tool: Tool, requester: Id, waitedMs: number): Quorum {
  const isEscalated = tool.approvers.length > 0 && waitedMs >= approvals.escalateAfterMs;
  return {
    roles: [...new Set([...tool.approvers, ...(isEscalated ? approvals.escalateTo : [])])],
    count: tool.signatures,
    excluded: approvals.allowOwn ? undefined : requester,
  };
}

/** Who may now sign an action that is held under this contract. */
export async function quorumOfHeld(
  view: View,
  contract: Contract,
  { run, time, body }: Entry<'action'>,
): Promise<Quorum> {
  const trigger = (await view.get(run as Id)) as Entry<'trigger'>;
  return quorumFor(contract, contract.tools.get(body.tool) as Tool, trigger.body.person as Id, view.now - time);
}

/** The approvals that would admit a held action now, if there are enough. */
export async function approvalsFor(view: View, contract: Contract, action: Action): Promise<Id[] | undefined> {
  const quorum = await quorumOfHeld(view, contract, action.proposal);
  const valid = await validApprovals(view, action, quorum);
  return valid.length >= quorum.count ? valid.map(({ id }) => id) : undefined;
}

/** Why this human cannot sign, or undefined if they can. */
export function barTo({ ids, roles, keys, isDisabled }: Member, quorum: Quorum): string | undefined {
  if (isDisabled) return 'they are disabled';
  if (quorum.excluded !== undefined && ids.includes(quorum.excluded)) return 'it is their own request';
  if (!roles.some((role) => quorum.roles.includes(role)))
    return `they do not hold the role ${quorum.roles.join(' or ')}`;
  return keys.length === 0 ? 'they have no signing key enrolled' : undefined;
}

export interface Signers {
  readonly roles: readonly string[];
  /** How many people could sign. Counting stops once there are enough. */
  readonly count: number;
}

/** Who could ever approve this person's call of the tool, the escalation roles included. */
export async function possibleSigners(
  view: View,
  contract: Contract,
  tool: Tool | undefined,
  requester: Id,
): Promise<Signers> {
  if (!tool) return { roles: [], count: 0 };
  const quorum = quorumFor(contract, tool, requester, Number.POSITIVE_INFINITY);
  return { roles: quorum.roles, count: await countSigners(view, quorum) };
}

export async function countSigners(view: View, quorum: Quorum): Promise<number> {
  const able = new Set<Id>();
  for (const person of await holdersOfRoles(view, quorum.roles)) {
    const member = await memberOf(view, person);
    if (!barTo(member, quorum) && able.add(member.id).size >= quorum.count) break;
  }
  return able.size;
}

export async function statementFor(view: View, entry: Signable): Promise<Statement> {
  const genesis = (await view.fold(ofKind('genesis'), latestEntry)) as Entry<'genesis'>;
  return statementOf(genesis.body.origin, entry);
}

/** The approvals that count now: one for each human who still holds the role and the key, and was not disabled since. */
export async function validApprovals(
  view: View,
  { proposal, approvals }: { readonly proposal: Signable } & Pick<Action, 'approvals'>,
  quorum: Quorum,
): Promise<Entry<'approval'>[]> {
  const valid: Entry<'approval'>[] = [];
  const counted = new Set<string>();
  for (const approval of approvals) {
    const member = await memberOf(view, approval.actor?.id as Id);
    const { key } = approval.body;
    if (counted.has(member.id) || counted.has(key) || barTo(member, quorum) || !member.keys.includes(key)) continue;
    if (await disabling(view, member, approval.seq)) continue;
    if (!isSigned('approval', await statementFor(view, proposal), approval.body)) continue;
    counted.add(member.id).add(key);
    valid.push(approval);
  }
  return valid;
}
