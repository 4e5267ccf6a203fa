import { z } from 'zod';
import { contractInForce } from '../../authority/in-force.js';
import { toolsOf } from '../../authority/narrowing.js';
import { chainOf } from '../../authority/standing.js';
import { contextOf } from '../../gate/context.js';
import { pass } from '../../gate/delegating.js';
import { type Granted, grantStanding } from '../../gate/granting.js';
import { recordDecision, recordPlain } from '../../gate/reporting.js';
import * as runs from '../../gate/runs.js';
import { recordable } from '../../ledger/content.js';
import { stepKinds } from '../../model/kinds/steps.js';
import { operation } from '../operation.js';
import { causes, content, denied, granted, id, name, narrowing, recorded, requestId, whereabouts } from './fields.js';

// An admin's token can record for any person and agent. Under a contract, only a grant's token can act.
const roles = ['agent', 'admin'] as const;

const opened = z.union([
  z.object({
    status: z.literal('opened'),
    id,
    grant: granted.optional().describe('The grant that was made for it. Act with its token from here on.'),
    standing: z
      .object({ id, agent: z.string() })
      .optional()
      .describe("The caller's own grant, if the run was opened under it."),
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
    trace: stepKinds.trigger.shape.trace.describe('A W3C trace id. It correlates with the run, and confers nothing.'),
  }),
  output: opened,
  async handle({ id, person, agent, trigger, trace }, call) {
    const request = {
      id,
      person,
      agent,
      trace,
      channel: trigger.channel,
      payloads: await recordable({ content: trigger.content }),
    };
    return call.transact((transaction, caller) => runs.openRun(transaction, caller, request), [id]);
  },
});

export const endRun = operation({
  method: 'POST',
  path: '/v1/runs/{run}/end',
  summary: 'Say that the work which opened a run has returned or failed',
  roles,
  input: z.strictObject({ id: requestId, run: id, status: z.enum(['ok', 'error']), error: content }),
  output: recorded,
  async handle({ id, run, status, error }, call) {
    const report = { id, run, facts: { status }, payloads: await recordable({ error }) };
    return call.transact((transaction, caller) => recordPlain(transaction, caller, 'run-end', report), [id, run]);
  },
});

export const delegate = operation({
  method: 'POST',
  path: '/v1/delegations',
  summary: 'Give another agent a task, and a narrower grant for it',
  roles,
  input: z.strictObject({ id: requestId, ...whereabouts, ...narrowing, task: content, causes }),
  output: opened,
  async handle({ id, run, parent, task, causes, ...to }, call) {
    const passing = {
      kind: 'delegation',
      id,
      run,
      parent,
      to,
      causes,
      continues: true,
      payloads: await recordable({ task }),
    } as const;
    return call.transact((transaction, caller) => pass(transaction, caller, passing), [id, run]);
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
    continues: z
      .boolean()
      .default(false)
      .describe("The receiver carries on from here, under a grant narrowed from the sender's."),
  }),
  output: opened,
  async handle({ id, run, parent, content, causes, continues, ...to }, call) {
    const passing = {
      kind: 'handoff',
      id,
      run,
      parent,
      to,
      causes,
      continues,
      payloads: await recordable({ content }),
    } as const;
    return call.transact((transaction, caller) => pass(transaction, caller, passing), [id, run]);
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
    prompt: content,
    chosen: content,
    alternatives: content,
    reasoning: content,
  }),
  output: z.union([recorded, denied]),
  async handle({ id, run, parent, causes, prompt, chosen, alternatives, reasoning, ...facts }, call) {
    const report = {
      id,
      run,
      parent,
      causes,
      facts,
      payloads: await recordable({ prompt, chosen, alternatives, reasoning }),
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
        if (caller.grant?.run === undefined || person !== undefined) return grantStanding(transaction, caller, request);
        // What is passed on inside a run is a delegation, and stays bound to that run.
        const passed = await pass(transaction, caller, { kind: 'delegation', id, to, continues: true, payloads: {} });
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
    tools: z
      .array(z.string())
      .optional()
      .describe('Absent where the gate stops no tool: with no contract, or one that observes.'),
  }),
  async handle(where, call) {
    const { ledger } = call;
    const caller = await call.caller();
    const standing = where.run === undefined && caller.grant?.run === undefined ? caller.grant : undefined;
    const links = standing ? undefined : (await contextOf(ledger, caller, where)).links;
    const agent = links?.actor.id ?? standing?.body.agent ?? '';
    const contract = (await contractInForce(ledger))?.contract;
    const chain = (await chainOf(ledger, caller.grant?.id)).map(({ body }) => body);
    return {
      agent: (await ledger.spell([agent])).get(agent) ?? agent,
      run: links?.run,
      parent: links?.parent,
      grant: caller.grant?.id,
      tools: contract?.mode === 'enforce' ? toolsOf(contract, chain) : undefined,
    };
  },
});
