import type { Contract } from '../contract/contract.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry, Payloads } from '../model/entry.js';

/** What a detector concluded. In `message` and `detail`, `#` and an id stands for that name or key. */
export interface Suspicion {
  /** What it is about. With the kind, it gives the finding's id, so each is recorded once. */
  readonly about: readonly string[];
  /** The ids of the entries that show it. */
  readonly evidence: readonly string[];
  readonly message: string;
  /** As entries name them. */
  readonly agents?: readonly string[];
  /** The grant at fault, for a contract that says `suspend`. Without one, that halts the run. */
  readonly grant?: string;
  readonly detail?: Payloads;
}

/**
 * A pure function over entries. It is given those of each run in ledger order, and may be given them again to
 * rebuild its memory, so it must not use a clock, the network or any state but `memory`.
 */
// biome-ignore lint/suspicious/noExplicitAny: each detector states the type of its own memory
export interface Detector<Memory = any> {
  /** The kind of its findings: lower-case letters, digits and dashes. */
  readonly kind: string;
  /** The kinds of entry that it is given. */
  readonly on: readonly Entry['kind'][];
  /** The payloads that it is given. Any of them may have been erased. */
  readonly payloads?: readonly string[];
  /** Its memory of one run. Without this, it looks at each entry alone. */
  start?(): Memory;
  detect(entry: Entry, seen: { readonly memory: Memory; readonly payloads: Payloads }): readonly Suspicion[];
}

/** What Custody's own detectors have besides. */
// biome-ignore lint/suspicious/noExplicitAny: as above
export interface BuiltIn<Memory = any> extends Omit<Detector<Memory>, 'detect'> {
  /**
   * It is given nothing of a run until such an entry comes. It then gets the run's earlier entries first.
   * `callers` has, for each tool, one agent that has called it in the run.
   */
  wakesOn?(entry: Entry, setting: Setting, callers: ReadonlyMap<string, string>): boolean;
  /** Its memory is not of a run, but of the entries under an index term. Where this gives nothing, it is not asked. */
  across?(entry: Entry, setting: Setting): { readonly term: string; readonly windowMs: number } | undefined;
  /** It is given an imported run as a whole, in the order of events, and not entry by entry as they arrive. */
  readonly judgesImportedRuns?: boolean;
  detect(entry: Entry, seen: Seen<Memory>): readonly Suspicion[];
  /** Checks a suspicion against the ledger, and completes or drops it. It may read only earlier entries. */
  confirm?(suspicion: Suspicion, ledger: Ledger, setting: Setting): Promise<Suspicion | undefined>;
}

export interface Setting {
  /** The contract that was in force at the entry. */
  readonly contract?: Contract;
  /** The contract's own name for an agent, tool or model that an entry names opaquely, as an imported one does. */
  declared(name: string): string;
}

export interface Seen<Memory> extends Setting {
  readonly memory: Memory;
  readonly payloads: Payloads;
  /** Of an action: what its tool does. */
  readonly effect?: 'read' | 'write';
}

export function agentOf({ actor }: Entry): string {
  return actor?.type === 'agent' ? actor.id : 'an unknown agent';
}

/** The fields of a suspicion that falls on the agent that made the entry. */
export function against({ actor, grant }: Entry): Pick<Suspicion, 'agents' | 'grant'> {
  return { agents: actor?.type === 'agent' ? [actor.id] : [], grant };
}

export function listed(constraints: readonly string[]): string {
  return `the constraint${constraints.length === 1 ? '' : 's'} ${constraints.map((id) => `"${id}"`).join(', ')}`;
}

/** The entries in which an agent works from what it knows. */
export const WORK = ['decision', 'action', 'delegation', 'handoff', 'reply', 'state-write'] as const;
