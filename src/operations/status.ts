import { setImmediate as breathe } from 'node:timers/promises';
import { z } from 'zod';
import { contractInForce } from '../authority/in-force.js';
import { restrictionOn, type Subject, TENANT } from '../authority/restrictions.js';
import { actionsOf } from '../gate/waiting.js';
import { share } from '../investigate/backtest/report.js';
import { emptyTally, type Tally, withShare } from '../investigate/review-share.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { isOpaqueName } from '../model/names.js';
import { describeEntries } from '../steps/describe.js';
import { findEntry, findRun } from '../steps/find.js';
import { step } from '../steps/step.js';
import { id, moment, reference } from './fields.js';
import { describeOrder, isInForce, liftableOrders, spelled, subject, suspension } from './halts.js';
import { operation } from './operation.js';

const LISTED = 20;
const STATUS_MS = 30 * 86_400_000;

export const getSubject = operation({
  method: 'GET',
  path: '/v1/subjects/{reference}',
  summary: 'What the id of a grant, a run or an order in force stands for',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ reference }),
  output: subject,
  handle: ({ reference }, { ledger }) => subjectNamed(ledger, reference),
});

const status = z.object({
  contract: z.object({ id, time: z.iso.datetime(), mode: z.enum(['enforce', 'observe']) }).nullable(),
  stopped: suspension.nullable(),
  damage: z.string().optional().describe('Why the ledger admits nothing, if it is known to be damaged.'),
  suspensions: z.object({ count: z.int(), latest: z.array(suspension) }),
  since: z.iso.datetime(),
  verdicts: share,
  tools: z
    .array(share.extend({ tool: z.string().nullable().describe('Null for all undeclared tools together.') }))
    .describe('Most held first.'),
  unknown: z.object({ count: z.int(), latest: z.array(step) }),
});

type Status = z.output<typeof status>;

export const getStatus = operation({
  method: 'GET',
  path: '/v1/status',
  summary: 'The contract in force, what is halted, and the verdicts and unknown outcomes since a time',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ since: moment.describe('The default is 30 days ago.') }),
  output: status,
  async handle(input, { ledger }) {
    const since = input.since === undefined ? ledger.now - STATUS_MS : Date.parse(input.since);
    const { entry, contract } = (await contractInForce(ledger)) ?? {};
    const { block } = await restrictionOn(ledger, TENANT);
    return {
      contract:
        entry && contract ? { id: entry.id, time: new Date(entry.time).toISOString(), mode: contract.mode } : null,
      stopped: block ? await describeOrder(ledger, block) : null,
      damage: await ledger.damageStop.read(),
      suspensions: await suspensionsInForce(ledger),
      since: new Date(since).toISOString(),
      ...(await verdictsSince(ledger, since)),
    };
  },
});

/** What an id given to `resume` names: a grant, a run, or the subject of an order that is still in force. */
async function subjectNamed(ledger: Ledger, text: string): Promise<Subject> {
  const entry = await findEntry(ledger, text, 'grant or order', ['grant', 'suspension', 'revocation']).catch(
    unlessAbsent,
  );
  if (entry?.kind === 'grant') return { type: 'grant', id: entry.id };
  if (entry) {
    // A later order may have another reason, which whoever holds the old id has not seen.
    if (await isInForce(ledger, entry)) return spelled(ledger, entry.body.subject);
    throw new CustodyError('conflict', 'That order is no longer in force. `custody status` lists those that are.');
  }
  const run = await findRun(ledger, text).catch(unlessAbsent);
  if (run) return { type: 'run', id: run };
  throw new CustodyError('not-found', `No grant, run or suspension has the id "${text}". For an agent, use --agent.`);
}

/** How many suspensions hold back something that could be resumed, and the latest of them. */
async function suspensionsInForce(ledger: Ledger): Promise<Status['suspensions']> {
  const orders = await liftableOrders(ledger, 'suspension');
  const latest = await Promise.all(orders.slice(0, LISTED).map((order) => describeOrder(ledger, order)));
  return { count: orders.length, latest };
}

function unlessAbsent(error: unknown): undefined {
  if (error instanceof CustodyError && error.code === 'not-found') return undefined;
  throw error;
}

/** What the gate has decided since a time, and which of those actions wait to be settled. */
async function verdictsSince(ledger: Ledger, since: number): Promise<Pick<Status, 'verdicts' | 'tools' | 'unknown'>> {
  const all = emptyTally();
  const byTool = new Map<string | null, Tally>();
  const unknown: Entry[] = [];
  let count = 0;
  for await (const page of ledger.scan(ofKind('action'), { since, order: 'newest' })) {
    const judged = (page as Entry<'action'>[]).filter(({ body }) => body.verdict);
    all.ungated += page.length - judged.length;
    for (const action of await actionsOf(ledger, judged)) {
      const { tool: name, verdict = 'ungated' } = action.proposal.body;
      const tool = isOpaqueName(name) ? null : name;
      const tally = byTool.get(tool) ?? emptyTally();
      byTool.set(tool, tally);
      tally[verdict]++;
      all[verdict]++;
      if (outcomeOf(action, ledger.now) === 'unknown' && count++ < LISTED) unknown.push(action.proposal);
    }
    await breathe();
  }
  const tools = [...byTool].map(([tool, tally]) => ({ tool, ...withShare(tally) }));
  return {
    verdicts: withShare(all),
    tools: tools.sort((a, b) => b.held - a.held || b.allowed + b.denied - a.allowed - a.denied),
    unknown: { count, latest: await describeEntries(ledger, unknown) },
  };
}
