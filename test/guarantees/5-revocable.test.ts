import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { admitAction } from '../../src/operations/actions.js';
import { resume, revoke, suspend } from '../../src/operations/orders.js';
import { rotateToken } from '../../src/operations/tokens.js';
import { admitted, denied, otherProcess, stepwise, withHeld } from '../gate/fixtures.js';
import { CONTRACT } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';

const orders = { revoke, suspend };

/** Each order, the reason that it must give, and how the next round is rid of it. */
const ORDERS = [
  ['revoke', 'revoked', ({ standing }) => ({ grant: standing.id })],
  ['revoke', 'revoked', ({ clerk }) => ({ run: clerk.run })],
  ['revoke', 'revoked', () => ({ agent: 'clerk' }), (gate, order) => gate.call(resume, order)],
  ['revoke', 'person-disabled', () => ({ person: 'alice' }), (gate) => gate.enrol('alice')],
  ['suspend', 'suspended', ({ standing }) => ({ grant: standing.id })],
  ['suspend', 'suspended', ({ clerk }) => ({ run: clerk.run })],
  ['suspend', 'suspended', () => ({ agent: 'clerk' }), (gate, order) => gate.call(resume, order)],
  ['suspend', 'stopped', () => ({ all: true }), (gate, order) => gate.call(resume, order)],
] as const;

const approval = (gate, id) => gate.approve(id).catch(({ code, message }) => ({ status: code, message }));

/** A crew's work. Each step has a name, by which later ones find its answer. */
const STEPS = {
  own: ({ clerk }) => clerk.use('read'),
  child: ({ clerk }) => clerk.delegate('helper'),
  grandchild: ({ child }) => child.delegate('helper'),
  call: ({ grandchild }) => grandchild.use('write'),
  held: ({ grandchild }) => grandchild.use('pay'),
  approved: ({ gate, held }) => approval(gate, held.id),
  claimed: ({ grandchild, held }) => grandchild.claim(held.id),
};

async function orderBeforeEachStep(gate, give, [operation, reason, subjectOf, lift]: any) {
  const steps = Object.entries(STEPS);
  for (const [at, [name, step]] of steps.entries()) {
    const standing = await gate.grant();
    const crew: any = { gate, standing, clerk: await gate.open(standing) };
    for (const [done, earlier] of steps.slice(0, at)) {
      crew[done] = await earlier(crew);
      expect(crew[done].status).toMatch(/^(admitted|opened|pending|approved)$/);
    }
    const ran = gate.ran.length;
    await give(operation, subjectOf(crew));
    const where = `${operation} ${Object.keys(subjectOf(crew))} before "${name}"`;
    const ofHeld = operation === 'suspend' ? { approved: 'approved', claimed: 'pending' } : { approved: 'conflict' };
    expect(await step(crew), where).toMatchObject(ofHeld[name] ? { status: ofHeld[name] } : denied(reason));
    expect(gate.ran, where).toHaveLength(ran);
    await lift?.(gate, subjectOf(crew));
  }
}

