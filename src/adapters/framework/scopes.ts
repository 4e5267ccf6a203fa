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

/** The caller's scope. A named agent may not act in another agent's scope, whose grant could be wider than its own. */
export function scopeOf(client: Client, agent?: string): Scope {
  const scope = client.current();
  if (!scope) throw noContext('The agent was started outside a run. Start it inside custody.run().');
  if (agent === undefined || agent === scope.agent) return scope;
  throw noContext(`"${agent}" was started as "${scope.agent}". Open the run as "${agent}", or delegate to it.`);
}

export function noContext(message: string): DeniedError {
  return new DeniedError({ reason: 'no-context', message });
}

/**
 * An id that is the same when a host repeats a request after a pause, perhaps in another process, so that the repeat
 * finds the first request's grant or approval. It is a hash keyed by the token, so it reveals nothing of the arguments.
 */
export function stableId({ id, token }: Scope, ...key: unknown[]): Id {
  // Nothing waits where there is no grant, and each request is recorded as it comes.
  if (token === undefined) return newId();
  return idFromHash(
    createHmac('sha256', token)
      .update(canonicalJson(nearestJson([id, ...key], 'arguments')))
      .digest(),
  );
}

/** The delegate's scope. The same `key` gives the same delegation, and so the same grant. */
export function delegateTo(
  scope: Scope,
  to: Delegate,
  key: unknown,
  given: Pick<Delegation, 'task' | 'causes'>,
): Promise<Scope> {
  const terms = typeof to === 'string' ? { agent: to } : to;
  const delegation = { ...terms, ...given, id: stableId(scope, 'delegation', terms.agent, key) };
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
