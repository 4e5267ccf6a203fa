import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { listGrants } from '../../src/operations/grants.js';
import { issueToken, listTokens } from '../../src/operations/tokens.js';
import { custody, json, lines } from '../support/cli.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

const reasonOf = (call) =>
  call.then(
    () => 'ran',
    ({ reason }) => reason,
  );

function folderWith(yaml) {
  const cwd = scratch();
  writeFileSync(join(cwd, 'custody.yaml'), yaml);
  return cwd;
}

describe('person', () => {
  it('keeps the roles and the key of a person who is added again', async () => {
    const place = await freshSqlite();
    const [first] = await json(place, 'person', 'add', 'carol', '--role', 'controller, cfo', '--role', 'legal');
    expect(first).toMatchObject({ name: 'carol', roles: ['controller', 'cfo', 'legal'], keys: [expect.any(String)] });
    expect(await json(place, 'person', 'add', 'carol')).toEqual([first]);
    expect(await json(place, 'person', 'add', 'carol', '--role', '')).toEqual([{ ...first, roles: [] }]);
    expect(readdirSync(`${place.data}-keys`)).toHaveLength(1);
  });

  it('lets a remote approver sign with a key that never left their folder, and nobody else act as them', async () => {
    const [place, laptop] = [await freshSqlite(), await freshSqlite()];
    const gate = await governed(place);
    const key = (await custody(laptop, 'person', 'key')).stdout.trim();
    await json(place, 'person', 'add', 'erin', '--role', 'controller', '--key', key);
    const [{ token }] = await json(place, 'token', '--role', 'approver', '--for', 'erin');
    const remote = { ...laptop, env: { CUSTODY_SERVER: (await serveHere(place)).url, CUSTODY_TOKEN: token } };
    const pay = counting();
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('pay', pay), { cents: 5 });
      expect(await custody(place, 'approve', id, '--as', 'erin')).toMatchObject({ status: 1 });
      expect(await custody(place, 'stop', '--as', 'erin')).toMatchObject({ status: 1 });
      expect(await json(remote, 'approve', id)).toEqual([{ id, status: 'approved', missing: 0 }]);
      await ended;
    });
    expect(pay.calls).toEqual([{ cents: 5 }]);
    expect(existsSync(join(laptop.data, 'custody.sqlite'))).toBe(false);
  });

  it("voids a disabled person's grants", async () => {
    const place = await freshSqlite();
    const gate = await governed(place);
    const { token } = await gate.grant();
    expect(await json(place, 'person', 'disable', 'alice')).toMatchObject([{ name: 'alice', disabled: true }]);
    expect(await reasonOf(gate.run(() => {}, token))).toBe('person-disabled');
    const people = await json(place, 'person', 'list');
    expect(people.filter(({ disabled }) => disabled)).toMatchObject([{ name: 'alice' }]);
  });
});

describe('token', () => {
  it('is issued, rotated, revoked and listed through a server', async () => {
    const place = await freshSqlite();
    const [admin] = await json(place, 'token', '--role', 'admin');
    const server = await serveHere(place);
    const remote = { ...(await freshSqlite()), env: { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: admin.token } };
    await json(remote, 'person', 'add', 'vera');
    const [first] = await json(remote, 'token', '--role', 'viewer', '--for', 'vera', '--expires', '30d');
    const [second] = await json(remote, 'token', 'rotate', first.id);
    expect(second).toEqual({
      id: expect.any(String),
      name: 'vera',
      role: 'viewer',
      token: expect.any(String),
      expires: first.expires,
    });
    const statusWith = async ({ token }) => (await server.request(token, '/v1/status')).status;
    expect([await statusWith(first), await statusWith(second)]).toEqual([401, 200]);
    await json(remote, 'token', 'revoke', second.id);
    expect((await json(remote, 'token', 'list')).map(({ state }) => state)).toEqual(['active', 'revoked', 'revoked']);
  });

  it('lists every token once, across pages', async () => {
    const place = await freshSqlite();
    const { call } = await governed(place);
    const issued = await Promise.all(Array.from({ length: 401 }, () => call(issueToken, { role: 'ingest' })));
    expect((await call(listTokens, {})).tokens).toHaveLength(200);
    expect((await json(place, 'token', 'list')).map(({ id }) => id).sort()).toEqual(issued.map(({ id }) => id).sort());
  });
});

