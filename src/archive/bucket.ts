// The four requests of the S3 API that an archive needs. Nothing here deletes, and nothing looks for an address or a
// credential that it was not given.
import { createHash } from 'node:crypto';
import { unescape as decodePercents } from 'node:querystring';
import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { AwsClient } from 'aws4fetch';
import { CustodyError, messageOf } from '../model/errors.js';
import type { ArchiveLocation } from './location.js';

/** One write of a key. Object Lock keeps it even when the key is overwritten, or hidden by a delete marker. */
export interface Version {
  readonly key: string;
  readonly id: string;
  readonly bytes: number;
  readonly writtenMs: number;
}

export interface FetchedObject {
  readonly body: Buffer;
  /** Whether the bucket says that nobody can remove it today, not even the bucket's owner. */
  readonly isLocked: boolean;
}

interface S3Response {
  readonly ok: boolean;
  readonly body: Buffer;
  readonly headers: Headers;
}

type Query = Readonly<Record<string, string>>;

const LOST_RACE = ['PreconditionFailed', 'ConditionalRequestConflict'];
const TIMEOUT_MS = 60_000;
const RETRIES = 3;

export class Bucket {
  readonly name: string;
  readonly #url: string;
  readonly #prefix: string;
  readonly #client: AwsClient;
  readonly #stopping: AbortSignal | undefined;

  constructor({ origin, bucket, prefix, credentials }: ArchiveLocation, stopping?: AbortSignal) {
    this.#url = `${origin}/${bucket}`;
    this.#prefix = prefix;
    this.#client = new AwsClient({ ...credentials, service: 's3', retries: RETRIES });
    this.#stopping = stopping;
    this.name = `${this.#url}/${prefix}`.slice(0, -1);
  }

  /** Refuses a bucket without Object Lock. Gives the mode in which it locks new objects, if it does. */
  async requireLock(): Promise<string | undefined> {
    const { body } = await this.#send('?object-lock=', {}, ['ObjectLockConfigurationNotFoundError']);
    const lock = this.#xml(body, 'ObjectLockConfiguration', 'Error');
    if (textAt(lock, 'ObjectLockEnabled') === 'Enabled') return textAt(lock, 'Rule', 'DefaultRetention', 'Mode');
    throw new CustodyError(
      'invalid-input',
      `The bucket ${this.#url} has no Object Lock, so anything in it could be rewritten. Use one that has.`,
    );
  }

  /** For a writer, since Object Lock by itself locks nothing. Gives the mode. */
  async requireRetention(): Promise<string> {
    const mode = await this.requireLock();
    if (mode) return mode;
    throw new CustodyError(
      'invalid-input',
      `The bucket ${this.#url} has Object Lock but no default retention, so it would lock nothing. ` +
        'Give it one, in compliance mode.',
    );
  }

