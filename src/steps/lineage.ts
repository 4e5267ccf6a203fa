import { humanOf } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import type { Name } from '../model/names.js';
import { firstIdOf, isPassing, isStep, namingPersonInRun, personNamedBy } from './index-steps.js';
import { latestVersions } from './versions.js';

/** Where a chain of parents stops short of a trigger. */
export interface Gap {
  readonly cause: 'missing-parent' | 'no-parent' | 'cycle' | 'too-deep';
  /** The entry that is missing, or at which the chain was given up. */
  readonly id: Id;
}

/** An entry, with all that it inherits from its ancestors. */
export interface Lineage {
  readonly entry: Entry;
  readonly above?: Lineage;
  readonly depth: number;
  readonly gap?: Gap;
  readonly run?: Id;
  readonly person?: Id;
  /** The agent that acts here. At a trigger, delegation or handoff, it is the one that receives. */
  readonly agent?: Name;
}

const REMEMBERED_ENTRIES = 50_000;

/** Resolves entries through their ancestors, reading each ancestor once. It serves one question, or one listing. */
export class Lineages {
  readonly #ledger: Ledger;
  readonly #entries = new Map<Id, Entry>();
  readonly #resolved = new Map<Id, Lineage>();
  readonly #personOfRun = new Map<Id, Id | undefined>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** How many entries it holds in memory. */
  get size(): number {
    return this.#entries.size;
  }

  /** Call it between pages, so that a listing of any length holds only so many ancestors. */
  trim(): void {
    if (this.size <= REMEMBERED_ENTRIES) return;
    for (const remembered of [this.#entries, this.#resolved, this.#personOfRun]) remembered.clear();
  }

  async of(entries: readonly Entry[]): Promise<Lineage[]> {
    await this.#loadAncestors(entries);
    return entries.map((entry) => this.#resolve(entry));
  }

  /** If no ancestor names the person, but the trace names exactly one human, the run is theirs. */
  async personOf({ person, run, entry }: Lineage): Promise<Id | undefined> {
    if (person || !run || entry.basis !== 'imported') return person;
    if (!this.#personOfRun.has(run)) {
      const naming = (await this.#ledger.under([namingPersonInRun(run)])).filter(isStep);
      const humans = new Set<Id>();
      for (const id of new Set(naming.map((named) => personNamedBy(named) as Id)))
        humans.add((await humanOf(this.#ledger, id)).id);
      this.#personOfRun.set(run, humans.size === 1 ? [...humans][0] : undefined);
    }
    return this.#personOfRun.get(run);
  }

  /** One query for each generation, however many entries there are. */
  async #loadAncestors(entries: readonly Entry[]): Promise<void> {
    for (let generation = entries, depth = 0; generation.length > 0 && depth <= limits.chainDepth; depth++) {
      for (const entry of generation) this.#entries.set(entry.id, entry);
      const wanted = new Set(generation.flatMap(({ parent }) => (parent && !this.#entries.has(parent) ? parent : [])));
      const parents = await this.#ledger.getAll([...wanted]);
      const latest = await latestVersions(this.#ledger, parents);
      generation = parents.map((parent) => latest.get(firstIdOf(parent)) ?? parent);
      for (const [at, { id }] of parents.entries()) this.#entries.set(id, generation[at] as Entry);
    }
  }

  #resolve(entry: Entry): Lineage {
    const path = new Map<Id, Entry>();
    let at: Entry | undefined = entry;
    while (at && !this.#resolved.has(at.id) && !path.has(at.id)) {
      path.set(at.id, at);
      at = at.parent === undefined || at.kind === 'trigger' ? undefined : this.#entries.get(at.parent);
    }
    const unresolved = [...path.values()];
    // Each member of a cycle is cut off from the others, so that the answer is the same wherever the question starts.
    const cycle = at && path.has(at.id) ? unresolved.splice(unresolved.findIndex(({ id }) => id === at.id)) : [];
    for (const member of cycle)
      this.#resolved.set(member.id, inherit(member, undefined, { cause: 'cycle', id: member.id }));
    for (const next of unresolved.reverse()) this.#resolved.set(next.id, this.#beneathParent(next));
    return this.#resolved.get(entry.id) as Lineage;
  }

  #beneathParent(entry: Entry): Lineage {
    const { id, kind, parent } = entry;
    if (kind === 'trigger') return inherit(entry, undefined, undefined);
    if (parent === undefined) return inherit(entry, undefined, { cause: 'no-parent', id });
    const above = this.#resolved.get(this.#entries.get(parent)?.id ?? parent);
    if (!above) return inherit(entry, undefined, { cause: 'missing-parent', id: parent });
    return inherit(entry, above, above.depth >= limits.chainDepth ? { cause: 'too-deep', id } : above.gap);
  }
}

function inherit(entry: Entry, above: Lineage | undefined, gap: Gap | undefined): Lineage {
  const passes = entry.kind === 'trigger' || isPassing(entry);
  return {
    entry,
    above,
    gap,
    depth: above ? above.depth + 1 : 0,
    run: entry.run ?? above?.run,
    person: personNamedBy(entry) ?? above?.person,
    agent: passes ? entry.body.agent : actorOf(entry, above),
  };
}

/** The agent that made the entry. */
export function actorOf({ actor }: Entry, above: Lineage | undefined): Name | undefined {
  return actor?.type === 'agent' ? actor.id : above?.agent;
}

/** The nearest first. */
export function ancestorsOf({ above }: Lineage): Lineage[] {
  const ancestors: Lineage[] = [];
  for (let at = above; at; at = at.above) ancestors.push(at);
  return ancestors;
}

/** Where a chain stops short of its trigger and names no run, its top stands for the run. */
export function runOrTopOf(lineage: Lineage): Id {
  return lineage.run ?? (ancestorsOf(lineage).at(-1) ?? lineage).entry.id;
}
