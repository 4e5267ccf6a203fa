import { LRUCache } from 'lru-cache';
import type { Id } from '../model/ids.js';
import type { PreparedRecord } from './draft.js';

/** What an import understood of its input, whether or not the ledger had it already. */
export interface Understood {
  runs: number;
  readonly agents: string[];
  calls: number;
  callsWithoutArguments: number;
  /** Calls that the gate had recorded, and that stay one action each. */
  gatedCalls: number;
  /** How often each thing was met whose meaning the reader does not know, by the source's name for it. */
  readonly unrecognised: Record<string, number>;
}

/** A source repeats itself only over short stretches, so an import of any length remembers no more than this. */
const REMEMBERED_IDS = 200_000;
const LISTED_NAMES = 100;
const NAME_CHARS = 100;
const OTHER_NAMES = '(others)';

type Counted = 'run' | 'call' | 'call without arguments' | 'gated call';

/** Counts each run and call once, as it was last read. */
export class Tally {
  readonly understood: Understood = {
    runs: 0,
    agents: [],
    calls: 0,
    callsWithoutArguments: 0,
    gatedCalls: 0,
    unrecognised: Object.create(null),
  };
  readonly #counted = new LRUCache<Id, Counted>({ maxSize: REMEMBERED_IDS, sizeCalculation: () => 1 });
  readonly #agents = new Set<string>();

  record({ id, record, payloads, sameAs }: PreparedRecord): void {
    const call = payloads.arguments === undefined ? 'call without arguments' : 'call';
    const counted = sameAs
      ? 'gated call'
      : record.kind === 'trigger'
        ? 'run'
        : record.kind === 'action'
          ? call
          : undefined;
    this.#add(this.#counted.get(id), -1);
    this.#add(counted, 1);
    this.#counted.set(id, counted);
    const isOfAnotherStep = record.kind === 'span' && payloads.call !== undefined && !sameAs;
    for (const agent of [isOfAnotherStep ? undefined : record.actor, 'agent' in record ? record.agent : undefined]) {
      if (agent === undefined || this.#agents.has(agent)) continue;
      this.#agents.add(agent);
      this.understood.agents.push(agent);
    }
  }

  unrecognised(given: string): void {
    const { unrecognised } = this.understood;
    const name = (given.length > NAME_CHARS ? `${given.slice(0, NAME_CHARS - 1)}…` : given).toWellFormed();
    const listed = name in unrecognised || Object.keys(unrecognised).length < LISTED_NAMES ? name : OTHER_NAMES;
    unrecognised[listed] = (unrecognised[listed] ?? 0) + 1;
  }

  #add(counted: Counted | undefined, change: number): void {
    if (counted === 'run') this.understood.runs += change;
    else if (counted) this.understood.calls += change;
    if (counted === 'call without arguments') this.understood.callsWithoutArguments += change;
    if (counted === 'gated call') this.understood.gatedCalls += change;
  }
}
