import { z } from 'zod';
import { recordable } from '../ledger/content.js';
import { CustodyError } from '../model/errors.js';
import { PERIOD_PATTERN, periodAfter } from '../model/period.js';
import { CONTENT_KINDS, checkClass, PRESETS, runsAwaiting, spellClass, storedClass } from '../retention/classes.js';
import { enforce } from '../retention/enforcer.js';
import { countExpired } from '../retention/expiry.js';
import { judge, listedBy, openRequests } from '../retention/requests.js';
import { putClass, type RecordClass, rulesIn } from '../retention/rules.js';
import { search } from '../retention/search.js';
import { actingPerson, actorOf, as } from './acting.js';
import { declaredName, name } from './fields.js';
import { type Call, operation } from './operation.js';
import { reason, soughtIn, whose } from './retention-fields.js';

const EVENT_RUNS = 10_000;

const period = z.string().regex(PERIOD_PATTERN, 'expected a period such as 30d, 2w, 6mo or 7y');
const dryRun = z.boolean().optional().describe('Only count, and change nothing.');

const terms = {
  name: declaredName,
  minimum: period.optional(),
  maximum: period.optional(),
  from: declaredName.optional().describe('The event from which both are counted. The default is the write.'),
  tools: z.array(name).min(1).max(1000).optional().describe('Only runs that called one of these.'),
  agents: z.array(name).min(1).max(1000).optional().describe('Only runs in which one of these acted.'),
};
const recordClass = z.object({ ...terms, kinds: z.array(z.string()).optional() }).meta({ id: 'RecordClass' });

const changed = z.object({
  class: recordClass,
  expiring: z.int().describe('The entries that are past their maximum once this holds, and so are about to be erased.'),
  unknown: z.array(z.string()).describe('Its tools and agents that the ledger has never met.'),
});

interface Changing {
  readonly dryRun?: boolean;
  readonly reason?: string;
  readonly as?: string;
}

async function change(
  call: Call,
  given: RecordClass,
  { dryRun, reason, as }: Changing,
): Promise<z.output<typeof changed>> {
  const { ledger } = call;
  const { stored, undeclared, unknown } = await storedClass(ledger, given);
  const rules = await rulesIn(ledger);
  putClass(rules.classes, stored);
  const answer = { class: given, expiring: await countExpired(ledger, rules), unknown };
  if (dryRun) return answer;
  const payloads = await recordable({ reason });
  await call.transact(async (transaction, caller) => {
    const actor = actorOf(await actingPerson(transaction, caller, as));
    for (const text of undeclared) transaction.name(text, 'enforced');
    transaction.append({ kind: 'retention-class', basis: 'enforced', actor, body: stored, payloads });
  });
  return answer;
}

export const setRecordClass = operation({
  method: 'POST',
  path: '/v1/retention/classes',
  summary: 'Say how long a class of record is kept, in place of any class of that name',
  roles: ['admin'],
  input: z.strictObject({
    ...terms,
    kinds: z.array(z.enum(CONTENT_KINDS)).min(1).max(100).optional().describe('Only entries of these kinds.'),
    preset: z
      .enum(Object.keys(PRESETS) as (keyof typeof PRESETS)[])
      .optional()
      .describe('Gives `minimum` and `from`, unless they are given.'),
    ...{ dryRun, reason, as },
  }),
  output: changed,
  async handle({ preset, dryRun, reason, as, ...given }, call) {
    await call.caller();
    const ofPreset: Partial<RecordClass> = preset ? PRESETS[preset] : {};
    const { minimum = ofPreset.minimum, from = ofPreset.from } = given;
    const whole = { ...given, minimum, from: from === 'write' ? undefined : from };
    checkClass(whole, call.ledger.now);
    return change(call, whole, { dryRun, reason, as });
  },
});

