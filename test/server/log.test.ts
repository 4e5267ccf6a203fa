import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { CustodyError, faultOf } from '../../src/model/errors.js';
import { lines } from '../support/cli.js';
import { CONTRACT, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { eventually } from './loopback.js';

const QUOTING = `
  export const auditor = { checks: { write: { parses: (call) => JSON.parse(call.arguments.memo) } } };
  export const detectors = [{ kind: 'quoting', on: ['reply'], detect() { throw new Error('It says confidential.'); } }];`;

it('logs each request and warning as JSON, with no payload, name or token', async () => {
  const location = await freshSqlite();
  const contract = CONTRACT.replace('risk: 0.1', 'risk: 0.1, checks: [parses]');
  const { id: issuer, token } = await (await governed(location, { contract })).grant();
  const module = join(scratch(), 'quoting.mjs');
  writeFileSync(module, QUOTING);
  const server = await startServer(location, { args: ['--log', 'json', '--module', module] });
  const [viewer, ingest] = [await server.token('viewer'), await server.token('ingest')];

  const run = (await server.request(token, '/v1/runs', { trigger: { content: 'confidential' } })).body.id;
  const requests: [string, string, unknown?][] = [
    [token, '/v1/actions', { run, tool: 'write', arguments: { memo: 'confidential' } }],
    [token, '/v1/actions', { run, tool: 'confidential' }],
    [token, '/v1/actions', { run, tool: 'read', confidential: token }],
    [token, '/v1/actions', '{"confidential'],
    [token, '/v1/replies', { run, content: 'confidential' }],
    [token, '/v1/tokens', { role: 'admin' }],
    [ingest, '/v1/traces', '{"resourceSpans": confidential'],
    [viewer, '/v1/runs?person=alice'],
    [viewer, '/v1/why/confidential'],
    [viewer, `/confidential/${token}?token=${viewer}`],
    [`${token}confidential`, '/v1/runs'],
  ];
  const statuses = [200];
  for (const request of requests) statuses.push((await server.request(...request)).status);
  await fetch(`${server.url}/healthz`);
  await eventually(() => expect(server.seen.stderr).toContain('is held up'));
  await server.stop();

  const log = lines(server.seen.stderr);
  expect(log.filter(({ event }) => event === 'request').map(({ status }) => status)).toEqual(statuses);
  expect(log[0]).toEqual({
    ...{ time: expect.stringMatching(/Z$/), level: 'info', event: 'request', operation: 'openRun', tenant: 'default' },
    ...{ role: 'agent', issuer, status: 200, durationMs: expect.any(Number), address: '127.0.0.1' },
  });
  expect(log).toContainEqual(expect.objectContaining({ operation: 'issueToken', code: 'forbidden', issuer }));
  expect(log.find(({ level }) => level === 'warning').message).toMatch(/"quoting" is held up.*quoting\.mjs:3/s);
  const secrets = ['confidential', 'alice', 'cst_', ...[token, viewer, ingest].map((each) => each.slice(-43))];
  expect(secrets.filter((secret) => (server.seen.stdout + server.seen.stderr).includes(secret))).toEqual([]);
});

it("logs where another program's error arose, and not what it says", () => {
  const fault = faultOf(Object.assign(new TypeError('confidential\n    at confidential'), { code: 'ERR_OWN' }));
  expect(fault).toMatch(/^TypeError \(ERR_OWN\)\n +at .*log\.test\.ts/);
  expect(fault + faultOf('confidential')).not.toContain('confidential');
  expect(faultOf(new CustodyError('unavailable', 'The store is away.'))).toBe('The store is away.');
});
