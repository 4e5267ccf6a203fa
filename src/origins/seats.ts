import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import { actorOf, type Lineage } from '../steps/lineage.js';
import { callAbove } from '../steps/material.js';

/** One agent's context in a run. Each delegation opens a fresh one, so two delegates of one name share nothing. */
export interface Seat {
  readonly agent?: Name;
  /** The seat whose delegation or handoff opened this one. */
  readonly giver?: Seat;
  /** Seats whose whole context this one has. */
  readonly shares: Seat[];
  /** Delegates that may have passed back anything that they saw, each with the first reply, which ends that doubt. */
  readonly silent: Map<Seat, Lineage | undefined>;
}

/** Says in which seat each entry of a run was made. */
export class Seats {
  readonly #seats = new Map<Id, Seat>();
  readonly #unlinked = new Map<Seat | undefined, Map<Name | undefined, Seat>>();
  /** By agent: where messages go that are addressed to it by name alone. */
  readonly #addressed = new Map<Name | undefined, Seat>();
  readonly #delegated = new Map<Name | undefined, Seat[]>();
  readonly #started = new Map<Id, Seat[]>();

  constructor(run: readonly Lineage[]) {
    for (const lineage of run) this.of(lineage);
    for (const reply of run.filter(({ entry }) => entry.kind === 'reply' && entry.payloads?.content).reverse()) {
      const seat = this.of(reply);
      if (seat.giver?.silent.has(seat)) seat.giver.silent.set(seat, reply);
    }
    for (const [agent, addressed] of this.#addressed) {
      const namesakes = this.#delegated.get(agent) ?? [];
      for (const seat of namesakes) seat.shares.push(addressed);
      if (namesakes.length === 1) addressed.shares.push(...namesakes);
    }
  }

  /** At a delegation or handoff, it is the seat that receives. */
  of(lineage: Lineage): Seat {
    const path: Lineage[] = [];
    for (let at: Lineage | undefined = lineage; at && !this.#seats.has(at.entry.id); at = at.above) path.push(at);
    for (const next of path.reverse()) this.#seats.set(next.entry.id, this.#seat(next));
    return this.#seats.get(lineage.entry.id) as Seat;
  }

  /** The seat of the agent that made the entry. A trace may name another agent with no delegation in between. */
  makerOf({ entry, above }: Lineage): Seat {
    const outer = above && this.of(above);
    const agent = actorOf(entry, above);
    if (outer && (outer.agent === agent || entry.kind === 'outcome')) return outer;
    const inner = this.#unlinked.get(outer) ?? new Map<Name | undefined, Seat>();
    const seat = inner.get(agent) ?? { agent, giver: outer?.giver, shares: outer ? [outer] : [], silent: new Map() };
    this.#unlinked.set(outer, inner.set(agent, seat));
    return seat;
  }

  /** The agents that a tool call set to work, and whose answers its result may hold. */
  startedBy(action: Id | undefined): readonly Seat[] {
    return this.#started.get(action ?? '') ?? [];
  }

  #seat(lineage: Lineage): Seat {
    const { entry, above, agent } = lineage;
    if (entry.kind === 'trigger') return { agent, shares: [], silent: new Map() };
    const giver = this.makerOf(lineage);
    if (entry.kind !== 'delegation' && entry.kind !== 'handoff') return giver;

    const known = entry.kind === 'handoff' ? (seatAbove(giver, agent) ?? this.#addressed.get(agent)) : undefined;
    const seat = known ?? { agent, giver, shares: [], silent: new Map() };
    const call = callAbove(above);
    if (call) append(this.#started, call.id, seat);
    if (known) return known;
    if (entry.kind === 'handoff') this.#addressed.set(agent, seat);
    else append(this.#delegated, agent, seat);
    if (!call && !entry.payloads?.output) giver.silent.set(seat, undefined);
    return seat;
  }
}

/** Work that is handed back to an agent finds it where it left off. */
function seatAbove(giver: Seat, agent: Name | undefined): Seat | undefined {
  let seat: Seat | undefined = giver;
  while (seat && seat.agent !== agent) seat = seat.giver;
  return seat;
}

function append<Key>(lists: Map<Key, Seat[]>, key: Key, seat: Seat): void {
  const list = lists.get(key);
  if (list) list.push(seat);
  else lists.set(key, [seat]);
}
