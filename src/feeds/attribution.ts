// Who and what each entry concerns, for the formats that other systems read.
import { humanOf, nameOf } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { ERASED, type Name } from '../model/names.js';
import { firstIdOf, isStep } from '../steps/index-steps.js';
import { type Lineage, Lineages } from '../steps/lineage.js';
import { latestVersions } from '../steps/versions.js';

/** How much erasable content is shown. Each level includes those before it. */
export type Content = 'none' | 'names' | 'arguments';

export interface Reading {
  readonly content: Content;
  /** Entries from this position on are treated as not yet written. */
  readonly size: number;
}

export interface Person {
  readonly id: Id;
  /** Absent if names are withheld. */
  readonly name?: string;
}

/** What the record does not show is absent, never guessed. */
export interface Attributed {
  readonly entry: Entry;
  readonly parent?: Entry;
  /** Those of its `causes` that the ledger holds. */
  readonly causes: readonly Entry[];
  readonly run?: Id;
  /** The agent that acts there. At a trigger, delegation or handoff, it is the one that receives. */
  readonly agent?: Name;
  /** The agent that acts one step above. */
  readonly agentAbove?: Name;
  /** On whose behalf the agent acts. */
  readonly person?: Person;
  /** The person who made the entry, such as an approver. */
  readonly author?: Person;
  /** The person whom an order is about. */
  readonly ordered?: Person;
  /** Of a call, if they were asked for. */
  readonly arguments?: Json;
  spell(name: Name): string;
}

/** The entries of one page with their attribution. An imported step that has a better reading is left out. */
export async function* attribute(ledger: Ledger, page: readonly Entry[], reading: Reading): AsyncGenerator<Attributed> {
  const linked = await linkedFrom(ledger, page);
  const linkedAs = (id: Id | undefined): Entry | undefined => (id === undefined ? undefined : linked.get(id));
  const entries = await currentOf(ledger, page, linkedAs, reading.size);
  const lineages = new Lineages(ledger);
  const places = await lineages.of(entries.map((entry) => placeOf(entry, linkedAs)));
  const names = [...places.flatMap(({ agent, above }) => [agent, above?.agent]), ...entries.flatMap(namesIn)];
  const spell = await speller(ledger, [...names, ...[...linked.values()].flatMap(namesIn)], reading.content);
  const personWith = people(ledger, reading.content);

  let at = 0;
  for await (const [entry, given] of withArguments(ledger, entries, reading.content)) {
    const place = places[at++] as Lineage;
    const { actor } = entry;
    const subject = subjectOf(entry);
    const grant = linkedAs(subject?.type === 'grant' ? subject.id : entry.grant);
    const granted = isKind(grant, 'grant') ? grant.body : undefined;
    // A finding or an order is placed at its run's trigger, whose agent need not be the one that it concerns.
    const isInChain = isStep(entry) || entry.parent !== undefined;
    yield {
      entry,
      parent: linkedAs(entry.parent),
      causes: (entry.causes ?? []).flatMap((id) => linkedAs(id) ?? []),
      run: entry.run ?? place.run,
      agent: (isInChain ? place.agent : undefined) ?? (actor?.type === 'agent' ? actor.id : granted?.agent),
      agentAbove: place.above?.agent,
      person: await personWith((await lineages.personOf(place)) ?? granted?.person),
      author: await personWith(actor?.type === 'person' ? actor.id : undefined),
      ordered: await personWith(subject?.type === 'person' ? subject.id : undefined),
      arguments: given,
      spell,
    };
  }
}

export type OrderEntry = Entry<'revocation' | 'suspension' | 'resumption'>;

export function isOrder(entry: Entry): entry is OrderEntry {
  return entry.kind === 'revocation' || entry.kind === 'suspension' || entry.kind === 'resumption';
}

function subjectOf(entry: Entry): OrderEntry['body']['subject'] | undefined {
  return isOrder(entry) ? entry.body.subject : undefined;
}

type Lookup = (id: Id | undefined) => Entry | undefined;

async function linkedFrom(ledger: Ledger, page: readonly Entry[]): Promise<Map<Id, Entry>> {
  const ids = page.flatMap((entry) => {
    const subject = subjectOf(entry);
    return [entry.parent, entry.run, subject?.type === 'grant' ? subject.id : entry.grant, ...(entry.causes ?? [])];
  });
  const found = await ledger.getAll([...new Set(ids)].filter((id) => id !== undefined));
  return new Map(found.map((entry) => [entry.id, entry]));
}

async function currentOf(ledger: Ledger, page: readonly Entry[], linkedAs: Lookup, size: number): Promise<Entry[]> {
  const stepOf = (entry: Entry): Entry => (entry.kind === 'outcome' && linkedAs(entry.parent)) || entry;
  const latest = await latestVersions(ledger, page.map(stepOf));
  return page.filter((entry) => {
    const step = stepOf(entry);
    const version = latest.get(firstIdOf(step)) ?? step;
    // Another system's log has no say in how a call ended that Custody recorded at first hand.
    const isHearsay = entry.basis === 'imported' && step.basis !== 'imported';
    return !isHearsay && (version.id === step.id || version.seq >= size);
  });
}

/** The entry whose ancestors say which agent and person this one concerns. */
function placeOf(entry: Entry, linkedAs: Lookup): Entry {
  if (isStep(entry)) return entry;
  const parent = linkedAs(entry.parent);
  if (isKind(parent, 'action')) return parent;
  return entry.parent === undefined ? (linkedAs(entry.run) ?? entry) : entry;
}

function namesIn(entry: Entry): (Name | undefined)[] {
  const actor = entry.actor?.type === 'agent' ? entry.actor.id : undefined;
  if (entry.kind === 'action') return [actor, entry.body.tool];
  if (entry.kind === 'decision') return [actor, entry.body.model];
  if (entry.kind === 'finding') return [entry.body.type, ...entry.body.agents];
  if (entry.kind === 'grant') return [entry.body.agent];
  const subject = subjectOf(entry);
  return [actor, subject?.type === 'agent' ? subject.id : undefined];
}

/** With content withheld, a name that the contract does not declare stays as `#` and an id. */
async function speller(ledger: Ledger, names: (Name | undefined)[], content: Content): Promise<Attributed['spell']> {
  const spelled = await ledger.spell(content === 'none' ? [] : names.filter((name) => name !== undefined));
  return (name) => spelled.get(name) ?? name;
}

function people(ledger: Ledger, content: Content): (id: Id | undefined) => Promise<Person | undefined> {
  const known = new Map<Id, Person>();
  return async (person) => {
    if (person === undefined) return undefined;
    if (!known.has(person)) {
      const { id } = await humanOf(ledger, person);
      known.set(person, { id, name: content === 'none' ? undefined : await nameOf(ledger, id) });
    }
    return known.get(person);
  };
}

async function* withArguments(
  ledger: Ledger,
  entries: readonly Entry[],
  content: Content,
): AsyncGenerator<[Entry, Json | undefined]> {
  const hasThem = (entry: Entry): boolean =>
    content === 'arguments' && entry.kind === 'action' && entry.payloads?.arguments !== undefined;
  const calls = ledger.withPayloads(entries.filter(hasThem));
  for (const entry of entries) {
    if (!hasThem(entry)) yield [entry, undefined];
    else {
      const given: Json | undefined = (await calls.next()).value.payloads.arguments;
      yield [entry, given === undefined ? ERASED : given];
    }
  }
}
