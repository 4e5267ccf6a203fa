import { z } from 'zod';
import { contextOf, earlierCopy } from '../authority/context.js';
import { recordable } from '../ledger/content.js';
import { refuseAccess } from '../memory/access.js';
import { amendObjectives, briefAt, briefOf, recordRefresh } from '../memory/objectives.js';
import type { Entry } from '../model/entry.js';
import { count } from '../model/kinds/fields.js';
import { findRun } from '../steps/find.js';
import { planPoll, recordBelief } from '../watch/poll.js';
import { actingPerson, actorOf, as } from './acting.js';
import { asAgent, placed, agentRoles as roles } from './agent-request.js';
import { content, declaredName, denied, id, name, recorded, reference, requestId } from './fields.js';
import { brief, constraintChanges, constraintText, modelCall } from './objective-fields.js';
import { operation } from './operation.js';
import { recordModelCall, withPayloads } from './reporting.js';

const changes = z
  .record(declaredName, constraintText.nullable())
  .refine((all) => Object.keys(all).length > 0, 'expected at least one constraint')
  .describe('Each new or changed text by id, and null for a constraint that no longer holds.');

const held = z.union([z.object({ status: z.literal('held'), objectives: brief.optional() }), denied]);

export const correctObjectives = operation({
  method: 'POST',
  path: '/v1/objectives/corrections',
  summary: "As an agent, make a new version of the run's constraints",
  roles,
  input: z.strictObject({ ...placed, changes }),
  output: held,
  async handle(input, call) {
    const changed = await constraintChanges(input.changes);
    return asAgent(call, input, 'objectives', async (transaction, at, copy) => {
      const refused = copy ? undefined : await refuseAccess(transaction, at);
      if (refused) return refused;
      const version = copy ?? (await amendObjectives(transaction, { ...at.links, id: input.id }, changed));
      return { status: 'held' as const, objectives: await briefOf(transaction, version) };
    });
  },
});

export const correctRun = operation({
  method: 'POST',
  path: '/v1/runs/{run}/corrections',
  summary: "As a person, make a new version of a run's constraints",
  roles: ['admin'],
  input: z.strictObject({ id: requestId, run: reference, changes, as }),
  output: z.object({ objectives: brief, fanOut: count.describe('How many agents held what it changed.') }),
  async handle(input, call) {
    await call.caller();
    const { id } = input;
    const run = await findRun(call.ledger, input.run);
    const changed = await constraintChanges(input.changes);
    return call.transact(async (transaction, caller) => {
      await contextOf(transaction, caller, { run });
      const actor = actorOf(await actingPerson(transaction, caller, input.as));
      const copy = await earlierCopy(transaction, id, ['objectives'], { run });
      const version = copy ?? (await amendObjectives(transaction, { id, run, actor }, changed));
      return { objectives: await briefOf(transaction, version), fanOut: version.body.holders?.length ?? 0 };
    });
  },
});

export const refreshObjectives = operation({
  method: 'POST',
  path: '/v1/objectives/refreshes',
  summary: "Fetch the run's current constraints, or acknowledge those that are held",
  roles,
  input: z.strictObject({ ...placed, acknowledge: z.boolean().default(false) }),
  output: held,
  handle: (input, call) =>
    asAgent(call, input, 'refresh', async (transaction, at, copy) => {
      const refused = await refuseAccess(transaction, at);
      if (refused) return refused;
      if (!copy) await recordRefresh(transaction, at, input);
      return { status: 'held' as const, objectives: await briefAt(transaction, at.links.run, at.links.parent) };
    }),
});

export const beginPoll = operation({
  method: 'POST',
  path: '/v1/polls',
  summary: 'Learn which agents to ask to restate the objectives',
  roles,
  input: z.strictObject({
    ...placed,
    reachable: z.array(z.strictObject({ place: id, external: z.boolean().optional() })).max(10_000),
    cap: count.default(10),
    sample: z.number().min(0).max(1).default(0),
  }),
  output: z.union([
    z.object({ status: z.literal('planned'), poll: z.object({ id, ask: z.array(id), objectives: brief }).optional() }),
    denied,
  ]),
  handle: (input, call) =>
    asAgent(call, input, 'poll', async (transaction, at, copy) => {
      const refused = await refuseAccess(transaction, at);
      if (refused) return refused;
      const poll = copy ?? (await planPoll(transaction, at, input));
      if (!poll) return { status: 'planned' as const };
      const objectives = await briefOf(
        transaction,
        (await transaction.get(poll.body.objectives)) as Entry<'objectives'>,
      );
      return { status: 'planned' as const, poll: { id: poll.id, ask: poll.body.asked, objectives } };
    }),
});

const ids = z.array(name);

export const answerPoll = operation({
  method: 'POST',
  path: '/v1/polls/{poll}/beliefs',
  summary: "Record an agent's restatement, and how it compares with the constraints",
  roles,
  input: z.strictObject({
    ...placed,
    poll: id,
    holder: id,
    restatement: content,
    comparison: z.strictObject({ asserts: ids, contradicts: ids, omits: ids }).optional().describe('Absent: unknown.'),
    failure: z.string().optional().describe('Why it is unknown.'),
    calls: z.array(modelCall).max(10).default([]),
  }),
  output: recorded,
  async handle({ restatement, failure, ...input }, call) {
    const belief = { ...input, payloads: await recordable({ restatement, failure }) };
    const calls = await Promise.all(input.calls.map(withPayloads));
    await asAgent(call, input, undefined, async (transaction, at) => {
      if (!(await recordBelief(transaction, at, belief))) return;
      for (const made of calls) recordModelCall(transaction, at.links, 'belief-poll', made);
    });
    return { status: 'recorded' as const, id: input.id };
  },
});
