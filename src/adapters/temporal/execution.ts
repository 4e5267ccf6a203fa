import { CustodyError, type ErrorCode, messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { type Execution, silenceMs, WAKE_SIGNAL, WORKFLOW_TYPE } from './protocol.js';

export interface TemporalOptions {
  /** A `Client` of `@temporalio/client`. */
  readonly client: TemporalClient;
  readonly taskQueue: string;
}

/** What is used of it. */
interface TemporalClient {
  readonly workflow: {
    // biome-ignore lint/suspicious/noExplicitAny: the peer is optional, and its type for these is generic
    signalWithStart(type: string, options: any): Promise<Handle>;
  };
}

export interface Handle {
  result(): Promise<unknown>;
  cancel(): Promise<unknown>;
  describe(): Promise<{
    readonly status: { readonly name: string };
    readonly memo?: Readonly<Record<string, unknown>>;
  }>;
}

const TEMPORALS_TASK_TIMEOUT_MS = 10_000;

/** Starts the run's one execution, or wakes it if it is there. */
export function wake({ client, taskQueue }: TemporalOptions, execution: Execution): Promise<Handle> {
  const { run, mode, leaseMs } = execution;
  return client.workflow
    .signalWithStart(WORKFLOW_TYPE, {
      ...{ taskQueue, workflowId: `custody-${run}`, args: [execution], memo: { mode } },
      ...{ signal: WAKE_SIGNAL, signalArgs: [mode] },
      workflowTaskTimeout: Math.min(silenceMs(leaseMs), TEMPORALS_TASK_TIMEOUT_MS),
    })
    .catch((error: unknown) => Promise.reject(errorFor(run, error)));
}

/** A move's failure comes back as a chain of causes, whose last has the code as its `type`. */
export function errorFor(run: Id, error: unknown): CustodyError {
  let last = error as Error & { type?: string };
  while (last.cause instanceof Error) last = last.cause;
  const isOwn = last.name === 'ApplicationFailure' && last.type !== 'unexpected';
  const code = isOwn ? (last.type as ErrorCode) : 'unavailable';
  const message = `Temporal is not driving the run ${run}, which can be resumed. ${messageOf(last)}`;
  return new CustodyError(code, message, { cause: error });
}