describe('grant', () => {
  it('prints the token alone, narrows it from standard input, and exits with 1 rather than widen it', async () => {
    const place = { ...(await freshSqlite()), cwd: folderWith(CONTRACT) };
    await json(place, 'person', 'add', 'alice');
    const { stdout } = await custody(
      place,
      'grant',
      'clerk',
      '--for',
      'alice',
      '--tools',
      'read,write',
      '--expires',
      '1h',
    );
    expect(stdout).toMatch(/^cst_\S+\n$/);
    const piped = { ...place, input: `\ufeff${stdout.trim()}\r\n` };
    const [child] = await json(piped, 'grant', 'helper', '--from', '-');
    expect(child.tools).toEqual(['read', 'write']);
    const wider = await custody(piped, 'grant', 'helper', '--from', '-', '--tools', 'pay', '--json');
    expect([wider.status, lines(wider.stdout)]).toMatchObject([1, [{ status: 'denied', reason: 'not-narrowing' }]]);
    expect((await custody(place, 'grants')).stdout).toMatch(/alice\n└─ clerk .* active .*\n {3}└─ helper .* active /);
  });

  it('lists the latest grants with those above them, each in the state that the gate would find', async () => {
    const place = await freshSqlite();
    const gate = await governed(place);
    const root = await gate.grant('clerk', { expiresInMs: 60_000 });
    for (const agent of ['helper', 'reader']) await gate.run((run) => run.delegate({ agent }, () => {}), root.token);
    await json(place, 'suspend', '--agent', 'reader');
    expect(await gate.call(listGrants, { limit: 1 })).toMatchObject({
      grants: [
        { id: root.id, state: 'active' },
        { agent: 'reader', above: root.id, state: 'run-ended' },
      ],
      more: true,
    });
    await json(place, 'suspend', root.id);
    expect((await gate.call(listGrants, { live: true })).grants).toMatchObject([{ id: root.id, state: 'suspended' }]);
    gate.advance(60_000);
    expect((await gate.call(listGrants, { bound: 'standing' })).grants).toMatchObject([{ state: 'grant-expired' }]);
  });
});

onBothStores('orders', (fresh) => {
  it('halts and resumes by a grant, a run, an agent, the order itself, or nothing', async () => {
    const place = await fresh();
    const gate = await governed(place);
    await gate.run(async (run) => {
      const read = () => reasonOf(run.tool('read', counting())({}));
      const cases = [
        [['suspend', run.grant], () => [run.grant], 'suspended'],
        [['suspend', '--run', run.id], () => [run.id], 'suspended'],
        [['suspend', '--agent', 'clerk'], ({ id }) => [id], 'suspended'],
        [['stop'], () => [], 'stopped'],
      ];
      for (const [halt, naming, reason] of cases) {
        const [order] = await json(place, ...halt);
        expect(await read()).toBe(reason);
        await json(place, 'resume', ...naming(order));
        expect(await read()).toBe('ran');
      }
    });
  });

  it('lists what a revocation came too late for, and does not resume what was revoked', async () => {
    const place = await fresh();
    const gate = await governed(place);
    await gate.run(async (run) => {
      const [order] = await run.tool('write', () => json(place, 'revoke', run.grant, '--as', 'carol'))({ path: 'a' });
      expect(order.dispatched).toMatchObject([{ tool: 'write', arguments: { path: 'a' }, outcome: 'pending' }]);
      expect((await custody(place, 'resume', order.id)).status).toBe(1);
      expect(await reasonOf(run.tool('read', counting())({}))).toBe('revoked');
    });
  });
});

