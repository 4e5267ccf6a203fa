import { z } from 'zod';
import { shownName } from '../authority/people.js';
import { recordable } from '../ledger/content.js';
import { COPIES, copiesOf } from '../ledger/erase.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { isSearchable, mentionsOf } from '../retention/mentions.js';
import * as requests from '../retention/requests.js';
import { GROUNDS, type SearchResult, search } from '../retention/search.js';
import { watchOver } from '../watch/watch.js';
import { actingPerson, actorOf, as } from './acting.js';
import { id, requestId } from './fields.js';
import { operation } from './operation.js';
import { pageOf } from './paging.js';
import { authored, authorship, reason, reasonIn, sought, soughtIn } from './retention-fields.js';

const PAGE = 500;

const deferred = z
  .object({
    entries: z.int(),
    reasons: z.array(
      z.object({
        entries: z.int(),
        hold: id.optional(),
        class: z.string().optional(),
        until: z.iso.datetime().optional().describe('When the last of them leaves the minimum.'),
        awaits: z.string().optional().describe('The event that has yet to start the minimum.'),
      }),
    ),
  })
  .meta({ id: 'Deferred' });

const findings = {
  found: z.record(z.enum(GROUNDS), z.int()).describe('The entries with content, by why they were found.'),
  runs: z.int(),
  unsearched: z.array(z.string()).readonly().describe('Names too plain to be sought in content unasked.'),
  contracts: z.array(id).readonly().describe('Contracts that name who was sought, and cannot be erased.'),
};

const erasure = z
  .object({
    id,
    ...authored,
    status: z.enum(['done', 'deferred', 'unfinished']),
    entries: z.int().describe('How many it found.'),
    deferred: deferred.optional(),
    person: z.string().optional(),
    run: id.optional(),
    subjects: z.int().describe('How many were sought. Their text is not kept.'),
    reason: z.string().optional(),
  })
  .meta({ id: 'Erasure' });

function describeDeferral(deferral: requests.Deferral | undefined): z.output<typeof deferred> | undefined {
  if (!deferral?.entries) return undefined;
  const dated = (until?: number): string | undefined => (until === undefined ? until : new Date(until).toISOString());
  return { ...deferral, reasons: deferral.reasons.map((each) => ({ ...each, until: dated(each.until) })) };
}

function describeFound({ entries, runs, unsearched, contracts }: SearchResult): z.output<z.ZodObject<typeof findings>> {
  const found = { run: 0, person: 0, named: 0, derived: 0 };
  for (const ground of entries.values()) found[ground]++;
  return { found, runs: runs.size, unsearched, contracts };
}

async function describe(ledger: Ledger, request: requests.ErasureRequest): Promise<z.output<typeof erasure>> {
  const { status, deferral } = await requests.progressIn(ledger, request.id);
  const { person, ...body } = request.body;
  return {
    ...{ id: request.id, ...(await authorship(ledger, request)), status, ...body },
    deferred: describeDeferral(deferral),
    person: person && (await shownName(ledger, person)),
    reason: await reasonIn(ledger, request),
  };
}

export const previewErasure = operation({
  method: 'POST',
  path: '/v1/erasure-preview',
  summary: 'What an erasure would remove, and what it would have to defer',
  roles: ['admin'],
  input: sought,
  output: z.object({
    entries: z.int(),
    ...findings,
    people: z.array(z.string()).readonly().describe('The names that would be erased, with all their runs.'),
    deferred: deferred.optional(),
  }),
  async handle(input, call) {
    await call.caller();
    const found = await search(call.ledger, await soughtIn(call.ledger, input));
    const { deferral } = await requests.judge(call.ledger, [...found.entries.keys()]);
    const entries = found.entries.size;
    return { entries, ...describeFound(found), people: found.names, deferred: describeDeferral(deferral) };
  },
});

export const requestErasure = operation({
  method: 'POST',
  path: '/v1/erasures',
  summary: 'Erase the content of a person, a run or a data subject, now or as soon as the rules allow',
  roles: ['admin'],
  input: sought.extend({ id: requestId, reason, as }),
  output: erasure.extend({
    ...findings,
    copies: z.array(z.enum(COPIES)).describe('The places out of reach, where what was erased may remain.'),
  }),
  async handle({ id, reason, as, ...input }, call) {
    const { ledger } = call;
    await actingPerson(ledger, await call.caller(), as);
    const earlier = await ledger.get(id);
    // A repeat may come after the person's name has gone.
    const wanted = earlier ? {} : await soughtIn(ledger, input);
    // A finding that is made later would be derived from what is erased now.
    await watchOver(ledger).own.advance({ savesCursor: false });
    const found = await search(ledger, wanted);
    if (mentionsOf([...(input.subjects ?? []), ...found.names.filter(isSearchable)])(reason)) {
      throw new CustodyError('invalid-input', 'The reason is kept, and names who is to be erased. Give a case number.');
    }
    const payloads = await recordable({ reason });
    const request = await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      return (
        (await transaction.get(id)) ?? requests.recordRequest(transaction, { id, actor, ...payloads }, wanted, found)
      );
    });
    if (!isKind(request, 'erasure-request')) throw new CustodyError('conflict', `The id ${id} is not free.`);
    await requests.carryOut(ledger, request).catch((cause: unknown) => {
      if (!(cause instanceof CustodyError)) throw cause;
      const left = `The request ${id} is recorded. A server, or \`custody retention enforce\`, will finish it.`;
      throw new CustodyError(cause.code, `${cause.message} ${left}`, { cause });
    });
    return { ...(await describe(ledger, request)), ...describeFound(found), copies: await copiesOf(ledger) };
  },
});

export const listErasures = operation({
  method: 'GET',
  path: '/v1/erasures',
  summary: 'The requests for erasure, oldest first, and how far each has got',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ after: id.optional().describe('The `next` of the page before.') }),
  output: z.object({ erasures: z.array(erasure), next: id.optional() }),
  async handle({ after }, { ledger }) {
    const { entries, next } = await pageOf<'erasure-request'>(ledger, ofKind('erasure-request'), after, PAGE);
    const erasures: z.output<typeof erasure>[] = [];
    for (const request of entries) erasures.push(await describe(ledger, request));
    return { erasures, next };
  },
});

const disclosure = z
  .object({
    id,
    ...authored,
    form: z.enum(['view', 'export']),
    via: z.string().describe('The command or the operation.'),
    token: id.optional(),
    account: z.string().optional().describe("The operating system's account, where no token was needed."),
    run: id.optional(),
    person: z.string().optional(),
  })
  .meta({ id: 'Disclosure' });

export const listDisclosures = operation({
  method: 'GET',
  path: '/v1/disclosures',
  summary: 'Who viewed or exported content, oldest first',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ after: id.optional().describe('The `next` of the page before.') }),
  output: z.object({ disclosures: z.array(disclosure), next: id.optional() }),
  async handle({ after }, { ledger }) {
    const { entries, next } = await pageOf<'disclosure'>(ledger, ofKind('disclosure'), after, PAGE);
    const payloads = await ledger.payloads(entries);
    const disclosures: z.output<typeof disclosure>[] = [];
    for (const entry of entries) {
      const { id, seq, body } = entry;
      const account = payloads.get(seq)?.account as string | undefined;
      const person = body.person && (await shownName(ledger, body.person));
      disclosures.push({ id, ...(await authorship(ledger, entry)), ...body, account, person });
    }
    return { disclosures, next };
  },
});
