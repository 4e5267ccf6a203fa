import { z } from 'zod';
import { count, id, name, signature, time } from './fields.js';

/** A step's id could be personal data, so bodies give its number, which it keeps in every version of the plan. */
const step = count;

/** Plans, and the transitions of their runs. The bodies alone say what comes next. `docs/format.md` has the payloads. */
export const workflowKinds = {
  /** Its run follows a plan. It is the parent of the run's plans, adoptions, transitions, leases and violations. */
  workflow: z.strictObject({
    name,
    halting: z.boolean(),
    approvers: z.array(name).optional(),
    tries: count,
    amendments: count,
    concurrency: count,
  }),
  /** One try by the planner. A rejected one has no `steps`. A held one waits for a signature until `expires`. */
  plan: z.strictObject({
    version: count,
    verdict: z.enum(['accepted', 'held', 'rejected']),
    contract: id,
    expires: time.optional(),
    steps: z
      .array(z.strictObject({ step, needs: z.array(step), timeoutMs: count, retries: count, retryDelayMs: count }))
      .optional(),
  }),
  /** By the ledger's own key, over the plan that is its parent. */
  'plan-signature': z.strictObject({ signature }),
  /** The run follows this plan from here on. Its `causes` are the approvals that it used. */
  adoption: z.strictObject({ plan: id, version: count }),
  /** The attempt `delegation` at a step entered this state. */
  transition: z.strictObject({
    plan: id,
    version: count,
    step,
    delegation: id,
    state: z.enum(['running', 'paused', 'replied', 'succeeded', 'returned', 'failed', 'timed-out', 'interrupted']),
    /** When running: the version of the worker's code, the attempt's deadline, and the end of the driver's lease. */
    code: name.optional(),
    deadline: time.optional(),
    until: time.optional(),
    /** When paused: the action that it waits for. */
    action: id.optional(),
    /** When replied: the output, and the steps that it is handed to. */
    reply: id.optional(),
    feeds: z.array(step).optional(),
    /** When failed: no retry could help. */
    final: z.literal(true).optional(),
  }),
  /** The driver that runs the step is still at it. */
  lease: z.strictObject({ step, until: time }),
  /** What a workflow's checks found. Its `causes` are the evidence. */
  violation: z.strictObject({
    type: z.enum(['data-class', 'contradiction', 'outside-plan', 'provenance', 'check', 'invariant']),
    plan: id,
    step,
    delegation: id,
  }),
  /** The actor says that one field of the entry that is its parent is wrong. */
  dispute: z.strictObject({}),
};
