import {
  type FetchQueryOptions,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from '@tanstack/react-query';
import { CustodyError } from '../src/model/errors.js';
import { type Input, type Name, type Output, ROUTES } from './routes.js';
import { currentToken, setToken } from './session.js';

/** The path with its fields filled in and, for a GET, the other fields as its query. */
export function address<N extends Name>(name: N, input: Input<N>): string {
  const [method, path = ''] = ROUTES[name].split(' ');
  const given = Object.entries(input).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(given.map(([field, value]) => [field, String(value)]));
  const filled = path.replaceAll(/\{(\w+)\}/g, (_, field: string) => {
    const value = query.get(field) ?? '';
    query.delete(field);
    return encodeURIComponent(value);
  });
  // Relative, so that the console also works beneath a proxy's prefix.
  return filled.slice(1) + (method === 'GET' && query.size > 0 ? `?${query}` : '');
}

export async function request<N extends Name>(name: N, input: Input<N>, signal?: AbortSignal): Promise<Response> {
  const [method] = ROUTES[name].split(' ');
  const response = await fetch(address(name, input), {
    method,
    headers: { authorization: `Bearer ${currentToken()}`, 'content-type': 'application/json' },
    body: method === 'POST' ? JSON.stringify(input) : undefined,
    signal,
  }).catch((cause: unknown) => {
    throw new CustodyError('unavailable', 'The server could not be reached.', { cause });
  });
  if (response.ok) return response;
  if (response.status === 401) setToken(null);
  const { error } = await response.json().catch(() => ({}));
  throw new CustodyError(error?.code ?? 'unavailable', error?.message ?? `The server answered ${response.status}.`);
}

export async function call<N extends Name>(name: N, input: Input<N>, signal?: AbortSignal): Promise<Output<N>> {
  return (await request(name, input, signal)).json();
}

/** The key under which the cache keeps an answer, and how it asks for it. */
export function question<N extends Name>(name: N, input: Input<N>): FetchQueryOptions<Output<N>> {
  return { queryKey: [name, input], queryFn: ({ signal }) => call(name, input, signal) };
}

export function useOperation<N extends Name>(
  name: N,
  input: Input<N>,
  { enabled = true, isCostly = false } = {},
): UseQueryResult<Output<N>> {
  return useQuery({ ...question(name, input), enabled, meta: { isCostly } });
}

/** For `Download`. */
export function fileAt<N extends Name>(name: N, input: Input<N>): () => Promise<Blob> {
  return async () => (await request(name, input)).blob();
}

/** Whatever is on screen is asked for again afterwards, since an order can change any view. */
export function useAct<Result, Input = void>(
  act: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn: act, onSettled: () => void client.invalidateQueries() });
}

export function save(name: string, content: Blob): void {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
