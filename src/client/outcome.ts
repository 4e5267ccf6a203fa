import { CustodyError, messageOf } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { endAction } from '../operations/actions.js';
import type { Transport } from '../operations/operation.js';

export interface Ended {
  readonly action: Id;
  readonly status: 'ok' | 'error' | 'unknown';
  readonly result?: unknown;
  /** Which attempt this was, where there can be several. */
  readonly admission?: Id;
}

/** What a tool's throw says of its effect. A caller that gave up on a tool has not stopped it. */
export function statusOfThrow(error: unknown, signal?: AbortSignal): 'error' | 'unknown' {
  // By its code and not its class, since the tool's module may have its own copy of this package.
  const isUnknown = signal?.aborted || (error as Partial<CustodyError> | undefined)?.code === 'unknown-outcome';
  return isUnknown ? 'unknown' : 'error';
}

/**
 * Reports how a tool ended. It never throws: the effect has happened, and an error here would invite the caller to
 * repeat it. A result that cannot be stored is replaced by the reason, and an outcome that is lost reads `unknown`.
 */
export async function reportOutcome(
  transport: Pick<Transport, 'call'>,
  ended: Ended,
  token: string | undefined,
  warn: (message: string) => void,
): Promise<void> {
  try {
    await transport.call(endAction, ended, token).catch((error: unknown) => {
      if (error instanceof CustodyError && !['limit-exceeded', 'invalid-input'].includes(error.code)) throw error;
      warn(`The result of action ${ended.action} was not recorded. ${messageOf(error)}`);
      return transport.call(endAction, { ...ended, result: { notRecorded: messageOf(error) } }, token);
    });
  } catch (error) {
    warn(`Action ${ended.action} ended as "${ended.status}", which could not be recorded. ${messageOf(error)}`);
  }
}
