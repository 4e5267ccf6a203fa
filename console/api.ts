import {
  type FetchQueryOptions,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from '@tanstack/react-query';
import type { z } from 'zod';
import { CustodyError } from '../src/model/errors.js';
import type { Operation } from '../src/operations/operation.js';
import { currentToken, setToken } from './session.js';

/** What the server answers to an operation. Only the operation's type is imported, so none of its code is bundled. */
export type Output<O extends Operation> = z.output<O['output']>;

export type Parameters = Readonly<Record<string, string | number | boolean | undefined>>;

export function address(path: string, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [[name, String(value)]],
  );
  // Relative, so that the console also works beneath a proxy's prefix.
  return `v1/${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export async function request(
  url: string,
  { body, signal }: { body?: unknown; signal?: AbortSignal } = {},
): Promise<Response> {
  const response = await fetch(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${currentToken()}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal,
  }).catch((cause: unknown) => {
    throw new CustodyError('unavailable', 'The server could not be reached.', { cause });
  });
  if (response.ok) return response;
  if (response.status === 401) setToken(null);
  const { error } = await response.json().catch(() => ({}));
  throw new CustodyError(error?.code ?? 'unavailable', error?.message ?? `The server answered ${response.status}.`);
}

export async function get<O extends Operation>(
  path: string,
  parameters?: Parameters,
  signal?: AbortSignal,
): Promise<Output<O>> {
  return (await request(address(path, parameters), { signal })).json();
}

export async function post<O extends Operation>(path: string, body: z.input<O['input']> | object): Promise<Output<O>> {
  return (await request(address(path), { body })).json();
}

/** How the cache knows a question, and how it asks it. */
export function question<O extends Operation>(path: string, parameters?: Parameters): FetchQueryOptions<Output<O>> {
  return { queryKey: [path, parameters], queryFn: ({ signal }) => get<O>(path, parameters, signal) };
}

export function useGet<O extends Operation>(
  path: string,
  parameters?: Parameters,
  { enabled = true, isCostly = false } = {},
): UseQueryResult<Output<O>> {
  return useQuery({ ...question<O>(path, parameters), enabled, meta: { isCostly } });
}

/** For `Download`. */
export function fileAt(path: string, parameters?: Parameters): () => Promise<Blob> {
  return async () => (await request(address(path, parameters))).blob();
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
