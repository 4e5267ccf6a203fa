import { expect, it, onTestFinished } from 'vitest';
import { commit } from '../../src/client/committer.js';
import { why } from '../../src/investigate/why.js';
import { revoke } from '../../src/operations/orders.js';
import { counting, governed, hold } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';

onBothStores('the gate, from end to end', (fresh) => {
  it("runs a delegate's held call once it is approved, and explains it", async () => {
    const gate = await governed(await fresh());
    const pay = counting();
    const id = await gate.run((run) =>
      run.delegate({ agent: 'helper', task: 'pay it' }, async (child) => {
        const { id, ended } = await hold(child.tool('pay', pay), { cents: 12.5, memo: null });
        expect(pay.calls).toEqual([]);
        expect(await gate.approve(id)).toMatchObject({ status: 'approved' });
        expect(await ended).toEqual({ result: 'done' });
        return id;
      }),
    );
    expect(pay.calls).toEqual([{ cents: 12.5, memo: null }]);
    expect((await why(gate.ledger, id)).chain).toMatchObject([
      { kind: 'trigger', person: 'alice', agent: 'clerk', content: 'go' },
      { kind: 'delegation', from: 'clerk', agent: 'helper', task: 'pay it' },
      { kind: 'action', basis: 'enforced', verdict: 'held', outcome: 'ok', approvals: [{ person: 'carol' }] },
    ]);
  });

  it("leaves a committer's tool to the committer", async () => {
    const gate = await governed(await fresh());
    const [own, handler] = [counting(), counting('wired')];
    const stop = new AbortController();
    const committer = commit(gate.transport, {
      handlers: { wire: handler },
      signal: stop.signal,
      onEnded() {},
      onWarning: expect.unreachable,
    });
    onTestFinished(async () => {
      stop.abort();
      await committer;
    });
    await gate.run(
      async (run) => {
        const { id, ended } = await hold(run.tool('wire', own), { cents: 5 });
        await gate.approve(id);
        expect(await ended).toEqual({ result: 'wired' });
      },
      (await gate.grant()).token,
    );
    expect([own.calls, handler.calls]).toEqual([[], [{ cents: 5 }]]);
  });

  it('lists what a revocation came too late for, and denies the next call', async () => {
    const gate = await governed(await fresh());
    const read = counting();
    await gate.run(async (run) => {
      const { dispatched } = await run.tool('write', () => gate.call(revoke, { grant: run.grant }))({});
      expect(dispatched).toMatchObject([{ tool: 'write', outcome: 'pending' }]);
      await expect(run.tool('read', read)({})).rejects.toMatchObject({ reason: 'revoked' });
    });
    expect([read.calls, gate.warnings]).toEqual([[], []]);
  });
});
