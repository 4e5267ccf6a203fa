import { expect, it } from 'vitest';
import { signAs } from '../../src/authority/key-ring.js';
import { answerProposal, getApproval, listApprovals } from '../../src/operations/approvals.js';
import { revoke } from '../../src/operations/orders.js';
import { enrolPerson, getPerson, linkPeople } from '../../src/operations/people.js';
import { issueToken } from '../../src/operations/tokens.js';
import { admitted, denied, pending, stepwise, withHeld } from '../gate/fixtures.js';
import { CONTRACT } from '../support/governed.js';
import { keysOf, onBothStores } from '../support/stores.js';

const TWO = { contract: CONTRACT.replace('[controller] }', '[controller], signatures: 2 }') };

const forbidden = (words) => ({ code: 'forbidden', message: expect.stringContaining(words) });

onBothStores('Two keys', (fresh) => {
  it('runs once for fifty uses of one approval from two writers, and not again after a restart', async () => {
    const location = await fresh();
    const { gate, clerk, id } = await withHeld(location);
    const other = await stepwise(location, { contract: null });
    expect(await clerk.claim(id)).toMatchObject(pending);
    await gate.approve(id);
    const answers = await Promise.all(
      Array.from({ length: 50 }, (_, at) => [gate, other][at % 2].agent(clerk).claim(id)),
    );
    expect(answers.filter(({ reason }) => reason === 'already-admitted')).toHaveLength(49);
    const restarted = await stepwise(location, { contract: null });
    expect(await restarted.agent(clerk).claim(id)).toMatchObject(denied('already-admitted'));
    expect([...gate.ran, ...other.ran, ...restarted.ran]).toEqual([id]);
    expect(await gate.entries('admission')).toMatchObject([{ causes: [(await gate.entries('approval'))[0].id] }]);
  });

  it('lends an approval to no other arguments, and to no second identical call', async () => {
    const { gate, clerk, id } = await withHeld(await fresh());
    await gate.approve(id);
    await expect(clerk.use('pay', { cents: 6 }, { id })).rejects.toMatchObject({ code: 'conflict' });
    for (const other of [
      await clerk.use('pay', { cents: 6 }, { rejoin: true }),
      await clerk.use('pay', { cents: 5 }),
    ]) {
      expect(await clerk.claim(other.id)).toMatchObject(pending);
    }
    expect(gate.ran).toEqual([]);
  });

  it("takes no signature over another statement or answer, or by another's key, and none from a grant's token", async () => {
    const location = await fresh();
    const { gate, clerk, id } = await withHeld(location);
    const statementOf = async (proposal) => (await gate.call(getApproval, { proposal })).statement;
    const [own, other] = [await statementOf(id), await statementOf((await clerk.propose('pay', { cents: 5 })).id)];
    const { keys } = await gate.call(getPerson, { name: 'carol' });
    const send = (answer, statement, as = 'carol', token?) =>
      gate.call(
        answerProposal,
        { proposal: id, answer: 'approval', as, ...signAs(keysOf(location), keys, answer, statement) },
        token,
      );
    await expect(send('approval', other)).rejects.toMatchObject(forbidden('not over this proposal'));
    await expect(send('rejection', own)).rejects.toMatchObject(forbidden('not over this proposal'));
    await expect(send('approval', own, 'dave')).rejects.toMatchObject(forbidden('not enrolled'));
    await expect(send('approval', own, 'carol', clerk.token)).rejects.toMatchObject(forbidden('not agent'));
    for (const terms of [{ role: 'admin' }, { role: 'approver', person: 'dave' }] as const) {
      const { token } = await gate.call(issueToken, terms);
      for (const as of ['carol', 'nobody'])
        await expect(send('approval', own, as, token)).rejects.toMatchObject(forbidden('not issued to'));
    }
    expect(await clerk.claim(id)).toMatchObject(pending);
    expect(await send('approval', own)).toMatchObject({ status: 'approved' });
  });

  it('denies an approved action once the contract has changed, even back again', async () => {
    const { gate, clerk, id } = await withHeld(await fresh());
    await gate.approve(id);
    await gate.apply(`${CONTRACT}onViolation: suspend-agent`);
    await gate.apply(CONTRACT);
    expect(await gate.step(id)).toMatchObject({ outcome: 'denied' });
    expect(await clerk.claim(id)).toMatchObject(denied('contract-changed'));
    expect(gate.ran).toEqual([]);
  });

  it('keeps a rejection over an earlier approval, a later one and a restart', async () => {
    const location = await fresh();
    const { gate, clerk, id } = await withHeld(location);
    await gate.approve(id);
    await gate.reject(id, 'dave', 'wrong payee');
    const restarted = await stepwise(location, { contract: null });
    await expect(restarted.approve(id)).rejects.toMatchObject({ code: 'conflict' });
    expect(await restarted.agent(clerk).claim(id)).toMatchObject(
      denied('rejected', { message: 'A person rejected it: wrong payee' }),
    );
    expect(restarted.ran).toEqual([]);
  });

  it('counts one signer once', async () => {
    const { gate, clerk, id } = await withHeld(await fresh(), TWO);
    await gate.approve(id);
    expect(await gate.approve(id)).toMatchObject({ status: 'pending', missing: 1 });
    const { keys } = await gate.call(getPerson, { name: 'carol' });
    await expect(gate.call(enrolPerson, { name: 'dave', keys })).rejects.toMatchObject({ code: 'conflict' });
    expect(await clerk.claim(id)).toMatchObject(pending);
    await gate.approve(id, 'dave');
    expect(await clerk.claim(id)).toMatchObject(admitted);
  });

  it('counts two names as one signer once they are linked', async () => {
    const { gate, clerk, id } = await withHeld(await fresh(), TWO);
    await Promise.all([gate.approve(id), gate.approve(id, 'dave')]);
    await gate.call(linkPeople, { names: ['carol', 'dave'] });
    expect(await clerk.claim(id)).toMatchObject(pending);
    expect(await clerk.use('pay')).toMatchObject(denied('no-approver'));
    expect(gate.ran).toEqual([]);
  });

  it('bars the requester unless the contract allows it, and anyone without the role', async () => {
    const { gate, clerk, id } = await withHeld(await fresh());
    await Promise.all([gate.enrol('alice', 'controller'), gate.enrol('erin', 'intern')]);
    await expect(gate.approve(id, 'alice')).rejects.toMatchObject(forbidden('their own request'));
    await expect(gate.approve(id, 'erin')).rejects.toMatchObject(forbidden('role controller'));
    expect(await clerk.claim(id)).toMatchObject(pending);
    await gate.apply(`${CONTRACT}approvals: { allowOwn: true }`);
    const own = await clerk.propose('pay');
    await gate.approve(own.id, 'alice');
    await clerk.claim(own.id);
    expect(gate.ran).toEqual([own.id]);
  });

  it('denies at once where no role may approve, and names the setting', async () => {
    const contract = `${CONTRACT.replace('[controller]', '[]')}approvals: { escalateTo: [controller] }`;
    const gate = await stepwise(await fresh(), { contract });
    const message = expect.stringContaining('tools.pay.approvers');
    expect(await (await gate.open()).use('pay')).toMatchObject(denied('no-approver', { message }));
    expect(gate.ran).toEqual([]);
  });

  it.each([
    ['loses the role', (gate) => gate.call(enrolPerson, { name: 'carol', roles: [] })],
    [
      'has the key removed',
      async (gate) =>
        gate.call(enrolPerson, { name: 'carol', removeKeys: (await gate.call(getPerson, { name: 'carol' })).keys }),
    ],
    ['proves to be the requester', (gate) => gate.call(linkPeople, { names: ['carol', 'alice'] })],
    ['is disabled', (gate) => gate.call(revoke, { person: 'carol' })],
    [
      'is disabled and enabled again',
      (gate) => gate.call(revoke, { person: 'carol' }).then(() => gate.call(enrolPerson, { name: 'carol' })),
    ],
  ])('voids an unused approval whose signer %s', async (_, damage) => {
    const { gate, clerk, id } = await withHeld(await fresh());
    await gate.approve(id);
    expect((await gate.call(listApprovals, {})).actions).toEqual([]);
    await damage(gate);
    expect(await clerk.claim(id)).toMatchObject(pending);
    expect((await gate.call(listApprovals, {})).actions).toMatchObject([{ step: { id }, missing: 1 }]);
    await gate.approve(id, 'dave');
    await clerk.claim(id);
    expect(gate.ran).toEqual([id]);
  });
});
