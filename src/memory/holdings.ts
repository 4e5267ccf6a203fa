import type { Fold, View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import { objectivesIn } from './index-memory.js';

/** What the agent at one place in a run, a trigger, delegation or handoff, knows of its objectives. */
export interface Holding {
  readonly place: Id;
  readonly agent: Name;
  readonly objectives: Entry<'objectives'>;
  readonly constraints: readonly Name[];
  /** The entry by which it came to hold them. */
  readonly since: Entry;
  /** The latest place at which they were seen, which is further up after an untagged handoff. */
  readonly seenAt: Id;
  /** The first correction that it has missed, of those that concern it. */
  readonly missed?: Entry<'objectives'>;
  readonly acknowledged?: number;
}

/** Who holds which version of one run's objectives. The write path and the detectors both fold entries with it. */
export class Holdings {
  readonly versions: Map<Id, Entry<'objectives'>> = new Map();
  readonly byPlace = new Map<Id, Holding>();
  current: Entry<'objectives'> | undefined;
  /** The position of the poll that last chose each place. */
  readonly polled = new Map<Id, number>();
  /** How many restatements the run has asked for. */
  asked = 0;

  take(entry: Entry): this {
    if (entry.kind === 'objectives') this.#correct(entry);
    if (entry.kind === 'briefing') this.#brief(entry);
    if (entry.kind === 'refresh') this.#refresh(entry);
    if (entry.kind === 'poll') {
      for (const place of [...entry.body.asked, ...entry.body.capped]) this.polled.set(place, entry.seq);
      this.asked += entry.body.asked.length;
    }
    return this;
  }

  /** A correction concerns those who hold a constraint that it changed or removed, and everyone if it adds one. */
  static concerns({ objectives, constraints }: Pick<Holding, 'objectives' | 'constraints'>, changed: readonly Name[]) {
    return changed.some((id) => constraints.includes(id) || !objectives.body.constraints.includes(id));
  }

  /** The share of the constraints that a hop carried. For an untagged handoff it is not known. */
  survivalAt({ body }: Entry<'briefing'>): number | null {
    if (body.tagging === 'untagged') return null;
    const all = this.versions.get(body.objectives)?.body.constraints.length;
    return all ? body.constraints.length / all : 1;
  }

  /** What the sender held, still stands, and was not passed on. Ask it just as the briefing is taken. */
  droppedAt({ body }: Entry<'briefing'>): Name[] {
    const held = this.byPlace.get(body.from)?.constraints ?? [];
    return held.filter((id) => !body.constraints.includes(id) && this.current?.body.constraints.includes(id));
  }

  #correct(entry: Entry<'objectives'>): void {
    this.versions.set(entry.id, entry);
    this.current = entry;
    for (const place of entry.body.holders ?? []) {
      const holding = this.byPlace.get(place);
      if (holding && !holding.missed) this.byPlace.set(place, { ...holding, missed: entry });
    }
    if (entry.actor?.type === 'agent') this.#holdAll(entry, entry);
  }

  #brief(entry: Entry<'briefing'>): void {
    const { from, agent, constraints, tagging } = entry.body;
    const place = entry.parent as Id;
    const objectives = this.versions.get(entry.body.objectives) as Entry<'objectives'>;
    const seenAt = tagging === 'untagged' ? (this.byPlace.get(from)?.seenAt ?? from) : place;
    this.#hold({ place, agent, objectives, constraints, since: entry, seenAt });
  }

  #refresh(entry: Entry<'refresh'>): void {
    const objectives = this.versions.get(entry.body.objectives) as Entry<'objectives'>;
    const holding = this.byPlace.get(entry.parent as Id);
    if (!entry.body.acknowledged) this.#holdAll(entry, objectives);
    else if (holding) this.byPlace.set(holding.place, { ...holding, acknowledged: objectives.body.version });
  }

  #holdAll(since: Entry, objectives: Entry<'objectives'>): void {
    const place = since.parent as Id;
    const { constraints } = objectives.body;
    const acknowledged = this.byPlace.get(place)?.acknowledged;
    this.#hold({ place, agent: since.actor?.id as Name, objectives, constraints, since, seenAt: place, acknowledged });
  }

  #hold(holding: Holding): void {
    const later = holding.objectives === this.current ? [] : [...this.versions.values()];
    const missed = later.find(
      ({ seq, body }) => seq > holding.objectives.seq && Holdings.concerns(holding, body.changed ?? []),
    );
    this.byPlace.set(holding.place, { ...holding, missed });
  }
}

const holdings: Fold<Holdings> = { initial: () => new Holdings(), apply: (state, entry) => state.take(entry) };

export function holdingsIn(view: View, run: Id): Promise<Holdings> {
  return view.fold(objectivesIn(run), holdings);
}
