import type { Client } from '../../client/custody.js';
import type { Scope } from '../../client/scope.js';
import { noContext, scopeOf, stableId } from '../framework/scopes.js';
import type { Agent } from './host.js';

/** For the scope in which a runner was started: by name, the scope of each agent that it has handed off to. */
const receivers = new WeakMap<Scope, Map<string, Scope>>();
const senders = new WeakMap<Scope, Scope>();

/** Finds each agent's scope. The runner does all their work in one asynchronous context, which is the first agent's. */
export class Crew {
  readonly #client: Client;
  readonly #first: Agent;

  constructor(client: Client, first: Agent) {
    this.#client = client;
    this.#first = first;
  }

  async scopeOf({ name }: Agent): Promise<Scope> {
    const start = scopeOf(this.#client);
    if (name === start.agent) return start;
    return receivers.get(start)?.get(name) ?? this.#retrace(start, name);
  }

  /** An agent that is handed back to takes up its earlier scope again. Any other gets a grant narrowed from the sender's. */
  async handOff(sender: Scope, agent: string, content: unknown): Promise<void> {
    const start = scopeOf(this.#client);
    const known = receivers.get(start)?.get(agent);
    let held: Scope | undefined = known && senders.get(known) === sender ? known : sender;
    while (held && held.agent !== agent) held = senders.get(held);
    if (held) await sender.handoff({ agent, content });
    remember(start, held ?? (await succeed(sender, agent, content)));
  }

  /** A run that is resumed from its saved state starts after its handoffs. Asked for again, they give the same grants. */
  async #retrace(start: Scope, name: string): Promise<Scope> {
    const route = start.agent === this.#first.name ? onlyRoute(this.#first, name) : undefined;
    if (!route) {
      throw noContext(
        `"${name}" was started as "${start.agent}", and no single chain of handoffs joins them. Open or join the run as "${name}", or delegate to it.`,
      );
    }
    let scope = start;
    for (const agent of route) scope = remember(start, await succeed(scope, agent.name, undefined));
    return scope;
  }
}

export function receiversOf({ handoffs }: Agent): Agent[] {
  return handoffs.map((handoff) => ('agent' in handoff ? handoff.agent : handoff));
}

async function succeed(sender: Scope, agent: string, content: unknown): Promise<Scope> {
  const handoff = { agent, content, id: stableId(sender, 'handoff', agent) };
  const receiver = await sender.successor(handoff);
  senders.set(receiver, sender);
  return receiver;
}

function remember(start: Scope, receiver: Scope): Scope {
  receivers.set(start, (receivers.get(start) ?? new Map<string, Scope>()).set(receiver.agent, receiver));
  return receiver;
}

/** To guess between two routes could give an agent a wider grant than it had, or one that was never revoked. */
function onlyRoute(first: Agent, name: string): Agent[] | undefined {
  const route = shortestRoute(first, name);
  const hasDetour = route?.some((to, at) => shortestRoute(first, name, [route[at - 1] ?? first, to]));
  return hasDetour ? undefined : route;
}

function shortestRoute(first: Agent, name: string, closed?: readonly [Agent, Agent]): Agent[] | undefined {
  const routes = new Map<Agent, Agent[]>([[first, []]]);
  for (const [from, route] of routes) {
    if (from.name === name) return route;
    for (const to of receiversOf(from)) {
      if (!routes.has(to) && !(from === closed?.[0] && to === closed[1])) routes.set(to, [...route, to]);
    }
  }
  return undefined;
}
