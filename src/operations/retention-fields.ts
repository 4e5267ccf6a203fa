import { z } from 'zod';
import { findPerson, shownName } from '../authority/people.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { limits } from '../model/limits.js';
import type { SearchTarget } from '../retention/search.js';
import { findRun } from '../steps/find.js';
import { name, reference } from './fields.js';

export const reason = z.string().max(limits.nameChars).optional().describe('Why, for the record.');

/** Whose records something is about. */
export const whose = z.strictObject({
  person: name.optional().describe('Under all their linked names.'),
  run: reference.optional(),
  subjects: z
    .array(name)
    .min(1)
    .max(limits.subjects)
    .readonly()
    .optional()
    .describe('Names, addresses or numbers, as they would stand in content. Any one is a match.'),
});

export const sought = whose.extend({
  wholeRuns: z.boolean().optional().describe('Take the whole of each run in which a subject is named.'),
});

export async function soughtIn(ledger: Ledger, asked: z.output<typeof sought>): Promise<SearchTarget> {
  const { person, run, subjects, wholeRuns } = asked;
  if ((run === undefined) === ((person ?? subjects) === undefined)) {
    throw new CustodyError('invalid-input', 'Name either a run, or a person or subjects.');
  }
  const known = person === undefined ? undefined : await findPerson(ledger, person);
  if (person !== undefined && known === undefined) {
    const advice = 'Their name may be spelt otherwise, or be erased already. To look in content, give it as a subject.';
    throw new CustodyError('not-found', `The ledger knows no person named "${person}". ${advice}`);
  }
  return { person: known, run: run && (await findRun(ledger, run)), subjects, wholeRuns };
}

export const authored = {
  time: z.iso.datetime(),
  by: z.string().nullable().describe('The person who did it, if one is known.'),
};

export async function authorship(ledger: Ledger, entry: Entry): Promise<{ time: string; by: string | null }> {
  const { actor } = entry;
  return {
    time: new Date(eventTime(entry)).toISOString(),
    by: actor?.type === 'person' ? await shownName(ledger, actor.id) : null,
  };
}

export async function reasonIn(ledger: Ledger, entry: Entry): Promise<string | undefined> {
  return (await ledger.payloadsOf(entry, ['reason'])).reason as string | undefined;
}
