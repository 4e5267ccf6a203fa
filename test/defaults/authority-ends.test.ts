import { expect, it } from 'vitest';
import { admitAction, proposeAction } from '../../src/operations/actions.js';
import { applyContract } from '../../src/operations/contract.js';
import { listGrants } from '../../src/operations/grants.js';
import { revoke } from '../../src/operations/orders.js';
import { delegate, endRun, grant, openRun } from '../../src/operations/runs.js';
import { issueToken, listTokens, rotateToken } from '../../src/operations/tokens.js';
import { CONTRACT, counting } from '../support/governed.js';
import { eitherWay, HOUR, once, passTime, released, verifies, word } from './support.js';

const trigger = { content: 'go' };

function using(gate) {
  const { call, custody } = gate;
  return {
    custody,
    standing: () => call(grant, { agent: 'clerk', person: 'alice' }),
    run: (work, token?): Promise<any> =>
      custody.run({ ...(token ? { token } : { person: 'alice', agent: 'clerk' }), trigger }, work),
    write: async (token, run?) => word(await call(proposeAction, { run, tool: 'write' }, token)),
    commit: async (action) => word(await gate.local.call(admitAction, { action })),
  };
}

eitherWay('once a run has ended', (open) => {
  it.each(['a person and an agent', 'a standing grant'])(
    'no token of one opened by %s admits anything',
    async (how) => {
      const gate = await open();
      const { run, write, standing } = using(gate);
      const { token } = how === 'a standing grant' ? await standing() : { token: undefined };
      const kept = await run(async (run) => [run, await run.delegate({ agent: 'helper' }, (child) => child)], token);

      for (const agent of kept) {
        expect(await write(agent.token)).toBe('run-ended');
        expect(word(await gate.call(delegate, { agent: 'helper' }, agent.token))).toBe('run-ended');
        await expect(agent.state.read('key')).rejects.toMatchObject({ reason: 'run-ended' });
      }
      if (token) expect(await write(token, kept[0].id)).toBe('run-ended');
      expect((await gate.call(listGrants, { bound: 'run' })).grants.at(-1).state).toBe('run-ended');
    },
  );

  it('a second end does not open it again', async () => {
    const gate = await open();
    const { run, write } = using(gate);
    const { id, token } = await run((run) => run);
    await gate.call(endRun, { run: id, status: 'ok', continues: [id] }, token);
    expect(await write(token)).toBe('run-ended');
  });

  it('work that was handed on goes on for runs.stayOpen, and no other does', async () => {
    const { custody, run, write } = using(await open({ contract: `${CONTRACT}runs: { stayOpen: 2h }` }));
    const { own, sibling, place } = await run(async (run) => ({
      own: run.token,
      sibling: await run.delegate({ agent: 'helper' }, ({ token }) => token),
      place: await run.delegate({ agent: 'helper' }, (child) => ({ headers: child.headers(), token: child.token })),
    }));
    const carryOn = () =>
      custody.join(place, (run) => run.delegate({ agent: 'helper' }, (child) => child.tool('write', counting())({})));

    passTime(1.9 * HOUR);
    expect([await carryOn(), await write(own), await write(sibling)]).toEqual(['done', 'run-ended', 'run-ended']);
    passTime(0.2 * HOUR);
    await expect(carryOn()).rejects.toMatchObject({
      reason: 'run-ended',
      message: expect.stringMatching(/runs\.stayOpen/),
    });
  });

  it("a person's answer gives a paused run its time again, and holding more calls does not", async () => {
    const gate = await open();
    const { write } = using(gate);
    const clerk = await gate.clerkOf();
    const held = await clerk.propose('pay');
    await gate.call(endRun, { run: clerk.id, status: 'ok', continues: [clerk.id] }, clerk.token);

    passTime(23 * HOUR);
    await gate.approve(held.id);
    expect(word(await clerk.claim(held.id))).toBe('admitted');
    passTime(23 * HOUR);
    expect([await write(clerk.token), word(await clerk.propose('pay'))]).toEqual(['admitted', 'pending']);
    passTime(2 * HOUR);
    expect(await write(clerk.token)).toBe('run-ended');
  });

  it('the calls that were waiting still run, and nothing else', async () => {
    const gate = await open();
    const { write, commit } = using(gate);
    const clerk = await gate.clerkOf();
    const [held, queued] = [await clerk.propose('pay'), await clerk.propose('wire')];
    await gate.call(endRun, { run: clerk.id, status: 'ok' }, clerk.token);
    for (const { id } of [held, queued]) await gate.approve(id);

    expect([word(await clerk.claim(held.id)), await commit(queued.id)]).toEqual(['admitted', 'admitted']);
    expect(await write(clerk.token)).toBe('run-ended');
  });

  it("a later run rejoins a held call, and an ended run's token cannot claim it", async () => {
    const gate = await open();
    const { run, standing } = using(gate);
    const { token } = await standing();
    const stale = await run((run) => run.token, token);
    const held = await run((run) => gate.call(proposeAction, { tool: 'pay', arguments: {} }, run.token), token);
    await gate.approve(held.id);

    expect(word(await gate.claim(held.id, stale))).toBe('run-ended');
    expect(await run((run) => run.tool('pay', (_, { id }) => id)({}, { rejoin: true }), token)).toBe(held.id);
  });
});