onBothStores('Revocable', (fresh) => {
  it('admits nothing after an order of any kind, before any step', async () => {
    const gate = await stepwise(await fresh());
    for (const order of ORDERS) await orderBeforeEachStep(gate, (name, input) => gate.call(orders[name], input), order);
  });

  it('nor after one from another process', async () => {
    const location = await fresh();
    const gate = await stepwise(location);
    const give = await otherProcess(location);
    for (const order of ORDERS) await orderBeforeEachStep(gate, give, order);
  });

  it('agrees with ledger order when calls race an order from another process', async () => {
    const seed = Number(process.env.CUSTODY_TEST_SEED ?? randomInt(2 ** 31));
    const race = fc.record({ callers: fc.integer({ min: 1, max: 8 }), afterMs: fc.nat(30), level: fc.nat(2) });
    const location = await fresh();
    const gate = await stepwise(location);
    const give = await otherProcess(location);
    for (const { callers, afterMs, level } of fc.sample(race, { seed, numRuns: 8, unbiased: true })) {
      const chain = [await gate.open()];
      while (chain.length < 3) chain.push(await chain.at(-1).delegate('helper'));
      const work = async () => {
        while ((await chain[2].use('write')).status === 'admitted');
      };
      const order = sleep(afterMs).then(() => give('revoke', { grant: chain[level].grant }));
      const [{ id }] = await Promise.all([order, ...Array.from({ length: callers }, work)]);
      const { seq } = await gate.ledger.get(id);
      const actions = (await gate.entries('action')).filter(({ run }) => run === chain[0].run);
      expect(
        actions.map(({ id, body }) => [body.reason, gate.ran.includes(id)]),
        `CUSTODY_TEST_SEED=${seed}`,
      ).toEqual(actions.map((action) => (action.seq < seq ? ['low-risk', true] : ['revoked', false])));
    }
  });

  it('denies the committer an approved action whose grant was revoked', async () => {
    const { gate, clerk, id } = await withHeld(await fresh(), {}, 'wire');
    await gate.approve(id);
    await gate.call(revoke, { grant: clerk.grant });
    expect(await gate.call(admitAction, { action: id })).toMatchObject(denied('revoked'));
    expect(await gate.entries('admission')).toEqual([]);
  });

  it('spares the parent and siblings of a revoked grant, and lists only what it had dispatched', async () => {
    const gate = await stepwise(await fresh());
    const clerk = await gate.open();
    const [helper, sibling] = [await clerk.delegate('helper'), await clerk.delegate('helper')];
    const running = await (await helper.delegate('reader')).propose('read');
    await Promise.all([helper.use('read'), helper.propose('pay'), sibling.propose('read')]);
    const listed = async (order) => (await gate.call(revoke, order)).dispatched.map(({ id }) => id);
    expect(await listed({ grant: helper.grant })).toEqual([running.id]);
    expect(await listed({ agent: 'reader' })).toEqual([running.id]);
    expect(await listed({ token: (await gate.call(rotateToken, { token: helper.grant })).id })).toEqual([running.id]);
    expect([await clerk.use('read'), await sibling.use('read')]).toMatchObject([admitted, admitted]);
  });

  it('lists what one run had dispatched, and what a standing grant had in all its runs', async () => {
    const gate = await stepwise(await fresh());
    const standing = await gate.grant('clerk');
    const [first, second] = [await gate.open(standing), await gate.open(standing)];
    const running = [await first.propose('read'), await second.propose('read')].map(({ id }) => id);
    const listed = async (order) => (await gate.call(revoke, order)).dispatched.map(({ id }) => id);
    expect(await listed({ run: first.run })).toEqual([running[0]]);
    expect(await listed({ grant: standing.id })).toEqual(running);
  });

  it('resumes what was suspended, and never what was revoked', async () => {
    const gate = await stepwise(await fresh());
    const clerk = await gate.open();
    const order = { grant: clerk.grant };
    await gate.call(suspend, order);
    await gate.call(resume, order);
    expect(await clerk.use('read')).toMatchObject(admitted);
    for (const give of [suspend, revoke]) await gate.call(give, order);
    for (const give of [suspend, resume])
      await expect(gate.call(give, order)).rejects.toMatchObject({ code: 'conflict' });
    expect(await clerk.use('read')).toMatchObject(denied('revoked'));
  });

  it('leaves old grants void when a revoked agent or a disabled person is let back', async () => {
    const gate = await stepwise(await fresh());
    const first = await gate.open();
    await gate.call(revoke, { agent: 'clerk' });
    expect(await gate.open()).toMatchObject(denied('revoked'));
    await gate.call(resume, { agent: 'clerk' });
    const second = await gate.open();
    await gate.call(revoke, { person: 'alice' });
    expect(await gate.open()).toMatchObject(denied('person-disabled'));
    await gate.enrol('alice');
    expect([await first.use('read'), await second.use('read')]).toMatchObject([
      denied('revoked'),
      denied('person-disabled'),
    ]);
    expect(gate.ran).toEqual([]);
    expect(await (await gate.open()).use('read')).toMatchObject(admitted);
  });

  it('keeps an agent revoked when a contract comes to declare it', async () => {
    const gate = await stepwise(await fresh(), { contract: null });
    const clerk = await gate.open();
    await gate.call(revoke, { agent: 'clerk' });
    expect(await clerk.use('read')).toMatchObject(
      denied('revoked', { message: expect.stringMatching(/agent clerk was/) }),
    );
    await gate.apply(CONTRACT);
    expect(await gate.open()).toMatchObject(denied('revoked'));
    await gate.call(resume, { agent: 'clerk' });
    expect(await (await gate.open()).use('read')).toMatchObject(admitted);
  });

  it('revokes an agent that the contract has dropped, whether it then observes or declares it again', async () => {
    const gate = await stepwise(await fresh());
    const old = await gate.open();
    await gate.apply(`${CONTRACT.replace(/ {2}clerk.*\n/, '')}mode: observe`);
    await gate.call(revoke, { agent: 'clerk' });
    expect(await gate.open()).toMatchObject(denied('revoked'));
    await gate.apply(CONTRACT);
    expect(await old.use('read')).toMatchObject(denied('revoked'));
    await expect(gate.call(revoke, { agent: 'clrek' })).rejects.toMatchObject({ code: 'not-found' });
    expect(gate.ran).toEqual([]);
  });
});
