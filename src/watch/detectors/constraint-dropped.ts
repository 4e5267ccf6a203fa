import { Holdings } from '../../memory/holdings.js';
import type { Entry } from '../../model/entry.js';
import { agentOf, type BuiltIn, listed, type Suspicion } from '../detector.js';

const HOPS_SHOWN = 100;

interface Memory {
  readonly holdings: Holdings;
  /** By the hop that each is about. */
  readonly briefings: Map<string, Entry<'briefing'>>;
}

/** A constraint is reported where it is lost, and not again at each later hop that lacks it. */
export const constraintDropped: BuiltIn<Memory> = {
  kind: 'constraint-dropped',
  on: ['objectives', 'briefing', 'refresh'],
  wakesOn: ({ kind }) => kind === 'objectives',
  start: () => ({ holdings: new Holdings(), briefings: new Map() }),
  detect(entry, { memory }) {
    memory.holdings.take(entry);
    if (entry.kind !== 'briefing') return [];
    memory.briefings.set(entry.parent as string, entry);
    return dropped(entry, memory);
  },
};

function dropped(entry: Entry<'briefing'>, memory: Memory): Suspicion[] {
  const { from, agent, objectives } = entry.body;
  const sender = memory.holdings.byPlace.get(from);
  const missing = memory.holdings.droppedAt(entry);
  if (!sender || missing.length === 0) return [];
  const handoff = entry.parent as string;
  return [
    {
      about: [handoff],
      evidence: [objectives, sender.seenAt, handoff],
      agents: [agentOf(entry), agent],
      grant: entry.grant,
      message: `${agentOf(entry)} passed work to ${agent} without ${listed(missing)}.`,
      detail: { missing, handoff, lastSeen: sender.seenAt, survival: survivalTo(handoff, memory) },
    },
  ];
}

function survivalTo(hop: string, { briefings, holdings }: Memory) {
  const chain: Entry<'briefing'>[] = [];
  for (let at = briefings.get(hop); at && chain.length < HOPS_SHOWN; at = briefings.get(at.body.from)) chain.push(at);
  return chain.reverse().map((at) => ({ hop: at.parent, agent: at.body.agent, share: holdings.survivalAt(at) }));
}
