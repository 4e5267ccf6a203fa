import { expect, it } from 'vitest';
import { eraseEntries } from '../../src/ledger/erase.js';
import { newId } from '../../src/model/ids.js';
import { admitAction, endAction } from '../../src/operations/actions.js';
import { revoke } from '../../src/operations/orders.js';
import { listPeople } from '../../src/operations/people.js';
import { issueToken, rotateToken } from '../../src/operations/tokens.js';
import { CONTRACT } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';
import { admitted, denied, HOUR, pending, stepwise, withHeld } from './fixtures.js';

const conflict = { code: 'conflict' };
const unauthenticated = { code: 'unauthenticated' };

onBothStores('idempotency keys', (fresh) => {
  it('repeats a lost admission without a second entry, until the tool has run', async () => {
    const { gate, clerk, id: held } = await withHeld(await fresh());
    const [id, claim] = [newId(), newId()];
    await gate.approve(held);
    await Promise.all([
      clerk.propose('write', {}, { id }),
      gate.call(admitAction, { id: claim, action: held }, clerk.token),
    ]);
    const again = async () => [await clerk.use('write', {}, { id }), await clerk.claim(held, claim)];
    expect(await again()).toMatchObject([admitted, admitted]);
    expect(await again()).toMatchObject(Array(2).fill(denied('already-admitted')));
    expect([gate.ran, (await gate.entries('admission')).length]).toEqual([[id, held], 2]);
  });

  it('does not repeat an admission after a revocation', async () => {
    const gate = await stepwise(await fresh());
    const clerk = await gate.open();
    const { id } = await clerk.propose('write');
    await gate.call(revoke, { grant: clerk.grant });
    expect(await clerk.use('write', {}, { id })).toMatchObject(denied('revoked'));
  });

  it("does not repeat the committer's admission once the arguments are erased", async () => {
    const { gate, id: action } = await withHeld(await fresh(), {}, 'wire');
    await gate.approve(action);
    const { token } = await gate.call(issueToken, { role: 'committer' });
    const id = newId();
    const claim = () => gate.call(admitAction, { id, action }, token);
    const withArguments = { ...admitted, call: { arguments: { cents: 5 } } };
    expect([await claim(), await claim()]).toMatchObject([withArguments, withArguments]);
    await eraseEntries(gate.ledger, [(await gate.ledger.get(action)).seq]);
    expect(await claim()).toEqual(
      denied('invalid-arguments', { id: action, message: expect.stringMatching(/^Its arguments have been erased/) }),
    );
  });

  it('does not repeat a call that had no grant once there is a contract', async () => {
    const gate = await stepwise(await fresh(), { contract: null });
    const clerk = await gate.open();
    const { id } = await clerk.propose('pay');
    await gate.apply(CONTRACT);
    expect(await clerk.use('pay', {}, { id })).toMatchObject(denied('no-context'));
  });

  it('refuses an id that is reused for another call, by another grant, or for a claim', async () => {
    const { gate, clerk, id: held } = await withHeld(await fresh());
    const { id } = await clerk.propose('read', { path: 'a' });
    await gate.approve(held);
    await expect(clerk.use('read', { path: 'b' }, { id })).rejects.toMatchObject(conflict);
    await expect(clerk.use('write', { path: 'a' }, { id })).rejects.toMatchObject(conflict);
    await expect((await clerk.delegate('reader')).use('read', { path: 'a' }, { id })).rejects.toMatchObject(conflict);
    await expect(clerk.claim(held, id)).rejects.toMatchObject(conflict);
    expect(gate.ran).toEqual([]);
  });

  it('repeats a lost grant, but never for a request that is narrower or for another agent', async () => {
    const gate = await stepwise(await fresh());
    const clerk = await gate.open();
    const terms = { id: newId(), tools: ['read', 'write'], expiresInMs: HOUR };
    const { token } = await clerk.delegate('helper', terms);
    expect(await clerk.delegate('helper', terms)).toMatchObject({ token });
    await expect(clerk.delegate('reader', terms)).rejects.toMatchObject(conflict);
    for (const narrower of [{ tools: ['read'] }, { expiresInMs: 1 }, { dataClasses: [] }, { budgets: { any: 1 } }]) {
      await expect(clerk.delegate('helper', { ...terms, ...narrower })).rejects.toMatchObject(conflict);
    }
  });

  it('rejoins a call that was approved while nobody waited, once', async () => {
    const { gate, clerk, id } = await withHeld(await fresh());
    await gate.approve(id);
    const rejoin = (agent) => agent.use('pay', { cents: 5 }, { rejoin: true });
    expect((await rejoin(await clerk.delegate('helper'))).id).not.toBe(id);
    expect(await rejoin(clerk)).toMatchObject({ id });
    await clerk.claim(id);
    expect(await clerk.claim((await rejoin(clerk)).id)).toMatchObject(pending);
    expect(gate.ran).toEqual([id]);
  });
});

