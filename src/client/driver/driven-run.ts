import type { z } from 'zod';
import type { Id } from '../../model/ids.js';
import { getJournal } from '../../operations/driving.js';
import type { Operation } from '../../operations/operation.js';
import { getWorkflow } from '../../operations/workflows.js';
import { next } from '../../workflow/next.js';
import type { WorkflowResult } from '../../workflow/workflow.js';
import type { ClientSession } from '../scope.js';
import { isDead } from './holder.js';

/** One workflow run, as every driver reaches it. A move that is no longer due changes nothing, and is no error. */
export class DrivenRun {
  readonly session: ClientSession;
  readonly id: Id;
  readonly #token: string | undefined;

  /** `token` is that of the standing grant under which the run was opened, if there was one. */
  constructor(session: ClientSession, id: Id, token: string | undefined) {
    this.session = session;
    this.id = id;
    this.#token = token;
  }

  call<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    input: Omit<z.input<Input>, 'run'>,
  ): Promise<z.output<Output>> {
    return this.session.transport.call(operation, { ...input, run: this.id } as z.input<Input>, this.#token);
  }

  /** What comes next. `abandoned` are the leases whose processes are gone from this machine. */
  async survey() {
    const { journal, now, leases } = await this.call(getJournal, {});
    const abandoned = leases.filter(({ holder }) => isDead(holder)).map(({ lease }) => lease);
    return { journal, abandoned, upcoming: next(journal, now, abandoned) };
  }

  /** Undefined if the run can still get further by itself. */
  async result(): Promise<WorkflowResult | undefined> {
    const { run, state: status, violations, output = null, error = '', waitingFor } = await this.call(getWorkflow, {});
    if (status === 'succeeded') return { run, status, output, violations };
    if (status === 'failed') return { run, status, error, violations };
    return status === 'waiting' || status === 'halted' ? { run, status, waitingFor, violations } : undefined;
  }
}
