// What a host learns when it runs a paused step again, perhaps in another process, and a call of it has started before.
import type { Scope } from '../../client/scope.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { isObject } from '../../model/json.js';
import { getCommit } from '../../operations/actions.js';
import { checkPausedAction } from '../../operations/hosted.js';
import type { Transport } from '../../operations/operation.js';
import { Refusal, unknownOutcomeAdvice } from './refusal.js';
import { stableId } from './scopes.js';

export interface EarlierEnd {
  readonly status: 'ended';
  readonly hasFailed: boolean;
  readonly result: unknown;
}

/**
 * Gives `admitted` if the tool itself paused, and this caller alone may go on with it. It throws a `Refusal` if nobody
 * knows how the action ended.
 */
export async function afterEarlierStart(
  transport: Transport,
  scope: Scope,
  action: Id,
): Promise<EarlierEnd | { status: 'admitted' }> {
  const refusal = (why: string, cause?: unknown): Refusal =>
    new Refusal(`This call was started before, and was not run again. ${why}`, { cause });
  const failed = (cause: unknown): never => {
    throw refusal(`${messageOf(cause)} ${unknownOutcomeAdvice(action)}`, cause);
  };
  const ended = await endOf(transport, scope, action).catch(failed);
  if (ended && isObject(ended.result) && Object.keys(ended.result).join() === 'notRecorded' && !ended.hasFailed) {
    throw refusal(`Action ${action} succeeded, and its result could not be stored. Do not repeat it.`);
  }
  if (ended) return ended;
  if (await takeMarker(transport, scope, action).catch(failed)) return { status: 'admitted' };
  throw refusal(unknownOutcomeAdvice(action));
}

/**
 * An action with no outcome may also be one whose process died in the middle of a payment. So a tool that pauses leaves
 * a marker in shared state, which only the holder of its token can make, and which serves once.
 */
export async function markPaused(scope: Scope, action: Id): Promise<void> {
  const { version } = await scope.state.read(keyOf(action));
  await scope.state.write(keyOf(action), markerOf(scope, action, version + 1), { basedOn: version, causes: [action] });
}

/** It throws if another process was first, if the agent's authority no longer stands, or if the rules have changed. */
async function takeMarker(transport: Transport, scope: Scope, action: Id): Promise<boolean> {
  const { version, value } = await scope.state.read(keyOf(action));
  if (value !== markerOf(scope, action, version)) return false;
  const { denial } = await transport.call(checkPausedAction, { action }, scope.token);
  if (denial) throw new CustodyError('forbidden', denial.message);
  await scope.state.write(keyOf(action), undefined, { basedOn: version, causes: [action] });
  return true;
}

function keyOf(action: Id): string {
  return `paused-tool/${action}`;
}

function markerOf(scope: Scope, action: Id, version: number): string {
  return stableId(scope, 'paused', action, version);
}

async function endOf(transport: Transport, scope: Scope, action: Id): Promise<EarlierEnd | undefined> {
  try {
    const answer = await transport.call(getCommit, { action }, scope.token);
    if (answer.status !== 'ok' && answer.status !== 'error') return undefined;
    return { status: 'ended', hasFailed: answer.status === 'error', result: answer.result };
  } catch (error) {
    if (error instanceof CustodyError && error.code === 'conflict') return undefined;
    throw error;
  }
}
