// The tab that begins a sign-in keeps its ticket, so an answer that another tab or person began signs nobody in here.
import type { Finished, Offer, Started } from '../src/server/sign-in/answers.js';
import { setToken } from './session.js';

const BEGUN = 'custody-sign-in';
const RETURN = '#/signed-in?';
/** For a step, the server may have to ask its provider several things in turn. */
const PATIENCE_MS = { step: 60_000, offer: 5000 };

interface Begun {
  readonly ticket: string;
  /** The fragment of the view that the person had asked for. */
  readonly view: string;
}

/** Set while this page finishes a sign-in, and afterwards if that failed. */
let finishing: Promise<Error | null> | undefined;

async function ask<Answer>(path: string, body?: object): Promise<Answer> {
  const response = await fetch(`v1/sign-in${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(body ? PATIENCE_MS.step : PATIENCE_MS.offer),
  }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer) return answer;
  throw new Error(answer?.error?.message ?? 'The server could not be reached.');
}

export function companyOffer(): Promise<Offer> {
  return ask('');
}

export async function leaveForProvider(): Promise<void> {
  const { page, ticket } = await ask<Started>('/start', {});
  sessionStorage.setItem(BEGUN, JSON.stringify({ ticket, view: location.hash } satisfies Begun));
  location.assign(page);
}

/** The provider's answer is taken out of the address at once. */
export function takeAnswerFromAddress(): void {
  if (!location.hash.startsWith(RETURN)) return;
  const answer = location.hash.slice(RETURN.length);
  const begun: Begun | null = JSON.parse(sessionStorage.getItem(BEGUN) ?? 'null');
  sessionStorage.removeItem(BEGUN);
  history.replaceState(null, '', begun?.view || '#/');
  finishing = finish(begun, answer).then(
    () => null,
    (error: Error) => error,
  );
}

export function signInUnderWay(): Promise<Error | null> | undefined {
  return finishing;
}

async function finish(begun: Begun | null, answer: string): Promise<void> {
  if (!begun) throw new Error('That sign-in did not begin in this tab. Start again.');
  // A browser that cannot sign may still read, and Approvals says what it lacks.
  const keys = await (await import('./signing-key.js')).keysToOffer().catch(() => undefined);
  const finished = await ask<Finished>('/finish', { ticket: begun.ticket, answer, ...keys?.offered });
  if (finished.key) await keys?.keep(finished.origin, finished.person, finished.key);
  finishing = undefined;
  setToken(finished.token);
}
