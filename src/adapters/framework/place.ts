import { createHmac } from 'node:crypto';
import { Client, type Custody } from '../../client/custody.js';
import { DeniedError } from '../../client/denied-error.js';
import type { Delegation } from '../../client/run.js';
import type { Scope } from '../../client/scope.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import { type Id, idFromHash, newId } from '../../model/ids.js';
import { canonicalJson, nearestJson } from '../../model/json.js';

/** An agent's name, or its name with what narrows its grant. */
export type Delegate = string | Omit<Delegation, 'task' | 'causes'>;

export function clientOf(custody: Custody): Client {
  if (custody instanceof Client) return custody;
  throw new CustodyError('invalid-input', 'Give govern() what `await openCustody()` or `await connect()` returned.');
}

/** The caller's place. An agent that has a name may not act in another's, whose grant could be wider than its own. */
export function placeOf(client: Client, agent?: string): Scope {
  const scope = client.current();
  if (!scope) throw noContext('The agent was started outside a run. Start it inside custody.run().');
  if (agent === undefined || agent === scope.agent) return scope;
  throw noContext(`"${agent}" was started as "${scope.agent}". Open the run as "${agent}", or delegate to it.`);
}

export function noContext(message: string): DeniedError {
  return new DeniedError({ reason: 'no-context', message });
}

/**
 * The id of a request that a host may make again after a pause, perhaps in another process. It finds the entry that
 * the first request made, with its grant or its approval. The token keys it, so that it gives no argument away.
 */
export function lastingId({ id, token }: Scope, ...key: unknown[]): Id {
  // Nothing waits where there is no grant, and each request is recorded as it comes.
  if (token === undefined) return newId();
  return idFromHash(
    createHmac('sha256', token)
      .update(canonicalJson(nearestJson([id, ...key], 'arguments')))
      .digest(),
  );
}

/** The delegate's place, which is the same one each time that `key` is. */
export function delegateTo(
  scope: Scope,
  to: Delegate,
  key: unknown,
  given: Pick<Delegation, 'task' | 'causes'>,
): Promise<Scope> {
  const terms = typeof to === 'string' ? { agent: to } : to;
  const delegation = { ...terms, ...given, id: lastingId(scope, 'delegation', terms.agent, key) };
  return scope.child(delegation);
}

/** Does a delegate's work, and records what it gives back. A delegate that has only paused gives nothing. */
export async function answerAs<T>(client: Client, child: Scope, work: () => T | Promise<T>): Promise<T> {
  const result = await child.enter(work);
  if (result === undefined || result === '') return result;
  await child
    .reply(result)
    .catch((error) => client.session.warn(`A reply of "${child.agent}" was not recorded. ${messageOf(error)}`));
  return result;
}
