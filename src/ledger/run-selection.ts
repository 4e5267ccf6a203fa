import type { Entry } from '../model/entry.js';
import { ID_PATTERN, type Id } from '../model/ids.js';
import { idOfName, isOpaqueName, type Name } from '../model/names.js';
import { childOf, ofKind } from './indexing.js';
import type { Ledger } from './ledger.js';

/**
 * The positions, below `size`, of what the bundle of one run holds: entry 0, the run's steps and their children,
 * and all that those rely on. It takes nothing that belongs to another run.
 */
export async function selectRun(ledger: Ledger, run: Id, steps: readonly Entry[], size: number): Promise<number[]> {
  const selection = new Selection(ledger, run, size);
  const own = await selection.addWithChildren(steps);
  for (let added = [...own, ...selection.add(await ledger.between(0, 1))]; added.length > 0; ) {
    await selection.addReliedOn(added);
    added = await selection.addReferring();
  }
  return selection.positions();
}

const REFERRING_KINDS = [
  'key-rotation',
  'person-link',
  'enrolment',
  'revocation',
  'suspension',
  'resumption',
  'erasure',
  'loss',
] as const;

class Selection {
  readonly #ledger: Ledger;
  readonly #run: Id;
  readonly #size: number;
  readonly #ids = new Set<Id>();
  readonly #seqs = new Set<number>();
  readonly #agents = new Set<Name>();
  /** Entries found to belong to another run, or to one that is unknown. */
  readonly #foreign = new Set<Id>();

  constructor(ledger: Ledger, run: Id, size: number) {
    this.#ledger = ledger;
    this.#run = run;
    this.#size = size;
  }

  positions(): number[] {
    return [...this.#seqs].sort((a, b) => a - b);
  }

  /** Gives those that were new. */
  add(entries: readonly Entry[]): Entry[] {
    const added = entries.filter(({ id, seq }) => seq < this.#size && !this.#ids.has(id));
    for (const { id, seq, kind, body } of added) {
      if (kind === 'grant') this.#agents.add(body.agent);
      this.#ids.add(id);
      this.#seqs.add(seq);
    }
    return added;
  }

  async addWithChildren(entries: readonly Entry[]): Promise<Entry[]> {
    const generations: Entry[][] = [];
    for (let added = this.add(entries); added.length > 0; ) {
      generations.push(added);
      const children = await this.#ledger.under(added.map(({ id }) => childOf(id)));
      added = this.add(children.filter(({ run = this.#run }) => run === this.#run));
    }
    return generations.flat();
  }

  async addReliedOn(entries: readonly Entry[]): Promise<void> {
    for (let added = entries; added.length > 0; ) {
      const named = added.flatMap(({ grant, actor, body, parent, causes }) =>
        idsIn([grant, actor, body, parent, causes]),
      );
      const found = await this.#ledger.getAll([...new Set(named)].filter((id) => !this.#ids.has(id)));
      const shareable: Entry[] = [];
      for (const entry of found) if (!(await this.#isForeign(entry))) shareable.push(entry);
      added = this.add(shareable);
    }
  }

  /** Adds the entries that refer to selected ones, such as a revocation of a selected grant. */
  async addReferring(): Promise<Entry[]> {
    const found: Entry[] = [];
    for (const kind of REFERRING_KINDS) {
      for await (const page of this.#ledger.scan(ofKind(kind)))
        found.push(...page.filter((entry) => this.#refersToSelection(entry)));
    }
    return this.add(found);
  }

  #refersToSelection(entry: Entry): boolean {
    if (entry.run !== undefined) return false; // This run's own are selected already.
    switch (entry.kind) {
      case 'key-rotation':
      case 'loss':
        return true;
      case 'person-link':
        return entry.body.people.some((id) => this.#ids.has(id));
      case 'enrolment':
        return this.#ids.has(entry.body.person);
      case 'revocation':
      case 'suspension':
      case 'resumption': {
        const { id } = entry.body.subject;
        return id === undefined || this.#ids.has(id) || this.#agents.has(id);
      }
      default:
        return entry.kind === 'erasure' && entry.body.entries.some((seq) => this.#seqs.has(seq));
    }
  }

  /** An imported entry may know its run only through its ancestors. If they are lost or circular, it could be any. */
  async #isForeign(entry: Entry): Promise<boolean> {
    const path = new Set<Id>();
    for (let at: Entry | undefined = entry; at && !path.has(at.id) && !this.#foreign.has(at.id); ) {
      path.add(at.id);
      if (this.#ids.has(at.id) || at.run === this.#run) return false;
      if (at.run !== undefined) break;
      if (at.parent === undefined) return false;
      at = await this.#ledger.get(at.parent);
    }
    for (const id of path) this.#foreign.add(id);
    return true;
  }
}

function idsIn(value: unknown): Id[] {
  if (typeof value === 'object' && value !== null) return Object.entries(value).flat().flatMap(idsIn);
  if (typeof value !== 'string') return [];
  const id = isOpaqueName(value) ? idOfName(value) : value;
  return ID_PATTERN.test(id) ? [id] : [];
}
