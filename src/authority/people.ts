import type { Index } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { latestEntry, type View } from '../ledger/view.js';
import { type Actor, type Basis, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { ERASED } from '../model/names.js';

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
    return entry.kind === 'person' && typeof name === 'string' ? [named(digest('person', name))] : [];
  },
};

/** Names are compared exactly, since two user ids may differ only in case. Stray spaces are no part of one. */
function tidy(name: string): string {
  return name.toWellFormed().normalize().trim();
}

export async function findPerson(view: View, name: string): Promise<Id | undefined> {
  return (await view.fold(named(view.digest('person', tidy(name))), latestEntry))?.id;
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
  if (tidy(name) === '') throw new CustodyError('invalid-input', "A person's name cannot be empty.");
  if (name.length > limits.nameChars) {
    throw new CustodyError('limit-exceeded', `A person's name may have at most ${limits.nameChars} characters.`);
  }
  const known = await findPerson(transaction, name);
  return known ?? transaction.append({ kind: 'person', basis, body: {}, payloads: { name: tidy(name) } }).id;
}

/** Each link lists all the people whom it joins, so the latest one that names a person is the whole answer. */
export async function humanOf(view: View, person: Id): Promise<Human> {
  const link = await view.fold(linking(person), latestEntry);
  const ids = isKind(link, 'person-link') ? link.body.people : [person];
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
  if (!first || people.length < 2)
    throw new CustodyError('invalid-input', 'Give at least two different names to link.');
  if (people.join() !== first.ids.join())
    transaction.append({ kind: 'person-link', basis: 'enforced', actor, body: { people } });
  return humanOf(transaction, first.id);
}
