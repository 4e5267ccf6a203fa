import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { listApprovals } from '../../src/operations/approvals.js';
import { governed } from '../support/governed.js';
import { needing } from '../support/needs.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';
import { eventually } from './loopback.js';

const pathOf = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
const textOf = (file) => readFileSync(pathOf(file), 'utf8');

needing(spawnSync('python3', ['--version']).status === 0, 'Python 3')('the Python agent', () => {
  it.each([
    ['approve', /\nPaid 125000 cents to Acme\n$/, 'ok'],
    ['reject', /^Waiting for approval of \w+\nDenied: .*\n$/, 'denied'],
  ])('obeys a controller who chooses to %s', async (answer, printed, outcome) => {
    const location = await freshSqlite();
    const gate = await governed(location, { contract: textOf('examples/python/custody.yaml') });
    const { url } = await serveHere(location);
    const env = { PATH: process.env.PATH, CUSTODY_SERVER: url, CUSTODY_TOKEN: (await gate.grant()).token };
    const agent = promisify(execFile)('python3', [pathOf('examples/python/agent.py')], { env, timeout: 60_000 });
    const id = await eventually(async () => (await gate.call(listApprovals, {})).actions[0].step.id);
    await gate[answer](id);
    expect((await agent).stdout).toMatch(printed);
    expect(await gate.step(id)).toMatchObject({ person: 'alice', arguments: { cents: 125000 }, outcome });
  });
});

it('is what the docs show', () => {
  const [, shown] = /```python\n(.*?)```/s.exec(textOf('docs/server.md'));
  expect(textOf('examples/python/agent.py')).toContain(shown);
});
