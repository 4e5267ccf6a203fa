import { LRUCache } from 'lru-cache';
import { agentKey } from '../authority/restrictions.js';
import { childOf } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import { periodAfter } from '../model/period.js';
import { Lineages } from '../steps/lineage.js';
import { entriesOfRun } from '../steps/run-entries.js';
import { type RetentionClock, retentionClock } from './clock.js';
import { eventsOf } from './index-retention.js';
import { isDistinct, type Mentions, mentionsOf } from './mentions.js';
import { keysIn, peopleIn, runOf, withPayloadsAt } from './reading.js';
import { type RecordClass, type Rules, rulesIn } from './rules.js';
import { namesOf, peopleSought } from './search.js';

export const NEVER = Number.POSITIVE_INFINITY;

/** Why content may not be erased now. `until` is `NEVER` under a hold, and while a minimum `awaits` its event. */
export interface ErasureBar {
  readonly hold?: Id;
  readonly class?: string;
  readonly awaits?: string;
  readonly until: number;
}

export interface Retention {
  readonly bars: readonly ErasureBar[];
  /** When a maximum has passed and no bar stands, as far as is known. */
  readonly expires: number;
}

interface Hold {
  readonly entry: Entry<'legal-hold'>;
  readonly people: readonly Id[];
  readonly mentions?: Mentions;
}

/** What the rules ask of a run, or of an entry that is in none. */
interface RetentionFacts {
  readonly entries: readonly Entry[];
  readonly holds: readonly Id[];
  readonly classes: readonly RecordClass[];
  readonly events: readonly Entry<'retention-event'>[];
}

const REMEMBERED_ENTRIES = 100_000;

