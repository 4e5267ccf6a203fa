import type { Contract } from '../contract/contract.js';
import { childOf, undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, type View } from '../ledger/view.js';
import type { AgentContext } from '../memory/access.js';
import { type Holding, holdingsIn } from '../memory/holdings.js';
import type { Comparison } from '../memory/model/comparison.js';
import { type Entry, isKind, type Payloads, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';

interface PollRequest {
  readonly id: Id;
  /** The places whose agents can be asked. */
  readonly reachable: readonly { readonly place: Id; readonly external?: boolean }[];
  /** The most restatements in the whole run. */
  readonly cap: number;
  /** The share of the agents that are up to date to ask as well. */
  readonly sample: number;
}

/** Chooses whom to ask, under the lock, so that processes share the cap. With nobody to ask it records nothing. */
export async function planPoll(
  transaction: Transaction,
  { links, inForce }: AgentContext,
  { id, reachable, cap, sample }: PollRequest,
): Promise<Entry<'poll'> | undefined> {
  const { current, byPlace, polled, asked } = await holdingsIn(transaction, links.run);
  if (!current || current.body.constraints.length === 0) return undefined;
  const isNews = ({ place, since }: Holding): boolean => (polled.get(place) ?? 0) < Math.max(current.seq, since.seq);
  const candidates = reachable.flatMap(({ place, external }) => {
    const held = byPlace.get(place);
    if (!held || !isNews(held) || !(held.missed || sampleDraw(transaction, held) < sample)) return [];
    return { ...held, isExternal: external ?? reachesOutside(inForce?.contract, held.agent) };
  });
  if (candidates.length === 0) return undefined;
  const chosen = candidates
    .sort((a, b) => +b.isExternal - +a.isExternal || +!a.missed - +!b.missed || a.since.seq - b.since.seq)
    .map(({ place }) => place);
  const room = Math.max(0, cap - asked);
  const body = { objectives: current.id, asked: chosen.slice(0, room), capped: chosen.slice(room) };
  return transaction.append({ ...links, kind: 'poll', id, basis: 'reported', body });
}

/** A number from 0 up to 1, fixed until the agent next refreshes, so that repeated polls do not raise its chance. */
function sampleDraw(view: View, { since }: Holding): number {
  return Buffer.from(view.digest('sample', since.id)).reduce((sum, byte) => (sum * 31 + byte) % 65_521, 0) / 65_521;
}

function reachesOutside(contract: Contract | undefined, agent: string): boolean {
  return !!contract?.agents.get(agent)?.tools.some((tool) => contract.tools.get(tool)?.blastRadius !== 'internal');
}

interface BeliefReport {
  readonly id: Id;
  readonly poll: Id;
  readonly holder: Id;
  readonly comparison?: Comparison;
  readonly payloads: Payloads;
}

/** Gives nothing if that agent's answer to that poll is already recorded. */
export async function recordBelief(
  transaction: Transaction,
  { links }: AgentContext,
  { id, holder, comparison, payloads, ...answered }: BeliefReport,
): Promise<Entry<'belief'> | undefined> {
  const poll = await transaction.get(answered.poll);
  if (!isKind(poll, 'poll') || poll.parent !== links.parent || !poll.body.asked.includes(holder)) {
    throw new CustodyError('not-found', `This agent began no poll ${answered.poll} that asks ${holder}.`);
  }
  const earlier = await transaction.fold(childOf(poll.id), everyEntry);
  if (earlier.some((entry) => entry.kind === 'belief' && entry.body.holder === holder)) return undefined;
  const held = (await holdingsIn(transaction, links.run)).byPlace.get(holder) as Holding;
  const place = (await transaction.get(holder)) as Entry<'trigger' | 'delegation' | 'handoff'>;
  const named = (ids: readonly string[]): string[] => ids.map((text) => undeclared(text, transaction.digest));
  // An agent is not faulted for leaving out a constraint that it knows of and was not given.
  const isOwed = (name: string): boolean =>
    held.constraints.includes(name) || !held.objectives.body.constraints.includes(name);
  return transaction.append({
    ...{ kind: 'belief', id, basis: 'reported', run: links.run, parent: poll.id, actor: SYSTEM, payloads },
    grant: place.kind === 'trigger' ? place.grant : place.body.grant,
    body: {
      ...{ holder, agent: held.agent, objectives: poll.body.objectives },
      comparison: comparison && {
        asserts: named(comparison.asserts),
        contradicts: named(comparison.contradicts),
        omits: named(comparison.omits).filter(isOwed),
      },
    },
  });
}