export const removeRecordClass = operation({
  method: 'POST',
  path: '/v1/retention/classes/{name}/removal',
  summary: 'Remove a class of record, with its minimum and its maximum',
  roles: ['admin'],
  input: z.strictObject({ name: declaredName, dryRun, reason, as }),
  output: changed,
  async handle({ name, ...changing }, call) {
    await call.caller();
    if ((await rulesIn(call.ledger)).classes.has(name)) return change(call, { name }, changing);
    throw new CustodyError('not-found', `No class of record is named "${name}".`);
  },
});

export const listRecordClasses = operation({
  method: 'GET',
  path: '/v1/retention/classes',
  summary: 'The classes of record, and how long each is kept',
  roles: ['viewer', 'admin'],
  input: z.strictObject({}),
  output: z.object({ classes: z.array(recordClass) }),
  async handle(_, { ledger }) {
    const { classes } = await rulesIn(ledger);
    return { classes: await Promise.all([...classes.values()].map((each) => spellClass(ledger, each))) };
  },
});

export const recordRetentionEvent = operation({
  method: 'POST',
  path: '/v1/retention/events',
  summary: 'Start the clock for the runs of a matter, a person or a period',
  roles: ['admin'],
  input: whose.extend({
    event: declaredName.describe('The `from` of a class.'),
    until: z.iso
      .datetime({ offset: true })
      .optional()
      .describe('In place of naming runs: all that began by then and have not had the event.'),
    time: z.iso.datetime({ offset: true }).optional().describe('When it happened. The default is `until`, or now.'),
    ...{ dryRun, as },
  }),
  output: z.object({
    event: z.string(),
    time: z.iso.datetime(),
    runs: z.int(),
    expires: z.iso.datetime().optional().describe('When the shortest maximum that it starts ends.'),
  }),
  async handle({ event, until, time: given = until, dryRun, as, ...named }, call) {
    const { ledger } = call;
    await call.caller();
    if (until !== undefined && (named.person ?? named.run ?? named.subjects) !== undefined) {
      throw new CustodyError('invalid-input', 'Either name the runs, or take all that began by a time.');
    }
    const time = given === undefined ? ledger.machineClock() : Date.parse(given);
    if (time < 0) throw new CustodyError('invalid-input', 'The event must be dated after 1970.');
    const wanted = until === undefined ? await soughtIn(ledger, named) : undefined;
    const classes = [...(await rulesIn(ledger)).classes.values()].filter(({ from }) => from === event);
    if (classes.length === 0) {
      throw new CustodyError('not-found', `No class of record is counted from "${event}". Set one first.`);
    }
    const runs = wanted
      ? [...(await search(ledger, wanted)).runs]
      : await runsAwaiting(ledger, event, Date.parse(until as string));
    await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, as));
      for (let at = 0; at < runs.length && !dryRun; at += EVENT_RUNS) {
        const body = { event, time, runs: runs.slice(at, at + EVENT_RUNS) };
        transaction.append({ kind: 'retention-event', basis: 'reported', actor, body });
      }
    });
    const ends = classes.flatMap(({ maximum }) => (maximum ? periodAfter(time, maximum) : []));
    const expires = ends.length > 0 ? new Date(Math.min(...ends)).toISOString() : undefined;
    return { event, time: new Date(time).toISOString(), runs: runs.length, expires };
  },
});

export const enforceRetention = operation({
  method: 'POST',
  path: '/v1/retention/enforcement',
  summary: 'Erase now what is past its maximum, and carry out the deferred erasures that are due',
  roles: ['admin'],
  input: z.strictObject({ dryRun }),
  output: z.object({
    expired: z.int(),
    erased: z.int().describe('For requests that had been waiting.'),
    cleared: z.boolean().optional().describe("False if a reader kept erased bytes in SQLite's files."),
  }),
  async handle({ dryRun }, call) {
    const { ledger } = call;
    await call.caller();
    if (!dryRun) return enforce(ledger);
    let erased = 0;
    for (const request of await openRequests(ledger)) {
      const { content, labels } = await judge(ledger, await listedBy(ledger, request));
      erased += content.length + labels.length;
    }
    return { expired: await countExpired(ledger), erased };
  },
});
