import { setTimeout as sleep } from 'node:timers/promises';
import { CustodyError, messageOf } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { isLarge } from '../model/left-out.js';
import { listCommits } from '../operations/actions.js';
import type { Transport } from '../operations/operation.js';
import { type Executor, GatedCall, type ToolOutcome } from './gated-call.js';
import { isTransient, throughOutage } from './waiting.js';

/**
 * Carries out one admitted action, with the credentials that only the committer holds. `action.id` is its idempotency
 * key, and `action.signal` aborts at the tool's timeout. A handler that knows that it changed nothing throws an
 * error with the code `no-effect`. Any other throw leaves an external or irreversible write `unknown`.
 */
// biome-ignore lint/suspicious/noExplicitAny: each handler states the type of its own arguments
export type Handler = (args: any, action: { readonly id: string; readonly signal: AbortSignal }) => unknown;

export interface Committing {
  /** By tool. */
  readonly handlers: Readonly<Record<string, Handler>>;
  /** Stops it from taking more. It returns once the actions that it had taken have ended. */
  readonly signal: AbortSignal;
  /** Takes only what is ready now. */
  readonly once?: boolean;
  readonly onEnded: (ended: ToolOutcome & { readonly action: Id; readonly tool: string }) => void;
  readonly onWarning: (message: string) => void;
}

const POLL_MS = 200;
const RUNNING_AT_ONCE = 8;
/** How often a large result is sent to a server that answers other requests, before it is left out. */
const LARGE_TRIES = 3;

/** Runs the actions that are ready, until told to stop. It outlasts a store or server that is away for a while. */
export async function commit(transport: Transport, committing: Committing): Promise<void> {
  const { handlers, signal, onWarning } = committing;
  const running = new Map<Id, Promise<void>>();
  let lastWarning: string | undefined;
  const warnOnce = (error: unknown): void => {
    if (messageOf(error) !== lastWarning) onWarning(messageOf(error));
    lastWarning = messageOf(error);
  };
  // Admissions and outcomes are sent again through an outage. If one were lost, the action would read `unknown`.
  const stop = committing.once ? AbortSignal.abort() : signal;
  const persistent: Executor['transport'] = {
    call(operation, input) {
      let refusals = 0;
      const failed = async (error: unknown): Promise<never> => {
        const isRefused = isTransient(error) && 'result' in input && isLarge(input.result) && (await isUp(transport));
        if (isRefused && ++refusals >= LARGE_TRIES) throw new CustodyError('limit-exceeded', error.message);
        throw error;
      };
      return throughOutage(() => transport.call(operation, input).catch(failed), stop, warnOnce);
    },
  };
  try {
    while (!signal.aborted) {
      const { actions } = await transport
        .call(listCommits, { tools: Object.keys(handlers) })
        .catch((error: unknown) => {
          if (!isTransient(error)) throw error;
          warnOnce(error);
          return { actions: [] };
        });
      for (const action of actions) {
        while (running.size >= RUNNING_AT_ONCE) await Promise.race(running.values());
        if (signal.aborted || running.has(action)) continue;
        running.set(
          action,
          carryOut(new GatedCall({ transport: persistent, warn: onWarning }, action), committing)
            .catch(warnOnce)
            .finally(() => running.delete(action)),
        );
      }
      if (committing.once) break;
      await sleep(POLL_MS, undefined, { signal }).catch(() => {});
    }
  } finally {
    await Promise.all(running.values());
  }
}

function isUp(transport: Transport): Promise<boolean> {
  return transport.call(listCommits, { tools: [] }).then(
    () => true,
    () => false,
  );
}

async function carryOut(call: GatedCall, { handlers, onEnded }: Committing): Promise<void> {
  const answer = await call.ask();
  if (answer.status !== 'admitted' || !answer.call) return;
  const { tool, arguments: args, timeoutMs } = answer.call;
  const signal = AbortSignal.timeout(Math.min(Math.max(timeoutMs, 0), 2 ** 31 - 1));
  const { status, result } = await call.run(() => (handlers[tool] as Handler)(args, { id: call.id, signal }), {
    signal,
  });
  onEnded({ action: call.id, status, result, tool });
}
