import { useSyncExternalStore } from 'react';

// The token lasts as long as the tab, and is sent as a header. With no cookie, another site has nothing to ride on.
const KEY = 'custody-token';
/** Changes whenever a person signs out, in any tab. A tab keeps the value that it signed in under. */
const ROUND = 'custody-sign-outs';
const listeners = new Set<() => void>();
let whyEnded: string | undefined;

/** It is checked on each use, since a tab that was asleep may have heard no event. */
export function currentToken(): string | null {
  if (
    sessionStorage.getItem(KEY) !== null &&
    (sessionStorage.getItem(ROUND) ?? '') !== (localStorage.getItem(ROUND) ?? '')
  ) {
    sessionStorage.removeItem(KEY);
    whyEnded = 'You signed out in another tab.';
  }
  return sessionStorage.getItem(KEY);
}

export function setToken(token: string): void {
  sessionStorage.setItem(KEY, token);
  sessionStorage.setItem(ROUND, localStorage.getItem(ROUND) ?? '');
  whyEnded = undefined;
  tell();
}

/** Ends this tab's session. */
export function endSession(why: string): void {
  sessionStorage.removeItem(KEY);
  whyEnded = why;
  tell();
}

/** Ends the session of every tab. */
export function signOut(): void {
  localStorage.setItem(ROUND, String(Number(localStorage.getItem(ROUND)) + 1));
  endSession('You signed out.');
}

export function whySessionEnded(): string | undefined {
  return whyEnded;
}

function tell(): void {
  for (const listener of listeners) listener();
}

addEventListener('storage', tell);
addEventListener('pageshow', tell);

export function useToken(): string | null {
  return useSyncExternalStore((listener) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, currentToken);
}

/** A sign-in link carries its token in the fragment, which no server sees. It is taken out of the address at once. */
export function takeTokenFromAddress(): void {
  const [path = '', query] = location.hash.split('?');
  const parameters = new URLSearchParams(query);
  const token = parameters.get('token');
  if (token === null) return;
  parameters.delete('token');
  history.replaceState(null, '', parameters.size > 0 ? `${path}?${parameters}` : path);
  setToken(token);
}
