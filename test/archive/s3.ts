import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AwsClient } from 'aws4fetch';
import { afterAll, beforeAll, vi } from 'vitest';
import { Bucket } from '../../src/archive/bucket.js';
import { archiveAt } from '../../src/archive/location.js';
import { needing } from '../support/needs.js';
import { freePort } from '../support/postgres-server.js';

const weed = fileURLToPath(new URL('../peers/seaweedfs/.weed/bin/weed', import.meta.url));
const [accessKeyId, secretAccessKey] = ['archivist', randomBytes(20).toString('hex')];
const client = new AwsClient({ accessKeyId, secretAccessKey, service: 's3', region: 'us-east-1', retries: 0 });

export const credentials = {
  CUSTODY_ARCHIVE_ACCESS_KEY_ID: accessKeyId,
  CUSTODY_ARCHIVE_SECRET_ACCESS_KEY: secretAccessKey,
};

let origin = '';

/** `describe`, with a SeaweedFS of its own on loopback. Use it once in a file. */
export function withS3(name: string, body: () => void) {
  needing(existsSync(weed), 'SeaweedFS (sh test/peers/seaweedfs/install)')(name, () => {
    let stop: () => Promise<void>;
    beforeAll(async () => {
      stop = await startWeed();
      await vi.waitFor(() => createBucket('locked', 'COMPLIANCE'), { timeout: 90_000, interval: 250 });
      await vi.waitFor(() => s3('PUT', `${origin}/locked/ready`, 'ready'), { timeout: 25_000, interval: 250 });
    });
    afterAll(() => stop());
    body();
  });
}

async function startWeed() {
  const folder = mkdtempSync(join(tmpdir(), 'custody-s3-'));
  const identity = { name: 'test', credentials: [{ accessKey: accessKeyId, secretKey: secretAccessKey }] };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [{ ...identity, actions: ['Admin'] }] }));
  const ports = new Set<number>();
  while (ports.size < 8) ports.add(await freePort());
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const flags = [
    ...['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-s3.port.iceberg=0', '-s3.iam=false'],
    ...['-dir=.', '-s3', '-s3.config=s3.json', '-s3.localSocket=s3.sock', '-filer.localSocket=filer.sock'],
    ...['-master.peers=none', '-master.volumeSizeLimitMB=64', '-volume.max=100', '-volume.minFreeSpace=10MiB'],
    ...[...ports].map((port, at) => `-${names[at]}=${port}`),
  ];
  const child = spawn(weed, ['server', ...flags], {
    cwd: folder,
    env: { HOME: folder, TMPDIR: folder },
    stdio: 'ignore',
  });
  const ended = once(child, 'close');
  origin = `http://127.0.0.1:${[...ports][0]}`;
  return async () => {
    child.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true, force: true });
    // No flag moves these.
    for (const [at, port] of [...ports].entries()) {
      if (at % 2 === 1) rmSync(`/tmp/seaweedfs-${names[at].split('.')[0]}-grpc-${port}.sock`, { force: true });
    }
  };
}

/** One request, as the bucket's owner could make it. */
export async function s3(method: string, url: string, body?: string, headers = {}) {
  const md5 = body === undefined ? {} : { 'content-md5': createHash('md5').update(body).digest('base64') };
  const response = await client.fetch(url, { method, body, headers: { ...md5, ...headers } });
  const text = await response.text();
  if (!response.ok) throw new Error(`${response.status} ${text}`);
  return text;
}

/** `lock` is the default retention's mode, or whether there is Object Lock without one. Gives the URL. */
export async function createBucket(name: string, lock: 'COMPLIANCE' | 'GOVERNANCE' | boolean) {
  const url = `${origin}/${name}`;
  await s3('PUT', url, undefined, lock ? { 'x-amz-bucket-object-lock-enabled': 'true' } : {});
  if (typeof lock === 'boolean') return url;
  const rule = `<Rule><DefaultRetention><Mode>${lock}</Mode><Days>1</Days></DefaultRetention></Rule>`;
  const root = 'ObjectLockConfiguration';
  const namespace = 'xmlns="http://s3.amazonaws.com/doc/2006-03-01/"';
  await s3(
    'PUT',
    `${url}?object-lock`,
    `<${root} ${namespace}><ObjectLockEnabled>Enabled</ObjectLockEnabled>${rule}</${root}>`,
  );
  return url;
}

/** An empty archive: by default, a new folder in a bucket that locks in compliance mode. */
export function freshArchive(url = `${origin}/locked/${randomBytes(6).toString('hex')}`) {
  const bucket = new Bucket(archiveAt(url, credentials));
  const versions = async (tenant = 'default') => {
    const all = [];
    for await (const version of bucket.versions(`${tenant}/`)) all.push(version);
    return all;
  };
  return {
    url,
    bucket,
    versions,
    env: { ...credentials, CUSTODY_ARCHIVE: url },
    /** The text of every version of every object. */
    texts: async (tenant?) =>
      Promise.all((await versions(tenant)).map(async (each) => String((await bucket.get(each)).body))),
  };
}
