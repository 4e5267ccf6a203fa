import type { Ledger } from '../ledger/ledger.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Lineage, Lineages } from '../steps/lineage.js';
import { inOrder, runSoFar } from './run-so-far.js';
import { type Seat, Seats } from './seats.js';

interface Rule {
  readonly payload: string;
  /** A `result` entered the run here. A `message` is an agent's words, and a `prompt` repeats much else. */
  readonly role: 'result' | 'message' | 'prompt';
  /** Where the entry only records a reading: the entries that hold what was read. */
  holders?(entry: Entry): readonly Id[];
  /** Who saw it, and whose knowledge it may carry. */
  route(lineage: Lineage, seats: Seats): { readonly to: Seat | undefined; readonly from: readonly Seat[] };
}

const read: Rule['route'] = (lineage, seats) => ({ to: seats.of(lineage), from: [] });
const returned: Rule['route'] = (lineage, seats) => ({
  to: seats.of(lineage),
  from: seats.startedBy(lineage.entry.parent),
});
const passed: Rule['route'] = (lineage, seats) => ({ to: seats.of(lineage), from: [seats.makerOf(lineage)] });
const answered: Rule['route'] = (lineage, seats) => ({ to: seats.of(lineage).giver, from: [seats.of(lineage)] });

/** What counts as seen, beside the person's request. */
const SEEN: Partial<Record<Kind, Rule>> = {
  outcome: { payload: 'result', role: 'result', route: returned },
  delegation: { payload: 'task', role: 'message', route: passed },
  handoff: { payload: 'content', role: 'message', route: passed },
  reply: { payload: 'content', role: 'message', route: answered },
  recall: { payload: 'content', role: 'result', route: read, holders: ({ body }: Entry<'recall'>) => body.facts },
  'state-read': { payload: 'value', role: 'result', route: read, holders: ({ causes = [] }) => causes },
  decision: { payload: 'prompt', role: 'prompt', route: read },
};

/** Whom an entry's content reached, and whose knowledge it may carry. */
export function routeOf(lineage: Lineage, seats: Seats): ReturnType<Rule['route']> | undefined {
  return SEEN[lineage.entry.kind]?.route(lineage, seats);
}

/** One piece of content that reached an agent. */
export interface Seen extends Pick<Rule, 'payload' | 'role'> {
  /** Its arrival. */
  readonly lineage: Lineage;
  /** The entry whose payload it is. */
  readonly holder: Entry;
  /** The step to show for it: for a tool's result, the action. */
  readonly step: Lineage;
  readonly to: Seat;
  readonly from: readonly Seat[];
  /** It is a delegation or handoff on the chain of the step in question. */
  readonly isOnChain: boolean;
}

export interface Horizon {
  readonly seat: Seat;
  /** Newest first. */
  readonly seen: readonly Seen[];
  readonly isComplete: boolean;
}

/** All that could have reached the agent before it took a step, at first hand or through other agents. */
export async function horizonOf(ledger: Ledger, lineages: Lineages, target: Lineage): Promise<Horizon> {
  const { earlier, isComplete } = await runSoFar(ledger, lineages, target);
  const seats = new Seats(earlier);
  const seat = seats.makerOf(target);
  const chain = new Set<Id>();
  for (let at = target.above; at; at = at.above) chain.add(at.entry.id);
  // A model is sent its whole history each time, so one prompt is enough.
  const latestPrompt = earlier.findLast((lineage) => isPrompt(lineage.entry) && seats.of(lineage) === seat);

  const reached = new Set<Seat>();
  const seen: Seen[] = [];
  reach(reached, [seat], target);
  for (const lineage of earlier.toReversed()) {
    const { entry, above } = lineage;
    const rule = SEEN[entry.kind];
    if (!rule || (rule.role === 'prompt' && lineage !== latestPrompt)) continue;
    const { to, from } = rule.route(lineage, seats);
    if (!to || !reached.has(to)) continue;
    const { payload, role } = rule;
    for (const held of rule.holders ? await lineages.of(await ledger.getAll(rule.holders(entry))) : [lineage]) {
      const step = entry.kind === 'outcome' ? (above ?? held) : held;
      const senders = rule.holders && held.run === target.run ? [seats.of(held)] : from;
      seen.push({
        lineage,
        holder: held.entry,
        step,
        payload,
        role,
        to,
        from: senders,
        isOnChain: chain.has(entry.id),
      });
      reach(reached, senders, lineage);
    }
  }
  return { seat, seen, isComplete };
}

function isPrompt({ kind, payloads }: Entry): boolean {
  return kind === 'decision' && payloads?.prompt !== undefined;
}

function reach(reached: Set<Seat>, seats: readonly Seat[], at: Lineage): void {
  const waiting = [...seats];
  for (const seat of waiting) {
    if (reached.has(seat)) continue;
    reached.add(seat);
    for (const next of seat.shares) waiting.push(next);
    for (const [next, reply] of seat.silent) if (!reply || inOrder(at, reply) < 0) waiting.push(next);
  }
}
