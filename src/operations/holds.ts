import { z } from 'zod';
import { shownName } from '../authority/people.js';
import { recordable } from '../ledger/content.js';
import { childOf, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Body, type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { mentionsOf } from '../retention/mentions.js';
import { rulesIn } from '../retention/rules.js';
import { findEntry } from '../steps/find.js';
import { actingPerson, actorOf, as } from './acting.js';
import { id, reference, requestId } from './fields.js';
import { operation } from './operation.js';
import { authored, authorship, reason, reasonIn, soughtIn, whose } from './retention-fields.js';

const hold = z
  .object({
    id,
    ...authored,
    on: z.enum(['tenant', 'person', 'run', 'subjects']),
    person: z.string().optional(),
    run: id.optional(),
    subjects: z.array(z.string()).optional(),
    reason: z.string().optional(),
    released: z.object({ ...authored, reason: z.string().optional() }).optional(),
  })
  .meta({ id: 'Hold' });

async function describe(ledger: Ledger, entry: Entry<'legal-hold'>): Promise<z.output<typeof hold>> {
  const { on, id: target = '' } = entry.body;
  const { subjects, reason } = (await ledger.payloadsOf(entry)) as { subjects?: string[]; reason?: string };
  const release = (await ledger.under([childOf(entry.id)])).find(({ kind }) => kind === 'hold-release');
  return {
    ...{ id: entry.id, ...(await authorship(ledger, entry)), on, subjects, reason },
    person: on === 'person' ? await shownName(ledger, target) : undefined,
    run: on === 'run' ? target : undefined,
    released: release && { ...(await authorship(ledger, release)), reason: await reasonIn(ledger, release) },
  };
}

export const placeHold = operation({
  method: 'POST',
  path: '/v1/holds',
  summary: 'Place a legal hold, under which nothing is erased and nothing expires',
  roles: ['admin'],
  input: whose.extend({ all: z.literal(true).optional().describe('The whole tenant.'), id: requestId, reason, as }),
  output: hold,
  async handle({ id, all, reason, as, ...named }, call) {
    const { ledger } = call;
    await call.caller();
    if ([all, named.person, named.run, named.subjects].filter((each) => each !== undefined).length !== 1) {
      throw new CustodyError('invalid-input', 'Name one thing to hold: a person, a run, subjects, or all.');
    }
    const { person, run, subjects } = all ? {} : await soughtIn(ledger, named);
    mentionsOf(subjects ?? []); // Refuses one that could never be sought.
    const on: Body<'legal-hold'>['on'] = all ? 'tenant' : person ? 'person' : run ? 'run' : 'subjects';
    // Subjects are kept exactly, since one that looked like a credential would otherwise hold nothing.
    const payloads = { ...(await recordable({ reason })), subjects };
    const placed = await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      const draft = { kind: 'legal-hold', id, basis: 'enforced', actor, body: { on, id: person ?? run } } as const;
      return (await transaction.get(id)) ?? transaction.append({ ...draft, payloads });
    });
    if (!isKind(placed, 'legal-hold')) throw new CustodyError('conflict', `The id ${id} is not free.`);
    return describe(ledger, placed);
  },
});

export const releaseHold = operation({
  method: 'POST',
  path: '/v1/holds/{hold}/release',
  summary: 'Release a legal hold. What it kept from erasure or expiry then goes',
  roles: ['admin'],
  input: z.strictObject({ hold: reference, reason, as }),
  output: hold,
  async handle({ hold, reason, as }, call) {
    await call.caller();
    const placed = await findEntry(call.ledger, hold, 'hold', ['legal-hold']);
    const payloads = await recordable({ reason });
    await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      if (!(await rulesIn(transaction)).holds.has(placed.id)) return;
      transaction.append({ kind: 'hold-release', basis: 'enforced', actor, parent: placed.id, body: {}, payloads });
    });
    return describe(call.ledger, placed);
  },
});

export const listHolds = operation({
  method: 'GET',
  path: '/v1/holds',
  summary: 'The legal holds in force, oldest first',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ released: z.boolean().optional().describe('Also those that were released.') }),
  output: z.object({ holds: z.array(hold) }),
  async handle({ released }, { ledger }) {
    const entries = released ? await ledger.under([ofKind('legal-hold')]) : (await rulesIn(ledger)).holds.values();
    const holds: z.output<typeof hold>[] = [];
    for (const entry of entries) holds.push(await describe(ledger, entry as Entry<'legal-hold'>));
    return { holds };
  },
});
