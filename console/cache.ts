import { QueryClient } from '@tanstack/react-query';
import type { CustodyError } from '../src/model/errors.js';

/** A view that opens on an answer this new does not ask again, until the ledger grows or an order is given. */
const FRESH_MS = 1000;

let current: { readonly token: string; readonly cache: QueryClient } | undefined;

/** Each token has a cache of its own, so nothing that one person saw is shown to the next. */
export function cacheFor(token: string | null): QueryClient | undefined {
  if (token !== current?.token) current = token === null ? undefined : { token, cache: newCache() };
  return current?.cache;
}

function newCache(): QueryClient {
  const retry = (failures: number, error: Error): boolean =>
    failures < 1 && (error as CustodyError).code === 'unavailable';
  // The server may be reachable where the internet is not.
  return new QueryClient({
    defaultOptions: {
      queries: { retry, networkMode: 'always', refetchOnWindowFocus: false, staleTime: FRESH_MS },
      mutations: { networkMode: 'always' },
    },
  });
}
