import { z } from 'zod';
import { earlierCopy } from '../authority/context.js';
import { recordable } from '../ledger/content.js';
import { childOf } from '../ledger/indexing.js';
import { refuseAccess } from '../memory/access.js';
import { describeFacts, recallFacts, rememberFact } from '../memory/facts.js';
import { keepNote, noteOf } from '../memory/notes.js';
import { keepable } from '../memory/values.js';
import { decisionsUsing, reviseDocument } from '../memory/withdrawal.js';
import { CustodyError } from '../model/errors.js';
import { describeEntries } from '../steps/describe.js';
import { step } from '../steps/step.js';
import { actingPerson, actorOf, as } from './acting.js';
import { asAgent, placed, agentRoles as roles } from './agent-request.js';
import { declaredName, denied, id, name, recorded, requestId } from './fields.js';
import { operation } from './operation.js';

export const setNote = operation({
  method: 'POST',
  path: '/v1/notes',
  summary: "Keep a value in the run's memory",
  roles,
  input: z.strictObject({ ...placed, key: name, value: z.unknown() }),
  output: z.union([recorded, denied]),
  async handle(input, call) {
    const note = { ...input, value: await keepable(input.value) };
    return asAgent(call, input, 'note', async (transaction, at, copy) => {
      const refused = copy ? undefined : await refuseAccess(transaction, at);
      if (!copy && !refused) await keepNote(transaction, at, note);
      return refused ?? { status: 'recorded' as const, id: input.id };
    });
  },
});

export const getNote = operation({
  method: 'POST',
  path: '/v1/notes/lookup',
  summary: "Get a value from the run's memory",
  roles,
  input: z.strictObject({ ...placed, key: name }),
  output: z.union([
    z.object({ status: z.literal('read'), note: z.object({ id, value: z.unknown() }).optional() }),
    denied,
  ]),
  handle: (input, call) =>
    asAgent(call, input, undefined, async (transaction, at) => {
      const refused = await refuseAccess(transaction, at);
      return refused ?? { status: 'read' as const, note: await noteOf(transaction, at.links.run, input.key) };
    }),
});

const source = z.strictObject({ document: name, version: name });

export const remember = operation({
  method: 'POST',
  path: '/v1/facts',
  summary: "Put a fact in the tenant's memory",
  roles,
  input: z.strictObject({
    ...placed,
    subject: name.describe('What it is about, by which it is recalled.'),
    content: z.unknown().refine((content) => content !== undefined, 'expected the fact itself'),
    source: source.optional(),
    derivedFrom: z.array(id).max(1000).readonly().optional(),
    dataClass: declaredName.optional(),
  }),
  output: z.union([recorded, denied]),
  async handle(input, call) {
    if (!input.source && !input.derivedFrom?.length) {
      throw new CustodyError('invalid-input', 'A fact needs its provenance: give `source`, `derivedFrom`, or both.');
    }
    const fact = { ...input, payloads: await recordable({ content: input.content }) };
    const refused = await asAgent(call, input, 'fact', async (transaction, at, copy) =>
      copy ? undefined : rememberFact(transaction, at, fact),
    );
    return refused ?? { status: 'recorded' as const, id: input.id };
  },
});

const fact = z.object({
  id,
  content: z.unknown(),
  source: source.optional(),
  derivedFrom: z.array(id).readonly(),
  agent: z.string(),
  run: id,
  time: z.iso.datetime(),
  dataClasses: z.array(z.string()).readonly(),
});

export const recall = operation({
  method: 'POST',
  path: '/v1/recalls',
  summary: 'Get the facts about a subject that still stand, newest first',
  roles,
  input: z.strictObject({ ...placed, subject: name, limit: z.int().min(1).max(1000).default(100) }),
  output: z.union([z.object({ status: z.literal('read'), id, facts: z.array(fact) }), denied]),
  async handle(input, call) {
    const given = await asAgent(call, input, 'recall', async (transaction, at, copy) => {
      return copy ? ((await refuseAccess(transaction, at)) ?? copy) : recallFacts(transaction, at, input);
    });
    if ('status' in given) return given;
    return { status: 'read' as const, id: given.id, facts: await describeFacts(call.ledger, given.body.facts) };
  },
});

export const reviseSource = operation({
  method: 'POST',
  path: '/v1/revisions',
  summary: 'Record that a source document was revised or deleted, and withdraw the facts that came from it',
  roles: ['admin'],
  input: z.strictObject({
    id: requestId,
    document: name,
    version: name.nullable().describe('Null: it was deleted.'),
    as,
  }),
  output: z.object({ id, facts: z.array(id), decisions: z.array(step).describe('Those that used the facts.') }),
  async handle({ id, document, version, as }, call) {
    const { ledger } = call;
    await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      if (await earlierCopy(transaction, id, ['revision'], {})) return;
      await reviseDocument(transaction, { id, document, version: version ?? undefined, actor });
    });
    const facts = (await ledger.under([childOf(id)])).flatMap((entry) =>
      entry.kind === 'withdrawal' ? entry.body.facts : [],
    );
    return { id, facts, decisions: await describeEntries(ledger, await decisionsUsing(ledger, facts)) };
  },
});
