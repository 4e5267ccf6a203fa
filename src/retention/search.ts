import { setImmediate as nextTurn } from 'node:timers/promises';
import { humanOf, nameOf } from '../authority/people.js';
import { isErasable } from '../ledger/erase.js';
import { Follower } from '../ledger/follower.js';
import { childOf, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { PAGE_ENTRIES } from '../ledger/pages.js';
import type { Entry, Kind, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { ERASED } from '../model/names.js';
import { Lineages } from '../steps/lineage.js';
import { runsOf } from '../steps/list.js';
import { entriesOfRun } from '../steps/run-entries.js';
import { isDistinct, type Mentions, mentionsOf } from './mentions.js';
import { keysIn, peopleIn, runOf } from './reading.js';

/** Whose data is sought. */
export interface SearchTarget {
  readonly person?: Id;
  readonly run?: Id;
  /** Names, addresses and numbers, as they would stand in content. */
  readonly subjects?: readonly string[];
  /** Take the whole of each run in which one is named. */
  readonly wholeRuns?: boolean;
}

/** Why an entry was found: it is in a run that was sought, it names who was, or it comes from such an entry. */
export const GROUNDS = ['run', 'person', 'named', 'derived'] as const;
export type Ground = (typeof GROUNDS)[number];

export interface SearchResult {
  /** The entries that still have content, by rising position. */
  readonly entries: ReadonlyMap<number, Ground>;
  /** The runs that were sought, and those in which a subject is named. */
  readonly runs: ReadonlySet<Id>;
  /** The names of the people found. */
  readonly names: readonly string[];
  /** Those of them that are too plain to have been sought in content. */
  readonly unsearched: readonly string[];
  /** Contracts that name who was sought. The gate reads them, so they cannot be erased. */
  readonly contracts: readonly Id[];
}

/** These say something of their parent, or hold digests of it. */
const ANNEXES: readonly Kind[] = [
  'outcome',
  'conflict',
  'admission',
  'approval',
  'rejection',
  'mark',
  'dispute',
  'acknowledgement',
];
/** These copy content from their causes. Steps are left out: through shared state, one step would lead to every other. */
const MADE_OF_CAUSES: readonly Kind[] = ['fact', 'finding', 'violation', 'state-read'];
/** These point at a person, and their content says only why that person's data went, or who saw it. */
const ACCOUNTING: readonly Kind[] = ['erasure-request', 'disclosure'];

/** Reads the whole ledger, for erasure and for an access request alike. */
export async function search(ledger: Ledger, sought: SearchTarget): Promise<SearchResult> {
  const people = await peopleSought(ledger, sought);
  const names = await namesOf(ledger, people);
  const { run, subjects = [] } = sought;
  const named = mentionsOf(subjects);
  const mentions =
    subjects.length > 0 || names.some(isDistinct) ? mentionsOf([...subjects, ...names.filter(isDistinct)]) : undefined;
  const sweep = async (runs: Iterable<Id>): Promise<Search> => {
    const made = new Search(ledger, people, names, mentions);
    await made.takeRuns(runs);
    await made.takeRunsOfPeople();
    await made.readAll();
    return made;
  };
  let done = await sweep(run === undefined ? [] : [run]);
  if (sought.wholeRuns) done = await sweep(done.runs);
  const unsearched = names.filter((name) => !isDistinct(name) && !named(name));
  return { entries: done.entries(), runs: done.runs, contracts: done.contracts, names, unsearched };
}

export async function namesOf(ledger: Ledger, people: Iterable<Id>): Promise<string[]> {
  const names = await Promise.all([...people].map((id) => nameOf(ledger, id)));
  return names.filter((name) => name !== ERASED);
}

/** A subject may be a person whom the ledger knows. Each is taken under all their linked names. */
export async function peopleSought(ledger: Ledger, { person, subjects = [] }: SearchTarget): Promise<Set<Id>> {
  const people = person === undefined ? [] : [person];
  const mentions = mentionsOf(subjects);
  for await (const page of subjects.length > 0 ? ledger.scan(ofKind('person')) : []) {
    const payloads = await ledger.payloads(page);
    people.push(...page.filter(({ seq }) => mentions(payloads.get(seq)?.name)).map(({ id }) => id));
  }
  const humans = await Promise.all(people.map((id) => humanOf(ledger, id)));
  return new Set(humans.flatMap(({ ids }) => ids));
}

class Search {
  readonly runs = new Set<Id>();
  readonly contracts: Id[] = [];
  readonly #ledger: Ledger;
  readonly #people: ReadonlySet<Id>;
  readonly #names: readonly string[];
  readonly #mentions: Mentions | undefined;
  /** With or without content, since something may be derived from either. */
  readonly #grounds = new Map<Id, Ground>();
  readonly #withContent = new Map<number, Ground>();
  /** For each key, whether every entry that needs it has been found. */
  readonly #isKeySpare = new Map<Id, boolean>();
  readonly #importedSteps: Id[] = [];

  constructor(ledger: Ledger, people: ReadonlySet<Id>, names: readonly string[], mentions: Mentions | undefined) {
    this.#ledger = ledger;
    this.#people = people;
    this.#names = names;
    this.#mentions = mentions;
  }

  entries(): Map<number, Ground> {
    return new Map([...this.#withContent].sort(([a], [b]) => a - b));
  }

  async takeRuns(runs: Iterable<Id>): Promise<void> {
    for (const run of runs) {
      this.runs.add(run);
      for (const { id } of await entriesOfRun(this.#ledger, run)) this.#grounds.set(id, 'run');
      await nextTurn();
    }
  }

  /** Where several people share an imported trace, the steps known to be another person's are left out. */
  async takeRunsOfPeople(): Promise<void> {
    for await (const run of runsOf(this.#ledger, [...this.#people], { pageSize: PAGE_ENTRIES })) {
      this.runs.add(run);
      const lineages = new Lineages(this.#ledger);
      for (const { entry, person } of await lineages.of(await entriesOfRun(this.#ledger, run))) {
        if (person === undefined || this.#people.has(person)) this.#grounds.set(entry.id, 'run');
      }
      await nextTurn();
    }
  }

  async readAll(): Promise<void> {
    for await (const page of new Follower(this.#ledger, 0).pages()) {
      const lineages = new Lineages(this.#ledger);
      if (this.#mentions) {
        for await (const { entry, payloads } of this.#ledger.withPayloads(page)) {
          await this.#consider(entry, payloads, Object.keys(payloads).length > 0, lineages);
        }
      } else {
        const filled = new Set(await this.#ledger.withContent(page));
        for (const entry of page) await this.#consider(entry, undefined, filled.has(entry), lineages);
      }
    }
    await this.#takeStragglers();
  }

  async #consider(
    entry: Entry,
    payloads: Payloads | undefined,
    hasContent: boolean,
    lineages: Lineages,
  ): Promise<void> {
    const ground = this.#grounds.get(entry.id) ?? (await this.#groundOf(entry, payloads));
    if (hasContent || entry.kind === 'revision') {
      for (const key of keysIn(entry)) this.#isKeySpare.set(key, !!ground && (this.#isKeySpare.get(key) ?? true));
    }
    if (!ground) return;
    this.#grounds.set(entry.id, ground);
    if (entry.basis === 'imported') this.#importedSteps.push(entry.id);
    if (hasContent && isErasable(entry)) this.#withContent.set(entry.seq, ground);
    else if (hasContent && ground === 'named') this.contracts.push(entry.id);
    const run = ground === 'named' ? await runOf(lineages, entry) : undefined;
    if (run !== undefined) this.runs.add(run);
  }

  async #groundOf(entry: Entry, payloads: Payloads | undefined): Promise<Ground | undefined> {
    const isFound = (id: Id | undefined): boolean => id !== undefined && this.#grounds.has(id);
    // Another person's name is not taken, even if it matches a subject.
    if (entry.kind === 'person') return this.#people.has(entry.id) ? 'person' : undefined;
    if (this.#mentions?.(Object.values(payloads ?? {}))) return 'named';
    if (keysIn(entry).some(isFound)) return 'named';
    if (await this.#isSignedWithName(entry)) return 'named';
    if (!ACCOUNTING.includes(entry.kind) && peopleIn(entry).some((id) => this.#people.has(id))) return 'person';
    const sources = [
      ...(ANNEXES.includes(entry.kind) ? [entry.parent] : []),
      ...(MADE_OF_CAUSES.includes(entry.kind) ? (entry.causes ?? []) : []),
      ...(entry.kind === 'decision' ? (entry.body.facts ?? []) : []),
    ];
    return sources.some(isFound) ? 'derived' : undefined;
  }

  /** These two payloads hold only a name, so they can be matched even for a name too common to seek in content. */
  async #isSignedWithName(entry: Entry): Promise<boolean> {
    if (this.#names.length === 0 || !(entry.payloads?.account ?? entry.payloads?.author)) return false;
    const { account, author = account } = await this.#ledger.payloadsOf(entry, ['account', 'author']);
    return this.#names.includes(author as string);
  }

  /** Imported outcomes that came before their calls, and the keys that nothing else needs. */
  async #takeStragglers(): Promise<void> {
    const spareKeys = [...this.#isKeySpare].filter(([, isSpare]) => isSpare).map(([key]) => key);
    const take = async (entries: readonly Entry[]): Promise<void> => {
      const missed = entries.filter(({ id }) => !this.#grounds.has(id));
      for (const { seq } of await this.#ledger.withContent(missed)) this.#withContent.set(seq, 'derived');
    };
    for (let at = 0; at < spareKeys.length; at += PAGE_ENTRIES) {
      await take(await this.#ledger.getAll(spareKeys.slice(at, at + PAGE_ENTRIES)));
    }
    for (let at = 0; at < this.#importedSteps.length; at += PAGE_ENTRIES) {
      const children = await this.#ledger.under(this.#importedSteps.slice(at, at + PAGE_ENTRIES).map(childOf));
      await take(children.filter(({ kind }) => ANNEXES.includes(kind)));
    }
  }
}
