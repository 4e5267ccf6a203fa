import { expect, it, vi } from 'vitest';
import { WaitingActions } from '../../src/gate/waiting-actions.js';
import { dispatchedUnder } from '../../src/investigate/exposure/dispatched.js';
import { DurableFollower } from '../../src/ledger/follower.js';
import { endAction, listCommits } from '../../src/operations/actions.js';
import { listApprovals } from '../../src/operations/approvals.js';
import { revoke } from '../../src/operations/orders.js';
import { CONTRACT } from '../support/governed.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { admitted, denied, HOUR, stepwise, withHeld } from './fixtures.js';

const ESCALATING = { contract: `${CONTRACT}approvals: { escalateTo: [cfo] }` };
const GUARDED = `${CONTRACT}changes: { approvers: [controller] }\n`;
const WIDER = GUARDED.replace('risk: 0.9', 'risk: 0');

const sweep = (gate) => gate.transport.host.waiting.sweep();

onBothStores('a held action', (fresh) => {
  it('escalates once, and only then may the higher role approve', async () => {
    const { gate, clerk } = await withHeld(await fresh(), ESCALATING);
    await gate.enrol('erin', 'cfo');
    const { id } = await clerk.propose('pay', { cents: 6 });
    await expect(gate.approve(id, 'erin')).rejects.toMatchObject({ code: 'forbidden' });
    gate.advance(HOUR);
    await Promise.all([sweep(gate), sweep(gate), clerk.claim(id)]);
    const escalations = (await gate.entries('escalation')).filter(({ parent }) => parent === id);
    expect(escalations).toMatchObject([{ body: { roles: ['cfo'] } }]);
    await gate.approve(id, 'erin');
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });

  it('does not escalate while it is approved, and does once the approval is void', async () => {
    const { gate, id } = await withHeld(await fresh(), ESCALATING);
    await gate.approve(id);
    gate.advance(HOUR);
    await sweep(gate);
    expect(await gate.entries('escalation')).toEqual([]);
    await gate.call(revoke, { person: 'carol' });
    await sweep(gate);
    expect(await gate.entries('escalation')).toMatchObject([{ parent: id }]);
  });

  it('expires as a denial, approved or not, swept or not', async () => {
    const { gate, clerk, id } = await withHeld(await fresh());
    const unanswered = await clerk.propose('pay');
    await gate.approve(id);
    gate.advance(24 * HOUR);
    await expect(gate.approve(unanswered.id)).rejects.toMatchObject({ code: 'conflict' });
    expect(await clerk.claim(id)).toMatchObject(denied('proposal-expired'));
    await sweep(gate);
    expect((await gate.entries('outcome')).map(({ body }) => body.reason)).toEqual(Array(2).fill('proposal-expired'));
    expect([gate.ran, (await gate.call(listApprovals, {})).actions]).toEqual([[], []]);
  });

  it('is found by a new process behind pages of other entries', async () => {
    const location = await fresh();
    const { gate, clerk, id } = await withHeld(location, {}, 'wire');
    await Promise.all([clerk.propose('wire'), ...Array.from({ length: 700 }, () => clerk.use('read'))]);
    await gate.approve(id);
    const restarted = await stepwise(location, { contract: null });
    expect(await restarted.call(listCommits, { tools: ['wire'] })).toEqual({ actions: [id] });
  });
});

onBothStores('a change of contract', (fresh) => {
  it('narrows existing grants in every writer, without suspending them, and widens none', async () => {
    const location = await fresh();
    const gate = await stepwise(location);
    const clerk = await gate.open();
    const [helper, reader] = [await clerk.delegate('helper'), await clerk.delegate('reader')];
    const other = await stepwise(location, { contract: null });
    await other.apply(CONTRACT.replace('read, write, pay, wire', 'read, pay').replace('[read]', '[read, pay]'));
    expect(await helper.use('write')).toMatchObject(denied('withdrawn-tool'));
    expect(await reader.use('pay')).toMatchObject(denied('outside-grant'));
    expect(gate.ran).toEqual([]);
    expect(await helper.use('read')).toMatchObject(admitted);
  });

  it('waits for a second signer who is not its author', async () => {
    const gate = await stepwise(await fresh(), { contract: GUARDED });
    const clerk = await gate.open();
    await expect(gate.apply(WIDER)).rejects.toMatchObject({ code: 'forbidden' });
    const { id, status } = await gate.apply(WIDER, { as: 'carol' });
    expect(status).toBe('proposed');
    for (const signer of ['carol', 'alice'])
      await expect(gate.approve(id, signer)).rejects.toMatchObject({ code: 'forbidden' });
    const held = await clerk.use('pay');
    await gate.approve(id, 'dave');
    expect(await clerk.claim(held.id)).toMatchObject(denied('contract-changed'));
    expect(gate.ran).toEqual([]);
    expect(await clerk.use('pay')).toMatchObject(admitted);
  });

  it.each([
    ['it is rejected', (gate, id) => gate.reject(id, 'dave')],
    ['its author is disabled', (gate) => gate.call(revoke, { person: 'alice' })],
    [
      'another change is signed',
      async (gate) => gate.approve((await gate.apply(`${GUARDED}# other`, { as: 'alice' })).id),
    ],
  ])('cannot be signed once %s', async (_, damage) => {
    const gate = await stepwise(await fresh(), { contract: GUARDED });
    const { id } = await gate.apply(WIDER, { as: 'alice' });
    await damage(gate, id);
    await expect(gate.approve(id)).rejects.toMatchObject({ code: 'conflict' });
    expect((await gate.call(listApprovals, {})).changes).toEqual([]);
  });
});

it('lists the same unfinished calls for an order, from the kept list, from its cursor and from neither', async () => {
  const location = await freshSqlite();
  const gate = await stepwise(location);
  const clerk = await gate.open();
  const helper = await clerk.delegate('helper');
  const doubt = async (agent) => {
    const { id } = await agent.propose('write');
    await gate.call(endAction, { action: id, status: 'unknown' }, agent.token);
    return id;
  };
  await doubt(helper);
  gate.advance(2 * HOUR);
  const [doubted, settled] = [await doubt(helper), await doubt(helper)];
  await gate.call(endAction, { action: settled, status: 'ok' }, helper.token);
  await helper.use('write');
  await clerk.propose('pay', { cents: 5 });
  const [own, running] = [await clerk.propose('write'), await helper.propose('write')];

  const listed = async (waiting, subject) => (await dispatchedUnder(gate.ledger, waiting, subject)).map(({ id }) => id);
  const check = async (waiting) => {
    expect(await listed(waiting, { type: 'tenant' })).toEqual([doubted, own.id, running.id]);
    expect(await listed(waiting, { type: 'agent', id: 'helper' })).toEqual([doubted, running.id]);
    expect(await listed(waiting, { type: 'agent', id: 'reader' })).toEqual([]);
  };
  await check(new WaitingActions(gate.ledger));

  await sweep(gate);
  const scan = vi.spyOn(gate.ledger, 'scan');
  await check(gate.transport.host.waiting);
  expect(new Set(scan.mock.calls.map(([term]) => term))).toEqual(new Set(['in-doubt']));

  await (await DurableFollower.resume(gate.ledger, 'docket')).save((await gate.ledger.get(own.id)).seq);
  await check(new WaitingActions(gate.ledger));
});
