import { z } from 'zod';
import { blameRun } from '../investigate/blame/blame.js';
import { aimDispute } from '../investigate/blame/dispute.js';
import { blame } from '../investigate/blame/report.js';
import { readRun } from '../investigate/replay/read-run.js';
import { recordable } from '../ledger/content.js';
import { CustodyError } from '../model/errors.js';
import { findRun, findStep } from '../steps/find.js';
import { actingPerson, actorOf, as } from './acting.js';
import { content, id, name, reference, requestId } from './fields.js';
import { internalOperation, operation, readers } from './operation.js';

export const getBlame = operation({
  method: 'GET',
  path: '/v1/runs/{run}/blame',
  summary: "The steps that introduced a run's fault, with their shares, as far as can be told without the user's code",
  roles: readers,
  input: z.strictObject({ run: reference }),
  output: blame,
  handle: async ({ run }, { ledger }) => blameRun(await readRun(ledger, await findRun(ledger, run)), {}),
});

export const getReplayRecord = internalOperation({
  method: 'GET',
  path: '/v1/replay-records/{id}',
  summary: "What the library and the command line need to replay a run's steps",
  roles: readers,
  input: z.strictObject({ id: reference, of: z.enum(['run', 'step']).describe('What the id must be enough to name.') }),
  async handle({ id, of }, { ledger }) {
    const step = of === 'step' ? (await findStep(ledger, id)).id : undefined;
    const run = await findRun(ledger, step ?? id);
    return { entry: step ?? run, run: await readRun(ledger, run) };
  },
});

export const disputeField = operation({
  method: 'POST',
  path: '/v1/disputes',
  summary: "Mark one field of an output, or of a call's arguments, as wrong",
  roles: ['approver', 'admin'],
  input: z.strictObject({
    id: requestId,
    step: reference,
    field: name.describe('Such as `lines.0.amount`, or `.` for the whole value.'),
    value: content.describe('The right value, if it is known.'),
    reason: z.string().optional(),
    as,
  }),
  output: z.object({ id, run: id, entry: id, field: z.string(), wrong: z.unknown() }),
  async handle({ id, step, as, ...said }, call) {
    const { ledger } = call;
    await call.caller();
    const disputed = await findStep(ledger, step);
    const run = await findRun(ledger, disputed.id);
    const { value, reason } = await recordable(said);
    const { entry, field, wrong } = aimDispute(await readRun(ledger, run), disputed.id, said.field, value);
    await call.transact(
      async (transaction, caller) => {
        const actor = actorOf(await actingPerson(transaction, caller, as));
        const copy = await transaction.get(id);
        if (copy && (copy.kind !== 'dispute' || copy.parent !== entry)) {
          throw new CustodyError('conflict', `The id ${id} belongs to another entry.`);
        }
        const payloads = { field, value, reason };
        if (!copy)
          transaction.append({ kind: 'dispute', id, basis: 'reported', run, parent: entry, actor, body: {}, payloads });
      },
      [id],
    );
    return { id, run, entry, field, wrong };
  },
});
