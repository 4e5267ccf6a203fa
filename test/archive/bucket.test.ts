import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { Bucket } from '../../src/archive/bucket.js';
import { archiveAt } from '../../src/archive/location.js';
import { archivedTenants } from '../../src/archive/signers.js';

const credentials = { CUSTODY_ARCHIVE_ACCESS_KEY_ID: 'id', CUSTODY_ARCHIVE_SECRET_ACCESS_KEY: 'hunter2' };

it.each([
  's3://bucket/folder',
  'bucket',
  'https://s3.example.com',
  'https://id:hunter2@s3.example.com/bucket',
  'https://s3.example.com/bucket?key=hunter2',
  'https://s3.example.com/bucket/a folder',
])('refuses the address %s, without repeating it', (url) => {
  expect(() => archiveAt(url, credentials)).toThrow(/^(?!.*hunter2)(Give the archive as|The archive's bucket)/);
});

it("takes no credentials but Custody's own", () => {
  const others = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'secret', AWS_PROFILE: 'default' };
  expect(() => archiveAt('https://s3.example.com/bucket', others)).toThrow('looks for no other credentials');
});

it('reads settings with stray slashes and line ends as clean ones', () => {
  const typed = { CUSTODY_ARCHIVE_ACCESS_KEY_ID: ' id\r', CUSTODY_ARCHIVE_SECRET_ACCESS_KEY: 'hunter2\n' };
  expect(archiveAt('https://s3.example.com//bucket/a/\r', typed)).toEqual(
    archiveAt('https://s3.example.com/bucket/a', credentials),
  );
});

/** A bucket whose server gives these answers in turn. */
async function answering(...answers: [status: number, body: string, headers?: object][]) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    const [status, body, headers] = answers[asked.push(request.url) - 1];
    response.writeHead(status, headers).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { asked, bucket: new Bucket(archiveAt(`http://127.0.0.1:${server.address().port}/b`, credentials)) };
}

it('follows no redirect, and knows a web page from a bucket', async () => {
  const { bucket, asked } = await answering([307, '', { location: '/elsewhere' }], [200, '<html>Sign in</html>']);
  await expect(bucket.requireLock()).rejects.toThrow('Redirects are not followed');
  await expect(bucket.requireLock()).rejects.toThrow('did not answer as an S3 bucket does');
  expect(asked).toHaveLength(2);
});

it('reads a listing to its end, through a failure', async () => {
  const page = (id, rest) =>
    `<ListVersionsResult><Version><Key>t/k</Key><VersionId>${id}</VersionId></Version>${rest}</ListVersionsResult>`;
  const more =
    '<IsTruncated>true</IsTruncated><NextKeyMarker>t/k</NextKeyMarker><NextVersionIdMarker>a+b</NextVersionIdMarker>';
  const { bucket, asked } = await answering([200, page('a+b', more)], [503, ''], [200, page('c', '')]);
  const ids = [];
  for await (const { id } of bucket.versions('t/')) ids.push(id);
  expect(ids).toEqual(['a+b', 'c']);
  expect(asked[2]).toContain('key-marker=t%2Fk&version-id-marker=a%2Bb');
});

it('takes a conflict with a write in progress as a lost race', async () => {
  const { bucket } = await answering([409, '<Error><Code>ConditionalRequestConflict</Code></Error>']);
  expect(await bucket.create('k', Buffer.from('x'))).toBe(false);
});

const listed = (key, rest = '') =>
  `<ListVersionsResult><Version><Key>${key}</Key></Version>${rest}</ListVersionsResult>`;
const ENCODED = '<EncodingType>url</EncodingType>';
const goesOn = (key) => `<IsTruncated>true</IsTruncated><NextKeyMarker>${key}</NextKeyMarker>`;

it('asks for encoded keys, and decodes keys and markers only where the server encoded them', async () => {
  const odd = 't/%01a+b%2B%25%C3%A9';
  const { bucket, asked } = await answering([200, listed(odd, goesOn(odd) + ENCODED)], [200, listed('t/a+b%01')]);
  const keys = [];
  for await (const { key } of bucket.versions('t/')) keys.push(key);
  expect(keys).toEqual(['t/\x01a b+%é', 't/a+b%01']);
  expect(asked).toEqual(Array(2).fill(expect.stringContaining('encoding-type=url')));
  expect(asked[1]).toContain('key-marker=t%2F%01a%20b%2B%25%C3%A9');
});

it("looks for a ledger only in folders that have a tenant's name", async () => {
  const folders = ['%01%2F', '../', 'a%3Fb/', 'acme%2F'].map(
    (name) => `<CommonPrefixes><Prefix>${name}</Prefix></CommonPrefixes>`,
  );
  const page = (body) => `<ListVersionsResult>${body}${ENCODED}</ListVersionsResult>`;
  const { bucket, asked } = await answering([200, page(folders.join(''))], [200, page('')]);
  expect(await archivedTenants(bucket)).toEqual([]);
  expect(asked).toEqual([expect.stringContaining('encoding-type=url'), expect.stringContaining('prefix=acme%2F')]);
});