  /** Every version of every key that starts with `start` and sorts past `after`: by key, and then newest first. */
  async *versions(start: string, after?: string): AsyncGenerator<Version> {
    const marker: Query = after ? { 'key-marker': this.#prefix + after } : {};
    for await (const page of this.#listing({ prefix: this.#prefix + start }, marker)) {
      yield* childrenOf(page, 'Version').map((version) => this.#versionIn(page, version));
    }
  }

  /** The names of the folders at the top, including those whose objects are all hidden. */
  async folders(): Promise<string[]> {
    const names = new Set<string>();
    for await (const page of this.#listing({ prefix: this.#prefix, delimiter: '/' }, {})) {
      for (const folder of childrenOf(page, 'CommonPrefixes')) {
        names.add(keyIn(page, textAt(folder, 'Prefix')).slice(this.#prefix.length, -1));
      }
    }
    return [...names];
  }

  async get({ key, id }: Version): Promise<FetchedObject> {
    const { body, headers } = await this.#send(`/${this.#prefix}${key}?versionId=${encodeURIComponent(id)}`);
    const until = Date.parse(headers.get('x-amz-object-lock-retain-until-date') ?? '');
    return { body, isLocked: headers.get('x-amz-object-lock-mode') === 'COMPLIANCE' && until > Date.now() };
  }

  /** False, with nothing written, if the key is taken or another writer is taking it. */
  create(key: string, body: Buffer): Promise<boolean> {
    return this.#put(key, body, { 'if-none-match': '*' });
  }

  /** Adds a version, and leaves those before it. */
  async put(key: string, body: Buffer): Promise<void> {
    if (await this.#put(key, body, {})) return;
    throw new CustodyError('unavailable', `The archive ${this.name} was busy with another write of ${key}.`);
  }

  /** The object takes the bucket's default retention, which S3 grants only to a request with a checksum. */
  async #put(key: string, body: Buffer, conditions: Query): Promise<boolean> {
    const headers = {
      ...conditions,
      'content-type': 'application/jsonl',
      'content-md5': createHash('md5').update(body).digest('base64'),
      'x-amz-content-sha256': createHash('sha256').update(body).digest('hex'),
    };
    const request = { method: 'PUT', headers, body: new Uint8Array(body) };
    return (await this.#send(`/${this.#prefix}${key}`, request, LOST_RACE)).ok;
  }

  async *#listing(filter: Query, first: Query): AsyncGenerator<XmlElement> {
    for (let marker: Query | undefined = first; marker; ) {
      // Anyone who may write can add a key with a character that XML cannot hold, and the lock then keeps it.
      const query = new URLSearchParams({ versions: '', 'encoding-type': 'url', ...filter, ...marker });
      // S3 does not read a plus as a space.
      const { body } = await this.#send(`?${String(query).replaceAll('+', '%20')}`);
      const page = this.#xml(body, 'ListVersionsResult');
      yield page;
      marker = textAt(page, 'IsTruncated') === 'true' ? markerIn(page) : undefined;
    }
  }

  #versionIn(page: XmlElement, version: XmlElement): Version {
    return {
      key: keyIn(page, textAt(version, 'Key')).slice(this.#prefix.length),
      id: textAt(version, 'VersionId') ?? 'null',
      bytes: Number(textAt(version, 'Size')),
      writtenMs: Date.parse(textAt(version, 'LastModified') ?? ''),
    };
  }

  async #send(path: string, init: RequestInit = {}, expected: readonly string[] = []): Promise<S3Response> {
    // AbortSignal.any would leave something on `stopping` for each request, for the life of the server.
    const cancel = new AbortController();
    const abort = (): void => cancel.abort(new Error('it did not answer in time'));
    const timer = setTimeout(abort, TIMEOUT_MS);
    this.#stopping?.addEventListener('abort', abort);
    let response: Response;
    let body: Buffer;
    try {
      this.#stopping?.throwIfAborted();
      response = await this.#client.fetch(this.#url + path, { ...init, redirect: 'manual', signal: cancel.signal });
      body = Buffer.from(await response.arrayBuffer());
    } catch (error) {
      const reason = messageOf((error as Error).cause ?? error);
      throw new CustodyError('unavailable', `The archive ${this.name} could not be reached: ${reason}.`);
    } finally {
      clearTimeout(timer);
      this.#stopping?.removeEventListener('abort', abort);
    }
    const { ok, status, headers } = response;
    const code = ok ? '' : (textAt(rootOf(body), 'Code') ?? '');
    if (ok || expected.includes(code)) return { ok, body, headers };
    throw this.#refusal(status, code);
  }

  #refusal(status: number, code: string): CustodyError {
    const fact = `The archive ${this.name} answered ${`${status} ${code.slice(0, 80)}`.trim()}.`;
    if (status >= 500 || status === 429 || code === 'RequestTimeout') return new CustodyError('unavailable', fact);
    const advice =
      status < 400
        ? "Redirects are not followed: give the address of the bucket's own region."
        : 'Check its URL, its region, the credentials and what they are allowed to do.';
    return new CustodyError('invalid-input', `${fact} ${advice}`);
  }

  #xml(body: Buffer, ...names: readonly string[]): XmlElement {
    const root = rootOf(body);
    if (root && names.includes(root.name)) return root;
    throw new CustodyError('invalid-input', `${this.#url} did not answer as an S3 bucket does. Check the URL.`);
  }
}

export function lockCaution(mode: string): string | undefined {
  if (mode === 'COMPLIANCE') return undefined;
  return "The bucket's default retention is not in compliance mode, so its administrator can still remove objects.";
}

/** A page says whether its keys are encoded, since some servers ignore the request. S3 writes a space as a plus. */
function keyIn(page: XmlElement, listed = ''): string {
  return textAt(page, 'EncodingType') === 'url' ? decodePercents(listed.replaceAll('+', ' ')) : listed;
}

function markerIn(page: XmlElement): Query {
  const [key, version] = [keyIn(page, textAt(page, 'NextKeyMarker')), textAt(page, 'NextVersionIdMarker')];
  if (key) return { 'key-marker': key, ...(version ? { 'version-id-marker': version } : {}) };
  throw new CustodyError('unavailable', 'The archive cut a listing short, and did not say where it goes on.');
}

function rootOf(body: Buffer): XmlElement | undefined {
  try {
    return parseXml(body.toString()).root ?? undefined;
  } catch {
    return undefined;
  }
}

function childrenOf(parent: XmlElement | undefined, name: string): XmlElement[] {
  return (parent?.children ?? []).filter(
    (child): child is XmlElement => child instanceof XmlElement && child.name === name,
  );
}

function textAt(element: XmlElement | undefined, ...path: readonly string[]): string | undefined {
  return path.reduce((parent, name) => childrenOf(parent, name)[0], element)?.text;
}
