import { z } from 'zod';
import { contractInForce } from '../authority/in-force.js';
import { restrictionOn, TENANT } from '../authority/restrictions.js';
import { compileContract } from '../contract/compile.js';
import { Backtest } from '../investigate/backtest/backtest.js';
import { type Change, change, share, summary } from '../investigate/backtest/report.js';
import { ofKind } from '../ledger/indexing.js';
import { TOKEN_ROLES } from '../model/kinds/authority.js';
import { DENIALS } from '../model/reasons.js';
import { findEntry } from '../steps/find.js';
import { step } from '../steps/step.js';
import { applyContract } from './contract.js';
import { id, reference } from './fields.js';
import { latestGrants } from './inventory/grants.js';
import { describeOrder, subjectNamed, suspensionsInForce } from './inventory/orders.js';
import { pageOf } from './inventory/page.js';
import { describeToken } from './inventory/tokens.js';
import { verdictsSince } from './inventory/verdicts.js';
import { operation } from './operation.js';

const PAGE = 200;
const LONGEST_LIST = 1000;
const LISTED_IN_STATUS = 20;
const STATUS_MS = 30 * 86_400_000;

const after = id.optional().describe('The `next` of the page before.');
const next = id.optional().describe('Present if there may be more.');

const token = z
  .object({
    id,
    name: z.string().describe('Its person or agent, or else its role.'),
    role: z.enum(TOKEN_ROLES),
    grant: id.optional(),
    issued: z.iso.datetime(),
    expires: z.iso.datetime().optional(),
    state: z.enum(['active', 'expired', 'revoked']),
  })
  .meta({ id: 'IssuedToken' });

export const listTokens = operation({
  method: 'GET',
  path: '/v1/tokens',
  summary: "A page of the tokens, oldest first, without their secrets. A grant's first token is listed as the grant",
  roles: ['viewer', 'admin'],
  input: z.strictObject({ after }),
  output: z.object({ tokens: z.array(token), next }),
  async handle({ after }, call) {
    await call.caller();
    const { entries, next } = await pageOf<'token'>(call.ledger, ofKind('token'), after, PAGE);
    return { tokens: await Promise.all(entries.map((entry) => describeToken(call.ledger, entry))), next };
  },
});

export const getToken = operation({
  method: 'GET',
  path: '/v1/tokens/{token}',
  summary: 'One token, without its secret',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ token: reference }),
  output: token,
  async handle({ token }, call) {
    await call.caller();
    return describeToken(call.ledger, await findEntry(call.ledger, token, 'token', ['token', 'grant']));
  },
});

const grant = z
  .object({
    id,
    above: id.optional().describe('The grant that it was narrowed from.'),
    run: id.optional().describe('Absent for a standing grant.'),
    person: z.string(),
    agent: z.string(),
    tools: z.array(z.string()).describe('Those that the contract in force still gives it.'),
    dataClasses: z.array(z.string()).optional(),
    budgets: z.record(z.string(), z.number()).optional(),
    issued: z.iso.datetime(),
    expires: z.iso.datetime(),
    state: z.enum(['active', ...DENIALS]).describe('Active, or the reason for which any call would be denied.'),
  })
  .meta({ id: 'Grant' });

export const listGrants = operation({
  method: 'GET',
  path: '/v1/grants',
  summary: 'The latest grants, with every grant above them, oldest first',
  roles: ['viewer', 'admin'],
  input: z.strictObject({
    run: reference.optional(),
    bound: z.enum(['standing', 'run']).optional().describe('Only standing grants, or only those made inside a run.'),
    limit: z.coerce.number().int().min(1).max(LONGEST_LIST).default(100),
  }),
  output: z.object({ grants: z.array(grant), more: z.boolean() }),
  async handle(filter, call) {
    await call.caller();
    return latestGrants(call.ledger, filter);
  },
});

const subject = z.object({ type: z.string(), id: z.string().optional() });

export const getSubject = operation({
  method: 'GET',
  path: '/v1/subjects/{reference}',
  summary: 'What the id of a grant, a run or an order in force stands for',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ reference }),
  output: subject,
  async handle({ reference }, call) {
    await call.caller();
    return subjectNamed(call.ledger, reference);
  },
});

const suspension = z
  .object({
    id,
    subject,
    time: z.iso.datetime(),
    by: z.string().optional().describe('The person who ordered it.'),
    cause: id.optional().describe('The action that brought it on.'),
    reason: z.string().optional(),
  })
  .meta({ id: 'Suspension' });

const moment = z.iso.datetime({ offset: true }).optional();

export const getStatus = operation({
  method: 'GET',
  path: '/v1/status',
  summary: 'The contract in force, what is halted, and the verdicts and unknown outcomes since a time',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ since: moment.describe('The default is 30 days ago.') }),
  output: z.object({
    contract: z.object({ id, time: z.iso.datetime(), mode: z.enum(['enforce', 'observe']) }).nullable(),
    stopped: suspension.nullable(),
    suspensions: z.object({ count: z.int(), latest: z.array(suspension) }),
    since: z.iso.datetime(),
    verdicts: share,
    tools: z.array(share.extend({ tool: z.string().nullable().describe('Null for all undeclared tools together.') })),
    unknown: z.object({ count: z.int(), latest: z.array(step) }),
  }),
  async handle(input, call) {
    const { ledger } = call;
    await call.caller();
    const since = input.since === undefined ? ledger.now - STATUS_MS : Date.parse(input.since);
    const { entry, contract } = (await contractInForce(ledger)) ?? {};
    const { block } = await restrictionOn(ledger, TENANT);
    return {
      contract:
        entry && contract ? { id: entry.id, time: new Date(entry.time).toISOString(), mode: contract.mode } : null,
      stopped: block ? await describeOrder(ledger, block) : null,
      suspensions: await suspensionsInForce(ledger, LISTED_IN_STATUS),
      since: new Date(since).toISOString(),
      ...(await verdictsSince(ledger, since, LISTED_IN_STATUS)),
    };
  },
});

export const backtestContract = operation({
  method: 'POST',
  path: '/v1/backtests',
  summary: 'Run a contract over the recorded and imported actions. Nothing is written',
  roles: ['admin'],
  input: applyContract.input.pick({ yaml: true, policies: true }).extend({
    since: moment,
    until: moment,
    run: reference.optional(),
  }),
  output: z.object({
    changes: z.array(change).describe(`The first ${LONGEST_LIST} actions whose verdict would change.`),
    summary,
  }),
  async handle({ since, until, run, ...source }, call) {
    await call.caller();
    const [first, last] = [since, until].map((time) => (time === undefined ? undefined : Date.parse(time)));
    const backtest = new Backtest();
    const changes: Change[] = [];
    for await (const change of backtest.changes(call.ledger, compileContract(source), {
      since: first,
      until: last,
      run,
    })) {
      if (changes.length < LONGEST_LIST) changes.push(change);
    }
    return { changes, summary: backtest.summary };
  },
});
