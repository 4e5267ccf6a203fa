import { z } from 'zod';
import { contextOf } from '../authority/context.js';
import { type Passing, pass } from '../authority/delegating.js';
import { type Granted, grantStanding } from '../authority/granting.js';
import { contractInForce } from '../authority/in-force.js';
import { toolsOf } from '../authority/narrowing.js';
import * as runs from '../authority/runs.js';
import { chainOf } from '../authority/standing.js';
import type { Caller } from '../authority/tokens.js';
import { recordable } from '../ledger/content.js';
import type { Transaction } from '../ledger/transaction.js';
import { amendObjectives, briefAt, briefReceiver } from '../memory/objectives.js';
import type { Entry } from '../model/entry.js';
import { stepKinds } from '../model/kinds/steps.js';
import { limits } from '../model/limits.js';
import { agentRoles as roles } from './agent-request.js';
import { causes, content, denied, granted, id, name, narrowing, recorded, requestId, whereabouts } from './fields.js';
import { brief, carries, constraintChanges, constraints, modelCall } from './objective-fields.js';
import { operation } from './operation.js';
import { recordDecision, recordModelCall, recordPlain, withPayloads } from './reporting.js';

const opened = z.union([
  z.object({
    status: z.literal('opened'),
    id,
    grant: granted.optional().describe('The grant that was made for it. Act with its token from here on.'),
    standing: z
      .object({ id, agent: z.string() })
      .optional()
      .describe("The caller's own grant, if the run was opened under it."),
    token: z
      .string()
      .optional()
      .describe('Of a run under a contract: the token that is bound to it. Store and pass on this one.'),
    objectives: brief.optional().describe('The constraints that the agent there is given.'),
  }),
  denied,
]);

export const openRun = operation({
  method: 'POST',
  path: '/v1/runs',
  summary: 'Open a run with its trigger',
  roles,
  input: z.strictObject({
    id: requestId,
    person: name.optional().describe("With a grant's token it may only repeat the grant's own, as may the agent."),
    agent: name.optional(),
    trigger: z.strictObject({ channel: name.optional(), content }),
    sender: name
      .optional()
      .describe("Who sent the trigger, if not the grant's person. They cannot approve this run's calls either."),
    trace: stepKinds.trigger.shape.trace.describe('A W3C trace id. It correlates with the run, and confers nothing.'),
    constraints,
    extraction: modelCall.optional().describe('The call in which a model extracted the constraints.'),
  }),
  output: opened,
  recordedOnly: ['trigger.content'],
  async handle({ id, person, agent, trigger, sender, trace, constraints, extraction }, call) {
    const request = {
      id,
      person,
      agent,
      sender,
      trace,
      channel: trigger.channel,
      payloads: await recordable({ content: trigger.content }),
    };
    const listed = constraints && (await constraintChanges(constraints));
    const extracted = extraction && (await withPayloads(extraction));
    return call.transact(
      async (transaction, caller) => {
        const isNew = !(await transaction.get(id));
        const answer = await runs.openRun(transaction, caller, request);
        if (answer.status === 'denied' || !listed) return answer;
        if (isNew) {
          const { grant, body } = (await transaction.get(id)) as Entry<'trigger'>;
          const links = { run: id, parent: id, grant, actor: { type: 'agent', id: body.agent as string } } as const;
          if (extracted) recordModelCall(transaction, links, 'constraint-extraction', extracted);
          if (listed.size > 0) await amendObjectives(transaction, links, listed);
        }
        return { ...answer, objectives: await briefAt(transaction, id, id) };
      },
      [id],
    );
  },
});

export const endRun = operation({
  method: 'POST',
  path: '/v1/runs/{run}/end',
  summary: 'End a run, and its authority',
  roles,
  input: z.strictObject({
    id: requestId,
    run: id,
    status: z.enum(['ok', 'error']),
    error: content,
    continues: z
      .array(id)
      .max(limits.continuedSteps)
      .optional()
      .describe(
        "The trigger, delegations or handoffs at which work goes on. They stay open for the contract's `runs.stayOpen`.",
      ),
  }),
  output: recorded,
  recordedOnly: ['error'],
  async handle({ id, run, status, error, continues: steps }, call) {
    const payloads = await recordable({ error });
    return call.transact(
      async (transaction, caller) => {
        const forMs = (await contractInForce(transaction))?.contract.runs.stayOpenMs;
        const continues = steps?.length && forMs ? { steps, forMs } : undefined;
        return recordPlain(transaction, caller, 'run-end', { id, run, facts: { status, continues }, payloads });
      },
      [id, run],
    );
  },
});

/** Passes the run's constraints on with the work, in the same transaction. */
async function passOn(
  transaction: Transaction,
  caller: Caller,
  passing: Passing,
  carried?: readonly string[],
): Promise<z.output<typeof opened>> {
  const answer = await pass(transaction, caller, passing);
  if (answer.status === 'denied') return answer;
  const hop = (await transaction.get(answer.id)) as Entry<'delegation' | 'handoff'>;
  await briefReceiver(transaction, hop, carried);
  return { ...answer, objectives: await briefAt(transaction, hop.run as string, hop.id) };
}

