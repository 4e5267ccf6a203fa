import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { newId } from '../../src/model/ids.js';
import { proposeAction } from '../../src/operations/actions.js';
import { admitted, denied, HOUR, stepwise } from '../gate/fixtures.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { startPostgres } from '../support/postgres-server.js';
import { freshSqlite, onBothStores, sql, withPostgres } from '../support/stores.js';

const CAPPED = {
  contract: `${CONTRACT}policies: policies.cedar`,
  policies: `permit (principal, action, resource);
    @id("cap") forbid (principal, action == Action::"write", resource) when { context.arguments.cents > 500 };`,
};

onBothStores('Recorded first', (fresh) => {
  it('has committed the admission by the time that the tool starts', async () => {
    const location = await fresh();
    const gate = await stepwise(location);
    const look = async (_, { id }) => {
      const [{ bytes }] = await sql(location, 'SELECT bytes FROM entries ORDER BY seq DESC LIMIT 1');
      expect(JSON.parse(bytes)).toMatchObject({ kind: 'admission', parent: id });
      return 'seen';
    };
    expect(await gate.run((run) => run.tool('write', look)({}))).toBe('seen');
  });

  it('runs nothing outside a run, or on headers without a token', async () => {
    const gate = await stepwise(await fresh());
    const read = counting();
    await expect(gate.custody.tool('read', read)({})).rejects.toMatchObject({ reason: 'no-context' });
    const headers = await gate.run((run) => run.headers());
    const joined = gate.custody.join({ headers }, (run) => run.tool('read', read)({}));
    await expect(joined).rejects.toMatchObject({ reason: 'no-context' });
    expect(read.calls).toEqual([]);
  });

  it("takes the agent from the token, though the headers are its parent's", async () => {
    const gate = await stepwise(await fresh());
    const write = counting();
    const [headers, token] = await gate.run((run) =>
      run.delegate({ agent: 'reader' }, (child) => [run.headers(), child.token]),
    );
    const joined = gate.custody.join({ headers, token }, (run) => run.tool('write', write)({}));
    await expect(joined).rejects.toMatchObject({ reason: 'outside-grant' });
    expect(write.calls).toEqual([]);
  });

  it("refuses another tenant's token, an altered one, and one from another run", async () => {
    const location = await fresh();
    const gate = await stepwise(location);
    const [clerk, second] = [await gate.open(), await gate.open()];
    const foreign = await (await governed(location, { tenant: 'other' })).grant();
    const use = (token) => gate.agent({ ...clerk, token }).use('read');
    await expect(use(foreign.token)).rejects.toMatchObject({ code: 'unauthenticated' });
    await expect(use(`${clerk.token.slice(0, -43)}${'A'.repeat(43)}`)).rejects.toMatchObject({
      code: 'unauthenticated',
    });
    await expect(use(second.token)).rejects.toMatchObject({ code: 'forbidden' });
    expect(gate.ran).toEqual([]);
  });

  it('denies an expired grant', async () => {
    const gate = await stepwise(await fresh());
    const standing = await gate.grant('clerk', { expiresInMs: HOUR });
    const clerk = await gate.open(standing);
    expect(await clerk.use('read')).toMatchObject(admitted);
    gate.advance(HOUR);
    expect(await clerk.use('read')).toMatchObject(denied('grant-expired'));
    expect(await gate.open(standing)).toMatchObject(denied('grant-expired'));
    expect(gate.ran).toHaveLength(1);
  });

  it('denies when a policy is in error, and takes ordinary floats and nulls', async () => {
    const gate = await stepwise(await fresh(), CAPPED);
    const clerk = await gate.open();
    expect(await clerk.use('write', { cents: '900' })).toMatchObject(denied('policy-error', { rule: 'cap' }));
    expect(await clerk.use('write', {})).toMatchObject(
      denied('policy-error', { message: expect.stringMatching(/cents/) }),
    );
    expect(await clerk.use('write', { cents: 500.01 })).toMatchObject(denied('policy', { rule: 'cap' }));
    expect(gate.ran).toEqual([]);
    expect(await clerk.use('write', { cents: 12.5, memo: null, lines: [null, 0.1] })).toMatchObject(admitted);
  });

  it('is still correct after 5,000 malformed calls', async () => {
    const gate = await stepwise(await fresh(), CAPPED);
    const clerk = await gate.open();
    const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);
    const damage = [
      ['invalid-input', { arguments: { cents: Number.NaN } }],
      ['invalid-input', { arguments: { cents: 5n } }],
      ['invalid-input', { arguments: { cents: '\ud800' } }],
      ['invalid-input', { arguments: new Map() }],
      ['invalid-input', { tool: '' }],
      ['invalid-input', { agent: 'helper' }],
      ['limit-exceeded', { arguments: { cents: nested(200) } }],
      ['not-found', { run: newId() }],
      ['policy-error', { arguments: { cents: nested(100) } }],
      ['policy-error', { arguments: { cents: { __extn: { fn: 'ip', arg: 'x' } } } }],
    ] as const;
    const calls = Array.from({ length: 5000 }, (_, at) => damage[at % damage.length]);
    const send = ([, input]) => gate.call(proposeAction, { tool: 'write', ...input }, clerk.token);
    const answers = await Promise.all(
      calls.map((call) =>
        send(call).then(
          ({ reason }: any) => reason,
          ({ code }) => code,
        ),
      ),
    );
    expect(answers).toEqual(calls.map(([expected]) => expected));
    expect(await clerk.use('write', { cents: 501 })).toMatchObject(denied('policy'));
    expect(await clerk.use('write', { cents: 500 })).toMatchObject(admitted);
    expect(await gate.entries('admission')).toHaveLength(1);
  });

  it("runs the arguments that were judged, though the caller's object changes", async () => {
    const gate = await stepwise(await fresh(), CAPPED);
    const tool = counting();
    await gate.run(async (run) => {
      const args = { cents: 5, lines: [1] };
      const [written, held] = [run.tool('write', tool)(args), hold(run.tool('pay', tool), args)];
      args.cents = 900;
      args.lines.push(2);
      await gate.approve((await held).id);
      await Promise.all([written, (await held).ended]);
    });
    expect(tool.calls).toEqual(Array(2).fill({ cents: 5, lines: [1] }));
  });
});