it('does not lift a later stop by the id of an earlier one', async () => {
  const place = await freshSqlite();
  await governed(place);
  const [earlier] = await json(place, 'stop');
  await json(place, 'resume', earlier.id);
  await json(place, 'stop', '--as', 'carol', '--reason', 'leak\x1b[2J');
  expect((await custody(place, 'resume', earlier.id)).status).toBe(1);
  expect((await custody(place, 'status')).stdout).toMatch(/stopped +yes, at .* by carol: leak\\u001b\[2J/);
});

it('shows a signer the whole of the arguments, with nothing invisible, and takes their rejection', async () => {
  const place = await freshSqlite();
  const gate = await governed(place);
  const args = { memo: `${'x'.repeat(5000)}end`, payee: 'A\u202eB\u200bC\ufe0fD\u3164E\u00a0F\u{e0041}\x1b' };
  const pay = counting();
  await gate.run(async (run) => {
    const { id, ended } = await hold(run.tool('pay', pay), args);
    expect(await json(place, 'approvals')).toMatchObject([{ id, kind: 'action', arguments: args, outcome: 'pending' }]);
    const { stdout } = await custody(place, 'approvals');
    expect(stdout).toMatch(/^[ -~\n]+$/);
    expect(JSON.parse(stdout.slice(stdout.indexOf('{'), stdout.indexOf('}') + 1))).toEqual(args);
    expect((await custody(place, 'approve', id, '--as', 'alice')).status).toBe(1);
    await json(place, 'reject', id, '--as', 'carol', '--reason', 'Who is that?');
    expect((await ended).error).toMatchObject({ reason: 'rejected', message: expect.stringContaining('Who is that?') });
  });
  expect(pay.calls).toEqual([]);
});

it('checks a contract without a ledger, and leaves a guarded change to a second signer', async () => {
  const guarded = `${CONTRACT}changes: { approvers: [controller] }\n`;
  const place = { ...(await freshSqlite()), cwd: folderWith(guarded.replace('risk: 0.1', 'risk: 0')) };
  expect(await json(place, 'apply', '--check')).toEqual([{ status: 'valid' }]);
  expect(existsSync(place.data)).toBe(false);
  await governed(place, { contract: guarded });
  const erins = { ...place, env: { CUSTODY_KEYS: scratch() } };
  const key = (await custody(erins, 'person', 'key')).stdout.trim();
  await json(place, 'person', 'add', 'erin', '--role', 'controller', '--key', key);
  const [{ id, status, diff }] = await json(place, 'apply', '--as', 'carol');
  expect([status, diff]).toEqual(['proposed', expect.stringContaining('+  write: { effect: write, risk: 0 }')]);
  expect(await json(place, 'approvals')).toMatchObject([{ id, kind: 'contract-proposal', author: 'carol' }]);
  expect((await custody(place, 'approve', id, '--as', 'carol')).status).toBe(1);
  expect((await custody(place, 'approve', id, '--as', 'dave')).stderr).toContain('needs two people');
  await json(erins, 'approve', id, '--as', 'erin');
  expect(await json(place, 'apply', '--as', 'carol')).toMatchObject([{ status: 'unchanged' }]);
});

it('reports the share of actions that went to a person', async () => {
  const place = await freshSqlite();
  const gate = await governed(place);
  const giveUp = new AbortController();
  await gate.run(async (run) => {
    for (let count = 0; count < 7; count++) await run.tool('read', counting())({});
    for (const madeUp of ['fly', 'swim']) await reasonOf(run.tool(madeUp, counting())({}));
    await hold(run.tool('pay', counting()), {}, { signal: giveUp.signal });
  });
  giveUp.abort();
  await json(place, 'suspend', '--agent', 'helper');
  expect(await json(place, 'status')).toMatchObject([
    {
      contract: { mode: 'enforce' },
      stopped: null,
      waiting: { actions: 1, changes: 0 },
      suspensions: { count: 1, latest: [{ subject: { type: 'agent', id: 'helper' } }] },
      verdicts: { allowed: 7, held: 1, denied: 2, reviewShare: 0.1 },
      tools: [
        { tool: 'pay', reviewShare: 1 },
        { tool: 'read', allowed: 7 },
        { tool: null, denied: 2 },
      ],
    },
  ]);
  expect(await json(place, 'status', '--since', '2999-01-01')).toMatchObject([{ verdicts: { reviewShare: null } }]);
});

it.each([
  ['grant clerk', 'either --for'],
  ['grant clerk --for alice --expires 1M', 'not a duration'],
  ['grant clerk --for alice --budget reads=1,000', 'plain number'],
  ['revoke', 'Name one thing'],
  ['resume abcd --all', 'Name one thing'],
  ['approve abcd', '--as PERSON'],
  ['token', 'Give --role'],
  ['token rotate abcd --expires 1d', 'only for issuing'],
  ['person add erin --key secret', 'custody person key'],
])('exits with 2 from `custody %s`, and says why', async (typed, why) => {
  const { status, stdout, stderr } = await custody(await freshSqlite(), ...typed.split(' '));
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(why)]);
});

it('shows a denial, an approval and a revocation in the demo, but not in a governed ledger', async () => {
  const { data } = await freshSqlite();
  expect(await json({}, 'demo', 'gate', '--data', data)).toMatchObject([
    { step: 'denial', result: { reason: 'policy', rule: 'account-on-file' } },
    { step: 'approval', result: { outcome: 'ok' } },
    { step: 'revocation', result: { reason: 'revoked' } },
  ]);
  const real = await freshSqlite();
  const { ledger } = await governed(real);
  const size = await ledger.size();
  expect((await custody({}, 'demo', 'gate', '--data', real.data)).status).toBe(2);
  expect(await ledger.size()).toBe(size);
});

it("verify does not pass this machine's store off as a server's", async () => {
  const place = await freshSqlite();
  await governed(place);
  const { url } = await serveHere(await freshSqlite());
  expect(await custody(place, 'verify', '--server', url)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('works on the store itself'),
  });
});
