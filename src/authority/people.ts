import type { Index } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, latestEntry, type View } from '../ledger/view.js';
import { type Actor, type Basis, type Entry, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { ERASED } from '../model/names.js';
import { restrict, restrictionOn, resume, type Subject } from './restrictions.js';
import { foldName, unfoldedPeople } from './spellings.js';

/** One human, who may have been recorded under several names. */
export interface Human {
  /** The person whose name the human goes by. */
  readonly id: Id;
  readonly ids: readonly Id[];
}

const named = (digest: Id): string => `person-name:${digest}`;
const linking = (person: Id): string => `person-link:${person}`;

/** A person's id is random. The only way to it from their name is a term that is erased with the name. */
export const peopleIndex: Index = {
  reads: ['name'],
  terms(entry, { name }, digest) {
    if (entry.kind === 'person-link') return entry.body.people.map(linking);
    if (entry.kind !== 'person' || typeof name !== 'string') return [];
    return [named(digest('person', entry.body.folded ? foldName(name) : name))];
  },
};

/** The spelling that is stored and shown. */
function tidy(name: string): string {
  return name.toWellFormed().normalize().trim();
}

/** The person of this name, whatever its case, surrounding space or Unicode form. Compare people with `humanOf`. */
export async function findPerson(view: View, name: string): Promise<Id | undefined> {
  const folded = foldName(name);
  for (const spelling of new Set([tidy(name), folded])) {
    const person = await view.fold(named(view.digest('person', spelling)), latestEntry);
    if (person) return person.id;
  }
  for (const person of (await view.once(unfoldedPeople)).named(folded)) {
    if ((await nameOf(view, person)) !== ERASED) return person;
  }
  return undefined;
}

export async function requirePerson(view: View, name: string): Promise<Id> {
  const person = await findPerson(view, name);
  if (person) return person;
  throw new CustodyError(
    'not-found',
    `The ledger knows no person named "${name}". Add them with \`custody person add\`.`,
  );
}

/** The person of this name, introduced now if the ledger has not met them. That gives them no authority. */
export async function meetPerson(transaction: Transaction, name: string, basis: Basis): Promise<Id> {
  if (foldName(name) === '') throw new CustodyError('invalid-input', "A person's name cannot be empty.");
  if (name.length > limits.nameChars) {
    throw new CustodyError('limit-exceeded', `A person's name may have at most ${limits.nameChars} characters.`);
  }
  const known = await findPerson(transaction, name);
  if (known) return known;
  const { id } = transaction.append({ kind: 'person', basis, body: { folded: true }, payloads: { name: tidy(name) } });
  const bar = barOn(transaction, name);
  if ((await restrictionOn(transaction, bar)).block) {
    // The bar passes to the new person, from whom an admin can lift it in the usual way.
    await restrict(transaction, 'revocation', { subject: { type: 'person', id }, actor: SYSTEM });
    await resume(transaction, { subject: bar, actor: SYSTEM });
  }
  return id;
}

/** What stays disabled when a disabled person's name is erased. */
export function barOn(view: View, name: string): Subject {
  return { type: 'person', id: view.digest('barred', foldName(name)) };
}

/**
 * All the people who are one human with this one: by a link, or by a name that differs only in spelling.
 * With `before`, links from that position on are left out.
 */
export async function humanOf(view: View, person: Id, before = Number.POSITIVE_INFINITY): Promise<Human> {
  const { spellingsOf } = await view.once(unfoldedPeople);
  const found = new Set(spellingsOf(person));
  let latest: Entry<'person-link'> | undefined;
  for (const id of found) {
    // Each link lists all the people whom it joins, so the latest one that names a person stands for the rest.
    const links = (await view.fold(linking(id), everyEntry)) as Entry<'person-link'>[];
    const link = links.findLast(({ seq }) => seq < before);
    if (!link || link.seq === latest?.seq) continue;
    for (const other of link.body.people.flatMap(spellingsOf)) found.add(other);
    if (link.seq > (latest?.seq ?? -1)) latest = link;
  }
  const ids = [...new Set([...(latest?.body.people ?? []), ...found])];
  return { id: ids[0] as Id, ids };
}

export async function nameOf(view: View, person: Id): Promise<string> {
  const entry = await view.get(person);
  return String((entry && (await view.payloadsOf(entry)).name) ?? ERASED);
}

/** The name that the person's human goes by. */
export async function shownName(view: View, person: Id): Promise<string> {
  return nameOf(view, (await humanOf(view, person)).id);
}

/** Records that the names are one human's, in past runs and in future ones. The first is the name that they go by. */
export async function linkPeople(transaction: Transaction, names: readonly string[], actor: Actor): Promise<Human> {
  const humans: Human[] = [];
  for (const name of names) {
    const person = await meetPerson(transaction, name, 'enforced');
    humans.push({ id: person, ids: (await humanOf(transaction, person)).ids });
  }
  const people = [...new Set(humans.flatMap(({ id, ids }) => [id, ...ids]))];
  const [first] = humans;
  if (!first || new Set(names.map(tidy)).size < 2)
    throw new CustodyError('invalid-input', 'Give at least two different names to link.');
  if (people.join() !== first.ids.join())
    transaction.append({ kind: 'person-link', basis: 'enforced', actor, body: { people } });
  return humanOf(transaction, first.id);
}
