import type { Id } from '../model/ids.js';
import { fileUnder } from '../model/lists.js';
import type { Name } from '../model/names.js';
import { isPassing } from '../steps/index-steps.js';
import { actorOf, type Lineage } from '../steps/lineage.js';
import { callAbove } from '../steps/material.js';

/** One agent's context in a run. Each delegation opens a fresh one, so two delegates of one name share nothing. */
export interface AgentContext {
  readonly agent?: Name;
  /** The context whose delegation or handoff opened this one. */
  readonly giver?: AgentContext;
  /** The contexts of which this one has seen everything. */
  readonly shares: AgentContext[];
  /** Delegates that may have passed back anything that they saw, each with the first reply, which ends that doubt. */
  readonly silent: Map<AgentContext, Lineage | undefined>;
}

/** The context itself, and then all of which it has seen everything, at any remove. */
export function withShared(context: AgentContext): Set<AgentContext> {
  const all = new Set([context]);
  for (const one of all) for (const shared of one.shares) all.add(shared);
  return all;
}

/** Says in which context each entry of a run was made. */
export class AgentContexts {
  readonly #contexts = new Map<Id, AgentContext>();
  readonly #unlinked = new Map<AgentContext | undefined, Map<Name | undefined, AgentContext>>();
  /** By agent: where messages go that are addressed to it by name alone. */
  readonly #addressed = new Map<Name | undefined, AgentContext>();
  readonly #delegated = new Map<Name | undefined, AgentContext[]>();
  readonly #started = new Map<Id, AgentContext[]>();

  constructor(run: readonly Lineage[]) {
    for (const lineage of run) this.of(lineage);
    for (const reply of run.filter(({ entry }) => entry.kind === 'reply' && entry.payloads?.content).reverse()) {
      const context = this.of(reply);
      if (context.giver?.silent.has(context)) context.giver.silent.set(context, reply);
    }
    for (const [agent, addressed] of this.#addressed) {
      const namesakes = this.#delegated.get(agent) ?? [];
      for (const context of namesakes) context.shares.push(addressed);
      if (namesakes.length === 1) addressed.shares.push(...namesakes);
    }
  }

  /** At a delegation or handoff, it is the context that receives. */
  of(lineage: Lineage): AgentContext {
    const path: Lineage[] = [];
    for (let at: Lineage | undefined = lineage; at && !this.#contexts.has(at.entry.id); at = at.above) path.push(at);
    for (const next of path.reverse()) this.#contexts.set(next.entry.id, this.#context(next));
    return this.#contexts.get(lineage.entry.id) as AgentContext;
  }

  /** The context of the agent that made the entry. A trace may name another agent with no delegation in between. */
  makerOf({ entry, above }: Lineage): AgentContext {
    const outer = above && this.of(above);
    const agent = actorOf(entry, above);
    if (outer && (outer.agent === agent || entry.kind === 'outcome')) return outer;
    const inner = this.#unlinked.get(outer) ?? new Map<Name | undefined, AgentContext>();
    const context = inner.get(agent) ?? { agent, giver: outer?.giver, shares: outer ? [outer] : [], silent: new Map() };
    this.#unlinked.set(outer, inner.set(agent, context));
    return context;
  }

  /** The agents that a tool call set to work, and whose answers its result may hold. */
  startedBy(action: Id | undefined): readonly AgentContext[] {
    return this.#started.get(action ?? '') ?? [];
  }

  #context(lineage: Lineage): AgentContext {
    const { entry, above, agent } = lineage;
    if (entry.kind === 'trigger') return { agent, shares: [], silent: new Map() };
    const giver = this.makerOf(lineage);
    if (!isPassing(entry)) return giver;

    const known = entry.kind === 'handoff' ? (seatAbove(giver, agent) ?? this.#addressed.get(agent)) : undefined;
    const context = known ?? { agent, giver, shares: [], silent: new Map() };
    const call = callAbove(above);
    if (call) fileUnder(this.#started, call.id, context);
    if (known) return known;
    if (entry.kind === 'handoff') this.#addressed.set(agent, context);
    else fileUnder(this.#delegated, agent, context);
    if (!call && !entry.payloads?.output) giver.silent.set(context, undefined);
    return context;
  }
}

/** Work that is handed back to an agent finds it where it left off. */
function seatAbove(giver: AgentContext, agent: Name | undefined): AgentContext | undefined {
  let context: AgentContext | undefined = giver;
  while (context && context.agent !== agent) context = context.giver;
  return context;
}
