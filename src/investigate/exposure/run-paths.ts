import type { Kind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { inOrder } from '../../origins/run-so-far.js';
import { type Seat, Seats } from '../../origins/seats.js';
import { routeOf } from '../../origins/seen.js';
import type { Lineage } from '../../steps/lineage.js';

/** What an agent does with what it knows, and what it takes in. */
const WORK: ReadonlySet<Kind> = new Set([
  ...(['decision', 'action', 'delegation', 'handoff', 'reply', 'refusal', 'access-refusal'] as const),
  ...(['fact', 'recall', 'note', 'state-read', 'state-write'] as const),
]);

/** One run, laid out so that knowledge can be followed forward through it. */
export class RunPaths {
  /** In order of time. */
  readonly lineages: readonly Lineage[];
  readonly seats: Seats;
  readonly #positions = new Map<Id, number>();
  /** By seat, oldest first: its work, and the tool results that carry its answers. `takeFrom` uses them up. */
  readonly #untaken = new Map<Seat, Lineage[]>();
  readonly #citing = new Map<Id, Lineage[]>();
  readonly #listeners = new Map<Seat, Seat[]>();
  readonly #all = new Set<Seat>();

  constructor(run: readonly Lineage[]) {
    this.lineages = run.toSorted(inOrder);
    this.seats = new Seats(this.lineages);
    for (const [position, lineage] of this.lineages.entries()) {
      const { id, kind, causes = [] } = lineage.entry;
      this.#positions.set(id, position);
      if (kind === 'outcome') {
        for (const seat of routeOf(lineage, this.seats)?.from ?? []) append(this.#untaken, seat, lineage);
      }
      if (!WORK.has(kind)) continue;
      const maker = this.seats.makerOf(lineage);
      this.#all.add(maker).add(this.seats.of(lineage));
      append(this.#untaken, maker, lineage);
      for (const cause of causes) append(this.#citing, cause, lineage);
    }
    for (const seat of this.#all) {
      for (const heard of [...seat.shares, ...seat.silent.keys()]) {
        append(this.#listeners, heard, seat);
        this.#all.add(heard);
      }
    }
  }

  find(id: Id): Lineage | undefined {
    return this.lineages[this.#positions.get(id) ?? -1];
  }

  positionOf({ entry }: Lineage): number {
    return this.#positions.get(entry.id) as number;
  }

  /** What the seat did from this position on, oldest first. Each is given out once, which keeps a spread linear. */
  takeFrom(seat: Seat, position: number): Lineage[] {
    const untaken = this.#untaken.get(seat) ?? [];
    return untaken.splice(untaken.findLastIndex((lineage) => this.positionOf(lineage) < position) + 1);
  }

  /** The work that names this entry among its causes. */
  citing(id: Id): readonly Lineage[] {
    return this.#citing.get(id) ?? [];
  }

  /** The seats that may learn what this one knows with no message on record. */
  listenersTo(seat: Seat): readonly Seat[] {
    return this.#listeners.get(seat) ?? [];
  }

  /** The seats that still do something after this position, and of whose work some has not been given out. */
  busyAfter(position: number): Seat[] {
    const isBusy = (last: Lineage | undefined): boolean => last !== undefined && this.positionOf(last) > position;
    return [...this.#untaken].filter(([, untaken]) => isBusy(untaken.at(-1))).map(([seat]) => seat);
  }
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}
