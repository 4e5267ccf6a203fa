import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Client, Custody } from '../../client/custody.js';
import { carryOut } from '../../client/driver/carry-out.js';
import { DrivenRun } from '../../client/driver/driven-run.js';
import { CustodyError, type ErrorCode, messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { getJournal } from '../../operations/driving.js';
import { getWorkflow } from '../../operations/workflows.js';
import type { Journal } from '../../workflow/journal.js';
import { keyOf, next } from '../../workflow/next.js';
import type { Workflow } from '../../workflow/workflow.js';
import type { Activities } from './protocol.js';

export interface ActivityOptions {
  /** The standing grant's token under which the runs are opened, in place of the one that this Custody was given. */
  readonly token?: string;
}

const HEARTBEAT_MS = 250;
const PASSING: readonly ErrorCode[] = ['unavailable', 'overloaded'];

/** For `Worker.create`. Every worker on a task queue must be given the same workflows. */
export function createActivities(
  custody: Custody,
  workflows: readonly Workflow[],
  { token }: ActivityOptions = {},
): object {
  const { session } = custody as Client;
  const workflowOf = finder(
    workflows,
    async (run) => (await session.transport.call(getWorkflow, { run }, token)).workflow,
  );
  // Outside any run's context, so that a worker cannot borrow the authority of the code that made these.
  const perform = <T>(run: Id, work: () => Promise<T>): Promise<T> =>
    session.current.exit(work).catch((error: unknown) => {
      session.warn(`The run ${run} could not be moved on. ${messageOf(error)}`);
      throw withoutText(error);
    });
  return {
    custodyLook: (run) =>
      perform(run, async () => {
        const { journal, abandoned, upcoming } = await new DrivenRun(session, run, token).survey();
        return { moves: upcoming.moves, abandoned, isBusy: upcoming.isBusy, isEnded: journal.ended !== undefined };
      }),
    custodyMove({ run, mode, leaseMs }, move, abandoned) {
      const context = Context.current();
      const pulse = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      return perform(run, async () => {
        const driven = new DrivenRun(session, run, token);
        const { journal, now } = await driven.call(getJournal, {});
        // Temporal hands a move out again if its worker died before answering, and a planner should not be asked twice.
        if (!next(journal, now, abandoned).moves.some((due) => keyOf(due) === keyOf(move))) return;
        const driving = { leaseMs, wait: mode === 'attended', signal: context.cancellationSignal };
        await carryOut(await workflowOf(journal), driven, move, driving, abandoned);
      }).finally(() => clearInterval(pulse));
    },
  } satisfies Activities;
}

/** A journal has only the keyed hash of its workflow's name, so the ledger is asked to spell each hash once. */
function finder(
  workflows: readonly Workflow[],
  nameOf: (run: Id) => Promise<string>,
): (journal: Journal) => Promise<Workflow> {
  const twice = workflows.find(({ name }, at) => workflows.findIndex((other) => other.name === name) !== at);
  if (twice) throw new CustodyError('invalid-input', `Two workflows are named "${twice.name}". Rename one.`);
  const names = new Map<string, string>();
  return async ({ run, settings }) => {
    const name = names.get(settings.name) ?? (await nameOf(run));
    names.set(settings.name, name);
    const workflow = workflows.find((each) => each.name === name);
    if (workflow) return workflow;
    throw new CustodyError('invalid-input', `This worker has no workflow "${name}". Give it to createActivities.`);
  };
}

/** A message may quote a payload, so Temporal gets the code alone: no text, stack or cause. */
function withoutText(error: unknown): Error {
  const type = error instanceof CustodyError ? error.code : 'unexpected';
  const nonRetryable = !PASSING.some((code) => code === type);
  const failure = ApplicationFailure.create({ type, nonRetryable, message: "See the worker's warnings." });
  return Object.assign(failure, { stack: '' });
}
