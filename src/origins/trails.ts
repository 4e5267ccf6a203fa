import type { AgentContext } from './agent-contexts.js';
import type { Searched } from './search.js';

/** How a value could have come from another agent to the one that used it. */
export interface Trail {
  /** `shown`: each message on the way holds it. `unrecorded`: one has no record. `omitted`: one lacks it. */
  readonly passage: 'shown' | 'unrecorded' | 'omitted';
  /** The next message that holds it, on its way. */
  readonly next?: { readonly message: Searched; readonly trail: Trail };
}

/** A content, with the skeletons in it that could have reached the agent. */
export interface ReachingContent extends Searched {
  readonly trails: ReadonlyMap<string, Trail>;
}

const CERTAINTY = { omitted: 0, unrecorded: 1, shown: 2 };

/** By context: the skeletons that could have travelled from there to the agent, and those that are there at all. */
interface OpenTrails {
  readonly trails: Map<AgentContext, Map<string, Trail>>;
  readonly present: ReadonlyMap<AgentContext, ReadonlySet<string>>;
}

/**
 * Walks back in time from the agent's context. What another agent saw counts only for the values that it passed on,
 * except up the step's own chain, where frameworks often hand over more context than they record.
 */
export function follow(
  context: AgentContext,
  newestFirst: readonly Searched[],
  skeletons: ReadonlySet<string>,
): ReachingContent[] {
  const found = new Set(newestFirst.flatMap(({ matches }) => [...matches.keys()]).filter((key) => skeletons.has(key)));
  const present = new Map<AgentContext, Set<string>>();
  for (const { to, matches } of newestFirst) {
    for (const skeleton of matches.keys()) present.set(to, (present.get(to) ?? new Set<string>()).add(skeleton));
  }
  const open: OpenTrails = { trails: new Map(), present };
  for (const skeleton of found) admit(open, context, skeleton, { passage: 'shown' });

  return newestFirst.map((message) => {
    const wanted = open.trails.get(message.to) ?? new Map<string, Trail>();
    const trails = new Map<string, Trail>();
    for (const skeleton of message.matches.keys()) {
      const trail = wanted.get(skeleton);
      if (trail) trails.set(skeleton, trail);
    }
    for (const sender of message.from) {
      for (const [skeleton, trail] of trails) admit(open, sender, skeleton, { ...trail, next: { message, trail } });
      if (!message.isOnChain) continue;
      const passage = message.content === undefined ? 'unrecorded' : 'omitted';
      for (const [skeleton, trail] of wanted) admit(open, sender, skeleton, doubted(trail, passage));
    }
    return { ...message, trails };
  });
}

function admit(open: OpenTrails, first: AgentContext, skeleton: string, firstTrail: Trail): void {
  const waiting: [AgentContext, Trail][] = [[first, firstTrail]];
  for (const [context, trail] of waiting) {
    const trails = open.trails.get(context) ?? new Map<string, Trail>();
    const known = trails.get(skeleton);
    if (known && CERTAINTY[known.passage] >= CERTAINTY[trail.passage]) continue;
    open.trails.set(context, trails.set(skeleton, trail));
    for (const shared of context.shares) waiting.push([shared, trail]);
    // Unless the first context is shown to have had the value, its other delegates are siblings, and private.
    if (firstTrail.passage !== 'shown') continue;
    for (const [delegate, reply] of context.silent) {
      if (reply) continue;
      const leadsOn = delegate.silent.size + delegate.shares.length > 0;
      if (leadsOn || open.present.get(delegate)?.has(skeleton)) waiting.push([delegate, doubted(trail, 'unrecorded')]);
    }
  }
}

function doubted(trail: Trail, passage: Trail['passage']): Trail {
  return CERTAINTY[passage] < CERTAINTY[trail.passage] ? { ...trail, passage } : trail;
}

/** The messages that carried the value, in the order in which it travelled. */
export function messagesOn(first: Trail): Searched[] {
  const messages: Searched[] = [];
  for (let { next } = first; next; { next } = next.trail) messages.push(next.message);
  return messages;
}