eitherWay('run.token', (open) => {
  it('is bound to its run, under a standing grant too', async () => {
    const gate = await open();
    const { custody, run, write, standing } = using(gate);
    const { token } = await standing();
    const other = await gate.call(openRun, { trigger }, token);

    const passedOn = await run(async (run) => {
      expect(run.token).not.toBe(token);
      expect(await write(run.token)).toBe('admitted');
      await expect(write(run.token, other.id)).rejects.toMatchObject({ code: 'forbidden' });
      await expect(gate.call(openRun, { trigger }, run.token)).rejects.toMatchObject({ code: 'forbidden' });
      return gate.call(grant, { agent: 'clerk' }, run.token);
    }, token);
    expect(await write(passedOn.token)).toBe('run-ended');

    const headers = { 'x-task-id': other.id, 'x-parent-trace': other.id };
    expect(await custody.join({ headers, token }, (run) => run.token)).toBe(other.token);
    expect((await gate.call(openRun, { id: other.id, trigger }, token)).token).toBe(other.token);
  });
});

eitherWay('revoking a token', (open) => {
  const cases = [
    ['revoke', revoke, 0],
    ['rotate', rotateToken, 0],
    ['revoke', revoke, 1],
    ['rotate', rotateToken, 2],
  ];
  it.each(cases)('with %s ends its copies, runs and queued payments (case %#)', async (_, order, rotations) => {
    const gate = await open();
    const { write, commit, standing } = using(gate);
    let leaked = await standing();
    for (let n = 0; n < rotations; n++) leaked = await gate.call(rotateToken, { token: leaked.id });
    const copy = await gate.call(grant, { agent: 'clerk' }, leaked.token);
    const copyOfCopy = await gate.call(grant, { agent: 'clerk' }, copy.token);
    const opened = await gate.call(openRun, { trigger }, leaked.token);
    const queued = [await once(gate, leaked, 'wire', {}), await once(gate, copy, 'wire', {})];
    for (const { id } of queued) await gate.approve(id);

    const next = await gate.call(order, { token: leaked.id });

    for (const each of [copy, copyOfCopy]) expect(word(await once(gate, each, 'write', {}))).toBe('revoked');
    expect(await write(opened.token)).toBe('revoked');
    for (const { id } of queued) expect(await commit(id)).toBe('revoked');
    if (next.token) expect(word(await once(gate, next, 'write', {}))).toBe('admitted');
    await verifies(gate);
  });

  it('leaves its successor to ask afresh for a call that it had held', async () => {
    const gate = await open();
    const leaked = await using(gate).standing();
    const held = await once(gate, leaked, 'pay', {});
    const { token } = await gate.call(openRun, { trigger }, (await gate.call(rotateToken, { token: leaked.id })).token);
    const again = await gate.call(proposeAction, { tool: 'pay', arguments: {}, rejoin: true }, token);
    expect([again.status, again.id === held.id]).toEqual(['pending', false]);
  });

  it('closes a change to the contract that it proposed', async () => {
    const contract = `${CONTRACT}changes: { approvers: [controller] }\n`;
    const gate = await open({ contract });
    const leaked = await gate.call(issueToken, { role: 'admin', person: 'alice' });
    const { id } = await gate.call(applyContract, { yaml: `${contract}mode: observe\n` }, leaked.token);
    await gate.call(revoke, { token: leaked.id });
    await expect(gate.approve(id)).rejects.toThrow('That change is closed');
  });

  it("of a delegate ends what it proposed, and leaves its successor's calls", async () => {
    const gate = await open();
    const { commit } = using(gate);
    const clerk = await gate.clerkOf();
    const before = await clerk.propose('wire');
    await gate.approve(before.id);
    const { token } = await gate.call(rotateToken, { token: clerk.grant.id });
    const after = await gate.call(proposeAction, { tool: 'wire' }, token);
    await gate.approve(after.id);
    expect([await commit(before.id), await commit(after.id)]).toEqual(['revoked', 'admitted']);
  });

  it.each([revoke, rotateToken])('of an admin ends the tokens and grants that it issued: $path', async (order) => {
    const gate = await open();
    const leaked = await gate.call(issueToken, { role: 'admin' });
    const copy = await gate.call(issueToken, { role: 'admin' }, leaked.token);
    const agent = await gate.call(grant, { agent: 'clerk', person: 'alice' }, copy.token);

    const next = await gate.call(order, { token: leaked.id }, leaked.token);

    await expect(gate.call(listTokens, {}, copy.token)).rejects.toMatchObject({ code: 'unauthenticated' });
    expect(word(await once(gate, agent, 'write', {}))).toBe('revoked');
    const { tokens } = await gate.call(listTokens, {}, next.token);
    expect(tokens.find(({ id }) => id === copy.id).state).toBe('revoked');
  });
});

