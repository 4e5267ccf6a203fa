import { useSyncExternalStore } from 'react';

// The token lasts as long as the tab, and is sent as a header. With no cookie, another site has nothing to ride on.
const KEY = 'custody-token';
const listeners = new Set<() => void>();

export function currentToken(): string | null {
  return sessionStorage.getItem(KEY);
}

export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, token);
  for (const listener of listeners) listener();
}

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