it('Recorded first: on a full disk nothing runs that was not recorded, and the message says why', async () => {
  const location = await freshSqlite();
  await (await governed(location)).transport.close();
  const script = fileURLToPath(new URL('../gate/disk-filler.js', import.meta.url));
  const limited = ['-c', 'ulimit -f 2048; exec "$@"', 'sh', process.execPath, script, JSON.stringify(location)];
  const { ran, refusals } = JSON.parse((await promisify(execFile)('sh', limited)).stdout);
  expect(refusals).toEqual(
    Array(5).fill({ code: 'unavailable', message: expect.stringMatching(/custody.sqlite failed: .*disk/) }),
  );
  const gate = await stepwise(location, { contract: null });
  expect(ran).not.toEqual([]);
  expect((await gate.entries('admission')).map(({ parent }) => parent)).toEqual(ran);
});

withPostgres('Recorded first, when PostgreSQL is down', () => {
  it('runs nothing until it is back', async () => {
    const server = await startPostgres();
    onTestFinished(() => server.remove());
    const gate = await stepwise({ ...(await freshSqlite()), database: server.url });
    const clerk = await gate.open();
    server.crash();
    await expect(clerk.use('write')).rejects.toMatchObject({
      code: 'unavailable',
      message: expect.stringMatching(/PostgreSQL/),
    });
    expect(gate.ran).toEqual([]);
    server.start();
    expect(await clerk.use('write')).toMatchObject(admitted);
  });
});