onBothStores('tokens', (fresh) => {
  it('lets only its executor claim or end an action', async () => {
    const { gate, clerk, id } = await withHeld(await fresh());
    await gate.approve(id);
    const running = await clerk.propose('write');
    const issued = await Promise.all(['admin', 'committer'].map((role: any) => gate.call(issueToken, { role })));
    for (const { token } of [...issued, await clerk.delegate('helper'), { token: undefined }]) {
      await expect(gate.call(admitAction, { action: id }, token)).rejects.toMatchObject({ code: 'forbidden' });
      await expect(gate.call(endAction, { action: running.id, status: 'ok' }, token)).rejects.toMatchObject({
        code: 'forbidden',
      });
    }
    await expect(gate.call(endAction, { action: id, status: 'ok' }, clerk.token)).rejects.toMatchObject(conflict);
    const wire = await clerk.propose('wire');
    await gate.approve(wire.id);
    expect(await clerk.claim(wire.id)).toMatchObject(pending);
    expect(gate.ran).toEqual([]);
  });

  it('shows a committer nothing of an action that had no grant', async () => {
    const gate = await stepwise(await fresh(), { contract: null });
    const { id } = await (await gate.open()).use('read');
    const { token } = await gate.call(issueToken, { role: 'committer' });
    await expect(gate.call(admitAction, { action: id }, token)).rejects.toMatchObject({ code: 'forbidden' });
  });

  it("rotates a grant's token, keeping the grant and its revocation, and ending what it proposed", async () => {
    const { gate, clerk, id } = await withHeld(await fresh());
    await gate.approve(id);
    const rotated = gate.agent({ ...clerk, token: (await gate.call(rotateToken, { token: clerk.grant })).token });
    await expect(clerk.claim(id)).rejects.toMatchObject(unauthenticated);
    await expect(gate.call(rotateToken, { token: clerk.grant })).rejects.toMatchObject(conflict);
    expect(await rotated.claim(id)).toMatchObject(denied('revoked'));
    const read = await rotated.use('read');
    await gate.call(revoke, { grant: clerk.grant });
    expect(await rotated.use('read')).toMatchObject(denied('revoked'));
    expect(gate.ran).toEqual([read.id]);
  });

  it("voids a token that is revoked, expired, or a disabled person's, for good", async () => {
    const gate = await stepwise(await fresh());
    const terms = [{}, { expiresInMs: HOUR }, { person: 'carol' }];
    const tokens = await Promise.all(terms.map((more) => gate.call(issueToken, { role: 'viewer', ...more })));
    tokens[1] = await gate.call(rotateToken, { token: tokens[1].id });
    for (const { token } of tokens) await gate.call(listPeople, {}, token);
    await gate.call(revoke, { token: tokens[0].id });
    gate.advance(HOUR);
    await gate.call(revoke, { person: 'carol' });
    await gate.enrol('carol');
    for (const { token } of tokens)
      await expect(gate.call(listPeople, {}, token)).rejects.toMatchObject(unauthenticated);
  });
});