export const delegate = operation({
  method: 'POST',
  path: '/v1/delegations',
  summary: 'Give another agent a task, and a narrower grant for it',
  roles,
  input: z.strictObject({ id: requestId, ...whereabouts, ...narrowing, task: content, causes, carries }),
  output: opened,
  recordedOnly: ['task'],
  async handle({ id, run, parent, task, causes, carries, ...to }, call) {
    const payloads = await recordable({ task });
    const passing: Passing = { kind: 'delegation', id, run, parent, to, causes, continues: true, payloads };
    return call.transact((transaction, caller) => passOn(transaction, caller, passing, carries), [id, run]);
  },
});

export const handOff = operation({
  method: 'POST',
  path: '/v1/handoffs',
  summary: 'Pass output to another agent',
  roles,
  input: z.strictObject({
    id: requestId,
    ...whereabouts,
    ...narrowing,
    content,
    causes,
    carries,
    continues: z
      .boolean()
      .default(false)
      .describe("The receiver carries on from here, under a grant narrowed from the sender's."),
  }),
  output: opened,
  recordedOnly: ['content'],
  async handle({ id, run, parent, content, causes, carries, continues, ...to }, call) {
    const payloads = await recordable({ content });
    const passing: Passing = { kind: 'handoff', id, run, parent, to, causes, continues, payloads };
    return call.transact((transaction, caller) => passOn(transaction, caller, passing, carries), [id, run]);
  },
});

export const decide = operation({
  method: 'POST',
  path: '/v1/decisions',
  summary: "Record an agent's choice",
  roles,
  input: z.strictObject({
    ...stepKinds.decision.omit({ person: true, state: true, facts: true }).shape,
    id: requestId,
    ...whereabouts,
    causes,
    type: name.optional(),
    model: name.optional(),
    promptVersion: name.optional(),
    question: content.describe('Agents that answer the same one are compared.'),
    prompt: content,
    chosen: content,
    alternatives: content,
    reasoning: content,
  }),
  output: z.union([recorded, denied]),
  recordedOnly: ['question', 'prompt', 'chosen', 'alternatives', 'reasoning'],
  async handle({ id, run, parent, causes, question, prompt, chosen, alternatives, reasoning, ...facts }, call) {
    const report = {
      id,
      run,
      parent,
      causes,
      facts,
      payloads: await recordable({ question, prompt, chosen, alternatives, reasoning }),
    };
    return call.transact((transaction, caller) => recordDecision(transaction, caller, report), [id, run]);
  },
});

export const reply = operation({
  method: 'POST',
  path: '/v1/replies',
  summary: 'Record what an agent answered',
  roles,
  input: z.strictObject({ id: requestId, ...whereabouts, causes, content }),
  output: recorded,
  recordedOnly: ['content'],
  async handle({ id, run, parent, causes, content }, call) {
    const report = { id, run, parent, causes, facts: {}, payloads: await recordable({ content }) };
    return call.transact((transaction, caller) => recordPlain(transaction, caller, 'reply', report), [id, run]);
  },
});

export const grant = operation({
  method: 'POST',
  path: '/v1/grants',
  summary: 'Give an agent standing authority: for a person, or narrowed from the standing grant of this token',
  roles,
  input: z.strictObject({ id: requestId, person: name.optional(), ...narrowing }),
  output: z.union([granted.extend({ status: z.literal('granted') }), denied]),
  handle: (request, call) =>
    call.transact(
      async (transaction, caller) => {
        const { id, person, ...to } = request;
        if (caller.run === undefined || person !== undefined) return grantStanding(transaction, caller, request);
        // What is passed on inside a run is a delegation, and stays bound to that run.
        const passed = await passOn(transaction, caller, { kind: 'delegation', id, to, continues: true, payloads: {} });
        return passed.status === 'denied' ? passed : { status: 'granted' as const, ...(passed.grant as Granted) };
      },
      [request.id],
    ),
});

export const whoAmI = operation({
  method: 'GET',
  path: '/v1/context',
  summary: 'The agent, grant and tools of this token, and its place in a run',
  roles,
  input: z.strictObject(whereabouts),
  output: z.object({
    agent: z.string(),
    run: id.optional(),
    parent: id.optional(),
    grant: id.optional(),
    token: z.string().optional().describe('For the standing token that opened the run: the one that is bound to it.'),
    tools: z
      .array(z.string())
      .optional()
      .describe('Absent where the gate stops no tool: with no contract, or one that observes.'),
    objectives: brief.optional(),
  }),
  async handle(where, call) {
    const { ledger } = call;
    const caller = await call.caller();
    const standing = where.run === undefined && caller.run === undefined ? caller.grant : undefined;
    const context = standing ? undefined : await contextOf(ledger, caller, where);
    const links = context?.links;
    const agent = links?.actor.id ?? standing?.body.agent ?? '';
    const contract = (await contractInForce(ledger))?.contract;
    const chain = (await chainOf(ledger, caller.grant?.id)).map(({ body }) => body);
    return {
      agent: (await ledger.spell([agent])).get(agent) ?? agent,
      run: links?.run,
      parent: links?.parent,
      grant: caller.grant?.id,
      token: context && caller.grant && runs.tokenOfRun(ledger, caller, context.run),
      objectives: links && (await briefAt(ledger, links.run, links.parent)),
      tools: contract?.mode === 'enforce' ? toolsOf(contract, chain) : undefined,
    };
  },
});
