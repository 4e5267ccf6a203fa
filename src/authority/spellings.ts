import { ofKind } from '../ledger/indexing.js';
import type { LedgerReader } from '../ledger/reader.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { encode, sha256, utf8 } from '../proof/primitives.js';

/**
 * The form in which people's names are compared, after Unicode's NFKC_Casefold. The index stores digests of it, so it
 * must never change. The dotless ı is kept out of the trip through capitals, which would turn it into another letter.
 */
export function foldName(name: string): string {
  return name
    .toWellFormed()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .normalize('NFKC')
    .replace(/[^ı]+/g, (letters) => letters.toLowerCase().toUpperCase().toLowerCase())
    .normalize('NFKC')
    .trim();
}

interface UnfoldedPeople {
  /** Those whose name folds to this, oldest first. Some may have been erased since. */
  named(folded: string): readonly Id[];
  /** The person, with those whose name is another spelling of theirs, oldest first. */
  spellingsOf(person: Id): readonly Id[];
}

/**
 * A `person` entry without `folded` is indexed by its exact name, so its other spellings can be found only by reading
 * the names. Such entries are no longer written, and so all lie before the first that has it.
 */
export async function unfoldedPeople(committed: LedgerReader): Promise<UnfoldedPeople> {
  const byName = new Map<string, Id[]>();
  const byPerson = new Map<Id, Id[]>();
  for await (const page of committed.scan(ofKind('person'))) {
    const unfolded = (page as Entry<'person'>[]).filter(({ body }) => !body.folded);
    const payloads = await committed.payloads(unfolded, ['name']);
    for (const { id, seq } of unfolded) {
      const name = payloads.get(seq)?.name;
      if (typeof name !== 'string') continue;
      const key = hashOf(foldName(name));
      const people = byName.get(key) ?? [];
      people.push(id);
      byName.set(key, people);
      byPerson.set(id, people);
    }
    if (unfolded.length < page.length) break;
  }
  return {
    named: (folded) => byName.get(hashOf(folded)) ?? [],
    spellingsOf: (person) => byPerson.get(person) ?? [person],
  };
}

/** So that no name stays in memory after its erasure. */
function hashOf(folded: string): string {
  return encode(sha256(utf8(folded)), 'base64url');
}
