import type { Ledger } from '../ledger/ledger.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { storesReadBy } from '../steps/events.js';
import { ancestorsOf, type Lineage, type Lineages } from '../steps/lineage.js';
import { type AgentContext, AgentContexts } from './agent-contexts.js';
import { inOrder, runSoFar } from './run-so-far.js';

interface ContentRule {
  readonly payload: string;
  /** A `result` entered the run here. A `message` is an agent's words, and a `prompt` repeats much else. */
  readonly role: 'result' | 'message' | 'prompt';
  /** Where the entry only records a reading: the entries that hold what was read. */
  holders?(entry: Entry): readonly Id[];
  /** Who saw it, and whose knowledge it may carry. */
  route(
    lineage: Lineage,
    contexts: AgentContexts,
  ): { readonly to: AgentContext | undefined; readonly from: readonly AgentContext[] };
}

const read: ContentRule['route'] = (lineage, contexts) => ({ to: contexts.of(lineage), from: [] });
const returned: ContentRule['route'] = (lineage, contexts) => ({
  to: contexts.of(lineage),
  from: contexts.startedBy(lineage.entry.parent),
});
const passed: ContentRule['route'] = (lineage, contexts) => ({
  to: contexts.of(lineage),
  from: [contexts.makerOf(lineage)],
});
const answered: ContentRule['route'] = (lineage, contexts) => ({
  to: contexts.of(lineage).giver,
  from: [contexts.of(lineage)],
});

/** What counts as seen, beside the person's request. */
const SEEN: Partial<Record<Kind, ContentRule>> = {
  outcome: { payload: 'result', role: 'result', route: returned },
  delegation: { payload: 'task', role: 'message', route: passed },
  handoff: { payload: 'content', role: 'message', route: passed },
  reply: { payload: 'content', role: 'message', route: answered },
  recall: { payload: 'content', role: 'result', route: read, holders: storesReadBy },
  'state-read': { payload: 'value', role: 'result', route: read, holders: storesReadBy },
  decision: { payload: 'prompt', role: 'prompt', route: read },
};

/** Whom an entry's content reached, and whose knowledge it may carry. */
export function routeOf(lineage: Lineage, contexts: AgentContexts): ReturnType<ContentRule['route']> | undefined {
  return SEEN[lineage.entry.kind]?.route(lineage, contexts);
}

/** One piece of content that reached an agent. */
export interface SeenContent extends Pick<ContentRule, 'payload' | 'role'> {
  /** Its arrival. */
  readonly lineage: Lineage;
  /** The entry whose payload it is. */
  readonly holder: Entry;
  /** The step to show for it: for a tool's result, the action. */
  readonly step: Lineage;
  readonly to: AgentContext;
  readonly from: readonly AgentContext[];
  /** It is a delegation or handoff on the chain of the step in question. */
  readonly isOnChain: boolean;
}

export interface Horizon {
  readonly context: AgentContext;
  /** Newest first. */
  readonly seen: readonly SeenContent[];
  readonly isComplete: boolean;
}

/** All that could have reached the agent before it took a step, at first hand or through other agents. */
export async function horizonOf(ledger: Ledger, lineages: Lineages, target: Lineage): Promise<Horizon> {
  const { earlier, isComplete } = await runSoFar(ledger, lineages, target);
  const contexts = new AgentContexts(earlier);
  const context = contexts.makerOf(target);
  const chain = new Set(ancestorsOf(target).map(({ entry }) => entry.id));
  // A model is sent its whole history each time, so one prompt is enough.
  const latestPrompt = earlier.findLast((lineage) => isPrompt(lineage.entry) && contexts.of(lineage) === context);

  const reached = new Set<AgentContext>();
  const seen: SeenContent[] = [];
  reach(reached, [context], target);
  for (const lineage of earlier.toReversed()) {
    const { entry, above } = lineage;
    const rule = SEEN[entry.kind];
    if (!rule || (rule.role === 'prompt' && lineage !== latestPrompt)) continue;
    const { to, from } = rule.route(lineage, contexts);
    if (!to || !reached.has(to)) continue;
    const { payload, role } = rule;
    for (const held of rule.holders ? await lineages.of(await ledger.getAll(rule.holders(entry))) : [lineage]) {
      const step = entry.kind === 'outcome' ? (above ?? held) : held;
      const senders = rule.holders && held.run === target.run ? [contexts.of(held)] : from;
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
  return { context, seen, isComplete };
}

function isPrompt({ kind, payloads }: Entry): boolean {
  return kind === 'decision' && payloads?.prompt !== undefined;
}

function reach(reached: Set<AgentContext>, contexts: readonly AgentContext[], at: Lineage): void {
  const waiting = [...contexts];
  for (const context of waiting) {
    if (reached.has(context)) continue;
    reached.add(context);
    for (const next of context.shares) waiting.push(next);
    for (const [next, reply] of context.silent) if (!reply || inOrder(at, reply) < 0) waiting.push(next);
  }
}
