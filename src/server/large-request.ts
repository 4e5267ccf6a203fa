// A large request is parsed on another thread, which also makes payloads of the content that will only be recorded.
import { recordable } from '../ledger/content.js';
import { type Committed, Prepared } from '../ledger/prepared.js';
import { commit } from '../ledger/seal.js';
import { offThread } from '../ledger/threads.js';
import type { Share } from '../model/fair-queue.js';
import type { Json, JsonObject } from '../model/json.js';
import { parseRequest } from './request-json.js';

type Members = Record<string, unknown>;

interface PreparedRequest {
  /** With `null` in place of each payload. */
  readonly request: JsonObject;
  /** In the order of `placesIn`. */
  readonly payloads: readonly Committed[];
}

/** `paths` are the operation's `recordedOnly`. */
export async function parseLargeRequest(body: Uint8Array, paths: readonly string[], share: Share): Promise<JsonObject> {
  const job = { module: 'server/large-request.js', run: prepareRequest };
  const { request, payloads } = await offThread(share, job, (): Parameters<typeof prepareRequest> => [body, paths]);
  for (const [at, [holder, name]] of placesIn(request, paths).entries()) {
    holder[name] = new Prepared(payloads[at] as Committed);
  }
  return request;
}

export async function prepareRequest(body: Uint8Array, paths: readonly string[]): Promise<PreparedRequest> {
  const request = parseRequest(body);
  const payloads: Committed[] = [];
  for (const [holder, name] of placesIn(request, paths)) {
    payloads.push(commit(name, (await recordable({ [name]: holder[name] }))[name] as Json));
    holder[name] = null;
  }
  return { request, payloads };
}

/** The request has not been validated, so a path may lead nowhere. */
function placesIn(request: JsonObject, paths: readonly string[]): [holder: Members, name: string][] {
  const within = (value: unknown, [step, ...rest]: readonly string[]): [Members, string][] => {
    if (step === '*') return Array.isArray(value) ? value.flatMap((item) => within(item, rest)) : [];
    if (step === undefined || typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return [];
    return rest.length === 0 ? [[value as Members, step]] : within((value as Members)[step], rest);
  };
  return paths.flatMap((path) => within(request, path.split('.')));
}