/** Says how long an entry's content is kept. It holds the rules and the time as they were when it was made. */
export class RetentionPolicy {
  readonly now: number;
  readonly #clock: RetentionClock;
  readonly #ledger: Ledger;
  readonly #classes: readonly RecordClass[];
  readonly #holds: readonly Hold[];
  readonly #runs = new LRUCache<Id, RetentionFacts>({
    maxSize: REMEMBERED_ENTRIES,
    sizeCalculation: ({ entries }) => Math.min(entries.length + 1, REMEMBERED_ENTRIES / 2),
  });
  readonly #ofRuns = new WeakMap<RetentionFacts, Retention>();
  #lineages: Lineages;

  private constructor(ledger: Ledger, classes: readonly RecordClass[], holds: readonly Hold[], clock: RetentionClock) {
    this.now = clock.now;
    this.#clock = clock;
    this.#ledger = ledger;
    this.#classes = classes;
    this.#holds = holds;
    this.#lineages = new Lineages(ledger);
  }

  static async over(ledger: Ledger, rules?: Rules): Promise<RetentionPolicy> {
    const { classes, holds } = rules ?? (await rulesIn(ledger));
    const read = await Promise.all([...holds.values()].map((hold) => readHold(ledger, hold)));
    return new RetentionPolicy(ledger, [...classes.values()], read, await retentionClock(ledger));
  }

  get barsNothing(): boolean {
    return this.#holds.length === 0 && this.#classes.every(({ minimum }) => minimum === undefined);
  }

  get expiresNothing(): boolean {
    return this.#classes.every(({ maximum }) => maximum === undefined);
  }

  /** Neither the entry nor any later one expires before this. An event may be dated before the write. */
  soonestExpiry(entry: Entry): number {
    const time = entry.time - this.#ledger.aheadMs;
    const ends = this.#classes.map(({ maximum, from }) => (!maximum ? NEVER : from ? 0 : periodAfter(time, maximum)));
    return Math.min(...ends);
  }

  async keeping(entry: Entry): Promise<Retention> {
    const isPlain =
      this.#holds.length === 0 && this.#classes.every(({ from, tools, agents }) => !(from ?? tools ?? agents));
    const traits = isPlain
      ? { entries: [], holds: [], classes: this.#classes, events: [] }
      : await this.#traitsOf(entry);
    return this.#retentionUnder(entry, traits);
  }

  /** What keeps any part of the entry's run. */
  async keepingRunOf(entry: Entry): Promise<Retention> {
    const traits = await this.#traitsOf(entry);
    const parts = (): Entry[] => [entry, ...traits.entries.filter(({ payloads }) => payloads)];
    const keeping = this.#ofRuns.get(traits) ?? longest(parts().map((part) => this.#retentionUnder(part, traits)));
    this.#ofRuns.set(traits, keeping);
    return keeping;
  }

  #retentionUnder(entry: Entry, { holds, classes, events }: RetentionFacts): Retention {
    const { kind, seq } = entry;
    const time = this.#clock.written(entry);
    const bars: ErasureBar[] = holds.map((hold) => ({ hold, until: NEVER }));
    let expires = NEVER;
    for (const { name, kinds, from, minimum, maximum } of classes) {
      if (kinds && !kinds.includes(kind)) continue;
      // An event that is recorded again corrects its date. It says nothing of what was written after it.
      const start = from ? events.findLast(({ body, seq: at }) => body.event === from && at > seq)?.body.time : time;
      if (start === undefined) {
        if (minimum) bars.push({ class: name, awaits: from, until: NEVER });
        continue;
      }
      if (minimum && periodAfter(start, minimum) > this.now)
        bars.push({ class: name, until: periodAfter(start, minimum) });
      if (maximum) expires = Math.min(expires, periodAfter(start, maximum));
    }
    return { bars, expires: Math.max(expires, ...bars.map(({ until }) => until)) };
  }

  async #traitsOf(entry: Entry): Promise<RetentionFacts> {
    if (this.#lineages.size > REMEMBERED_ENTRIES) this.#lineages = new Lineages(this.#ledger);
    const run = await runOf(this.#lineages, entry);
    if (run === undefined) {
      // No event ever comes for what is outside every run.
      const classes = this.#classes.filter(({ from, tools, agents }) => !(from ?? tools ?? agents));
      return { entries: [entry], classes, holds: await this.#holdsOn(entry.id, [entry]), events: [] };
    }
    const traits = this.#runs.get(run) ?? (await this.#readRun(run));
    this.#runs.set(run, traits);
    return traits;
  }

  async #readRun(run: Id): Promise<RetentionFacts> {
    const ledger = this.#ledger;
    const entries = await entriesOfRun(ledger, run);
    const tools = entries.flatMap((entry) => (entry.kind === 'action' ? [entry.body.tool] : []));
    const agents = entries.flatMap(({ actor, body }) => [
      actor?.type === 'agent' && actor.id,
      'agent' in body && body.agent,
    ]);
    // One spelling, so that a class holds whether or not the contract of the day declares the name.
    const key = (name: Name): Name => agentKey(name, ledger.digest);
    const hasAny = (wanted: readonly Name[] | undefined, present: readonly unknown[]): boolean => {
      const keys = wanted?.map(key);
      return !keys || [...new Set(present)].some((name) => typeof name === 'string' && keys.includes(key(name)));
    };
    // An imported chain may have been given an event before its trigger came.
    const tops = entries.filter((entry) => entry.run === undefined).map(({ id }) => id);
    const hasEvents = this.#classes.some(({ from }) => from);
    return {
      entries,
      classes: this.#classes.filter((each) => hasAny(each.tools, tools) && hasAny(each.agents, agents)),
      holds: await this.#holdsOn(run, entries),
      events: (await ledger.under(hasEvents ? [run, ...tops].map(eventsOf) : [])) as Entry<'retention-event'>[],
    };
  }

  async #holdsOn(whole: Id, entries: readonly Entry[]): Promise<Id[]> {
    const present = new Set([whole, ...entries.flatMap(peopleIn)]);
    const covers = ({ entry: { id, body }, people, mentions }: Hold): boolean =>
      // A restore may have lost a hold's subjects, and then nothing is known to be outside it.
      (body.on === 'subjects' && !mentions) ||
      body.on === 'tenant' ||
      id === whole ||
      body.id === whole ||
      people.some((person) => present.has(person));
    const held = this.#holds.filter(covers);
    let open = this.#holds.filter((hold) => hold.mentions && !held.includes(hold));
    if (open.length > 0) {
      const keys = await this.#ledger.getAll(entries.flatMap(keysIn));
      const children = await this.#runlessAnnexes(entries);
      const seqs = [...entries, ...keys, ...children].filter(({ payloads }) => payloads).map(({ seq }) => seq);
      for await (const { payloads } of withPayloadsAt(
        this.#ledger,
        seqs.sort((a, b) => a - b),
      )) {
        held.push(...open.filter(({ mentions }) => mentions?.(Object.values(payloads))));
        open = open.filter((hold) => !held.includes(hold));
        if (open.length === 0) break;
      }
    }
    return held.map(({ entry }) => entry.id);
  }

  /** Imported outcomes and conflicts, which may know their run only through their parent. */
  async #runlessAnnexes(entries: readonly Entry[]): Promise<Entry[]> {
    const children = await this.#ledger.under(
      entries.filter(({ basis }) => basis === 'imported').map(({ id }) => childOf(id)),
    );
    return children.filter(({ kind, run }) => run === undefined && (kind === 'outcome' || kind === 'conflict'));
  }
}

async function readHold(ledger: Ledger, entry: Entry<'legal-hold'>): Promise<Hold> {
  const { subjects = [] } = (await ledger.payloadsOf(entry, ['subjects'])) as { subjects?: string[] };
  const person = entry.body.on === 'person' ? entry.body.id : undefined;
  const people = [...(await peopleSought(ledger, { person, subjects }))];
  const sought = [...subjects, ...(await namesOf(ledger, people)).filter(isDistinct)];
  return { entry, people, mentions: sought.length > 0 ? mentionsOf(sought) : undefined };
}

/** The retention of something that must last as long as each of these. */
export function longest(keepings: readonly Retention[]): Retention {
  const bars = new Map<string, ErasureBar>();
  let expires = 0;
  for (const keeping of keepings) {
    expires = Math.max(expires, keeping.expires);
    for (const bar of keeping.bars) if (bar.until > (bars.get(reasonOf(bar))?.until ?? 0)) bars.set(reasonOf(bar), bar);
  }
  return { bars: [...bars.values()], expires };
}

/** Bars that differ only in their date have one reason. */
export function reasonOf(bar: ErasureBar): string {
  return [bar.hold, bar.class, bar.awaits].join(' ');
}