eitherWay('a server token', (open) => {
  it('expires after 90 days unless it is given another life', async () => {
    const gate = await open();
    const { token } = await gate.call(issueToken, { role: 'viewer' });
    passTime(89 * 24 * HOUR);
    await gate.call(listTokens, {}, token);
    passTime(25 * HOUR);
    await expect(gate.call(listTokens, {}, token)).rejects.toMatchObject({ message: expect.stringMatching(/expired/) });
  });
});

eitherWay('in a ledger of the first release', (open) => {
  it('grants and tokens still work, its runs have ended, and a revoked token takes its copy along', async () => {
    const { gate, issued } = await released(open);
    const reads = async (who) => word(await once(gate, who, 'read', {}));
    expect([await reads(issued.alice), await reads(issued.copy)]).toEqual(['admitted', 'admitted']);
    expect([await reads(issued.third), await reads(issued.copyOfRevoked)]).toEqual(['admitted', 'revoked']);
    await gate.call(listTokens, {}, issued.viewer.token);
    const late = await gate.call(proposeAction, { run: issued.endedRun, tool: 'read' }, issued.alice.token);
    expect(word(late)).toBe('run-ended');

    await gate.call(revoke, { token: issued.alice.id });
    expect([await reads(issued.copy), await reads(issued.bob)]).toEqual(['revoked', 'admitted']);
    const { expires } = await gate.call(rotateToken, { token: issued.viewer.id });
    expect(Math.round((Date.parse(expires) - gate.local.ledger.now) / (24 * HOUR))).toBe(90);
    await verifies(gate);
  });
});
