import { expect, it } from 'vitest';
import { connect } from '../../src/index.js';
import { revoke } from '../../src/operations/orders.js';
import { governed } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

onBothStores('shared state', (fresh) => {
  it('takes one of many writes that are based on one version, and a decision records what it read', async () => {
    const { run, ledger } = await governed(await fresh());
    await run(async (clerk) => {
      expect(await clerk.state.read('+353 87 555 0100')).toMatchObject({ version: 0, value: undefined });
      const writes = await Promise.allSettled(
        [1, 2, 3].map((n) => clerk.state.write('+353 87 555 0100', { n }, { basedOn: 0 })),
      );
      expect(writes.map((write: any) => write.value?.version ?? write.reason.code).sort()).toEqual([
        1,
        'conflict',
        'conflict',
      ]);
      const read = await clerk.state.read('+353 87 555 0100');
      expect(read.value).toEqual({ n: writes.findIndex(({ status }) => status === 'fulfilled') + 1 });
      const decided = await ledger.get((await clerk.decide({ chosen: 1 })).id);
      expect(decided).toMatchObject({ causes: [read.id], body: { state: [{ version: 1 }] } });
    });
    expect(JSON.stringify(await ledger.between(0, 100))).not.toContain('555 0100');
  });
});

it('refuses what could not be read back as it was written, and a version that never was', async () => {
  const { run } = await governed(await freshSqlite());
  await run(async ({ state }) => {
    for (const [value, basedOn] of [
      [new Map(), 0],
      [{ password: 'hunter2-Xk29!pq' }, 0],
      [1, 4],
      [1, undefined],
    ]) {
      await expect(state.write('k', value, { basedOn })).rejects.toMatchObject({ code: 'invalid-input' });
    }
    expect((await state.read('k')).version).toBe(0);
  });
});

it('keeps a claim from others until it is released or expires', async () => {
  const { run, advance } = await governed(await freshSqlite());
  const tryToClaim = () => run((other) => other.state.claim('k', () => 'mine')).catch(({ code }) => code);
  await run((clerk) =>
    clerk.state.claim('k', async () => {
      await clerk.state.claim('k', () => {});
      expect(await tryToClaim()).toBe('conflict');
    }),
  );
  expect(await tryToClaim()).toBe('mine');
  await run((clerk) =>
    clerk.state.claim('k', async () => {
      advance(301_000);
      expect(await tryToClaim()).toBe('mine');
    }),
  );
});

it("leaves values in the user's store, and raises nothing over its existing records or a write that it failed", async () => {
  const { run, custody, ledger } = await governed(await freshSqlite());
  const rows = new Map<string, unknown>([['k', { a: 1, b: 'private' }]]);
  await run(async (clerk) => {
    const full = clerk.state.wrap('db', {
      get: (key) => rows.get(key),
      set: () => Promise.reject(new Error('disk full')),
    });
    await clerk.decide({ chosen: 1 });
    const { version } = await full.read('k');
    await expect(full.write('k', 2, { basedOn: version })).rejects.toThrow('disk full');
    const after = await full.read('k');
    rows.set('k', { b: 'private', a: 1.0 });
    expect(await full.read('k')).toMatchObject({ version: after.version, value: { a: 1 } });
  });
  expect(await custody.findings()).toEqual([]);
  expect(JSON.stringify([...(await ledger.payloads(await ledger.between(0, 100))).values()])).not.toContain('private');
});

it('serves nothing after a revocation', async () => {
  const { run, call } = await governed(await freshSqlite());
  await run(async ({ state, memory, objectives, grant }) => {
    await call(revoke, { grant });
    const source = { document: 'd', version: '1' };
    const tries = [
      state.read('k'),
      state.write('k', 1, { basedOn: 0 }),
      state.claim('k', () => {}),
      memory.get('k'),
      memory.set('k', 1),
      memory.recall('s'),
      memory.remember({ subject: 's', content: 1, source }),
      objectives.refresh(),
      objectives.correct({ a: 'b' }),
    ];
    expect(await Promise.all(tries.map((each) => each.catch(({ reason }) => reason)))).toEqual(
      tries.map(() => 'revoked'),
    );
  });
});

it('works the same over HTTP, where an agent cannot oversee', async () => {
  const location = await freshSqlite();
  const { token } = await (await governed(location)).grant();
  const server = await serveHere(location);
  const custody = await connect({ url: server.url, token });
  await custody.run({ trigger: { content: 'go' }, constraints: { a: 'A', b: 'B' } }, async (run) => {
    await run.decide({ chosen: 1 });
    for (const state of [run.state, run.state.wrap('db', new Map())]) {
      await state.claim('k', () => state.write('k', [1], { basedOn: 0 }));
      expect(await state.read('k')).toMatchObject({ version: 1, value: [1] });
    }
    await run.memory.remember({ subject: 's', content: 1, source: { document: 'd', version: '1' } });
    expect(await run.memory.recall('s')).toMatchObject([{ content: 1, agent: 'clerk' }]);
    await run.handoff({ agent: 'helper', carries: ['b'] }, (next) =>
      custody.join({ headers: next.headers(), token: next.token }, ({ objectives }) =>
        expect(objectives.held?.constraints).toEqual([{ id: 'b', text: 'B' }]),
      ),
    );
  });
  await expect(custody.findings()).rejects.toMatchObject({ code: 'forbidden' });
  const viewer = await connect({ url: server.url, token: await server.token('viewer') });
  expect(await viewer.findings({ open: true })).toMatchObject([
    { kind: 'constraint-dropped', detail: { missing: ['a'] } },
  ]);
});
