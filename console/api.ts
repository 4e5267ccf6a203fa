import {
  type InfiniteData,
  keepPreviousData,
  type QueryFunction,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
} from '@tanstack/react-query';
import { CustodyError } from '../src/model/errors.js';
import { type Input, type Name, type Output, ROUTES } from './routes.js';
import { currentToken, endSession } from './session.js';

/** How long a person waits for the answer to a write before being told that there is none. */
const WRITE_MS = 15_000;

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
  const token = currentToken();
  const response = await fetch(address(name, input), {
    method,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: method === 'POST' ? JSON.stringify(input) : undefined,
    signal,
  }).catch((cause: unknown) => {
    throw new CustodyError('unavailable', 'The server could not be reached.', { cause });
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered ${response.status}.`;
  // A late refusal of an earlier token must not end the session that followed it.
  if (response.status === 401 && token === currentToken()) endSession(message);
  const isRefusal = response.status < 500 && error?.code !== undefined;
  throw new CustodyError(isRefusal ? error.code : 'unavailable', message);
}

export async function call<N extends Name>(name: N, input: Input<N>, signal?: AbortSignal): Promise<Output<N>> {
  // Verifying is a POST too, but takes as long as the ledger is long.
  if (ROUTES[name].startsWith('POST') && name !== 'verifyLedger') return write(name, input);
  return (await request(name, input, signal)).json();
}

/** Only a refusal shows that nothing was written. After any other failure, the write may have been committed. */
async function write<N extends Name>(name: N, input: Input<N>): Promise<Output<N>> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), WRITE_MS);
  try {
    return await (await request(name, input, patience.signal)).json();
  } catch (cause) {
    if (cause instanceof CustodyError && cause.code !== 'unavailable') throw cause;
    const why = cause instanceof CustodyError && !cause.cause ? cause.message : 'No answer came from the server.';
    throw new CustodyError(
      'unknown-outcome',
      `${why} This may or may not have been recorded. It is safe to try again.`,
      { cause },
    );
  } finally {
    clearTimeout(timer);
  }
}

export function isUnanswered(error: Error): boolean {
  return error instanceof CustodyError && error.code === 'unknown-outcome';
}

/** The key under which the cache keeps an answer, and how it asks for it. */
export function question<N extends Name>(
  name: N,
  input: Input<N>,
): { queryKey: unknown[]; queryFn: QueryFunction<Output<N>> } {
  return { queryKey: [name, input], queryFn: ({ signal }) => call(name, input, signal) };
}

interface Asking {
  readonly enabled?: boolean;
  /** It is asked again less often. */
  readonly isCostly?: boolean;
  /** The answer is dropped with its view, so that no decision starts from one that was given for an earlier. */
  readonly isForgotten?: boolean;
  /** The last answer stays on screen while a longer list is asked for. */
  readonly isGrowing?: boolean;
}

export function useOperation<N extends Name>(
  name: N,
  input: Input<N>,
  { enabled = true, isCostly, isForgotten, isGrowing }: Asking = {},
): UseQueryResult<Output<N>> {
  return useQuery({
    ...question(name, input),
    enabled,
    meta: { isCostly },
    ...(isForgotten && { gcTime: 0 }),
    ...(isGrowing && { placeholderData: keepPreviousData }),
  });
}

type Paged = 'listActions' | 'listFindings' | 'listGrants' | 'searchRuns';

/** The pages that a person had opened are still there when they come back from reading a run. */
const PAGES_KEPT_MS = 3_600_000;

export function usePages<N extends Paged>(
  name: N,
  input: Input<N>,
  { isCostly }: Pick<Asking, 'isCostly'> = {},
): UseInfiniteQueryResult<InfiniteData<Output<N>>> {
  return useInfiniteQuery({
    queryKey: [name, 'pages', input],
    queryFn: ({ pageParam: cursor, signal }) => call(name, { ...input, cursor }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page: Output<N>) => (page as { next?: string }).next,
    gcTime: PAGES_KEPT_MS,
    meta: { isCostly },
  });
}

/** Asks again for all that is on screen. */
export function useAskAgain(): () => void {
  const client = useQueryClient();
  return () => void client.invalidateQueries();
}

/** For `Download`. */
export function fileAt<N extends Name>(name: N, input: Input<N>): () => Promise<Blob> {
  return async () => (await request(name, input)).blob();
}

/** Whatever is on screen is asked for again afterwards, since an order can change any view. */
export function useAct<Result, Input = void>(
  act: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  return useMutation({ mutationFn: act, onSettled: useAskAgain() });
}

export function save(name: string, content: Blob): void {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
