import { expect, it } from 'vitest';
import { commit } from '../../src/client/committer.js';
import { CustodyError } from '../../src/model/errors.js';
import { newId } from '../../src/model/ids.js';
import { limits } from '../../src/model/limits.js';
import { admitAction, endAction, listCommits } from '../../src/operations/actions.js';
import { settleAction } from '../../src/operations/approvals.js';
import { revoke } from '../../src/operations/orders.js';
import { issueToken } from '../../src/operations/tokens.js';
import { admitted, denied, HOUR, MINUTE, pending, stepwise, withHeld } from '../gate/fixtures.js';
import { CONTRACT } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';

const IDEMPOTENT = CONTRACT.replace('executor: committer', 'executor: committer, idempotent: true');
const unknown = { status: 'unknown' };

/** An approved wire that a committer has taken and said nothing of, until past its deadline. */
async function withSilentAttempt(location, contract = CONTRACT) {
  const { gate, clerk, id } = await withHeld(location, { contract }, 'wire');
  await gate.approve(id);
  const { token } = await gate.call(issueToken, { role: 'committer', person: 'dave' });
  const attempts: string[] = [];
  async function attempt() {
    const admission = newId();
    const answer = await gate.call(admitAction, { id: admission, action: id }, token);
    if (answer.status === 'admitted') attempts.push(admission);
    return answer;
  }
  await attempt();
  expect(await attempt()).toMatchObject(pending);
  gate.advance(6 * MINUTE);
  return {
    ...{ gate, clerk, id, attempts, attempt },
    report: (status, at) => gate.call(endAction, { action: id, status, admission: attempts[at] }, token),
    outcome: async () => (await gate.step(id)).outcome,
    ready: async () => (await gate.call(listCommits, { tools: ['wire'] })).actions,
  };
}

onBothStores('No blind retry', (fresh) => {
  it('shows a silent attempt as unknown, and repeats nothing', async () => {
    const { clerk, id, attempts, attempt, outcome, ready } = await withSilentAttempt(await fresh());
    expect([await outcome(), await ready()]).toEqual(['unknown', []]);
    expect([await attempt(), await clerk.claim(id)]).toMatchObject([unknown, unknown]);
    expect(await clerk.use('wire', { cents: 5 }, { rejoin: true })).toMatchObject({ ...unknown, id });
    expect(attempts).toHaveLength(1);
  });

  it("never admits a caller's own tool again, idempotent or not", async () => {
    const gate = await stepwise(await fresh(), {
      contract: CONTRACT.replace('risk: 0.1', 'risk: 0.1, idempotent: true'),
    });
    const clerk = await gate.open();
    const { id } = await clerk.propose('write');
    gate.advance(6 * MINUTE);
    expect([await clerk.use('write', {}, { id }), await clerk.claim(id)]).toMatchObject(
      Array(2).fill(denied('already-admitted')),
    );
    expect([(await gate.step(id)).outcome, gate.ran]).toEqual(['unknown', []]);
  });

  it('repeats an idempotent tool up to the limit, and charges it once', async () => {
    const contract = `${IDEMPOTENT}budgets: { wires: { tools: [wire], calls: 1, per: 1d } }`;
    const { gate, attempts, attempt, ready } = await withSilentAttempt(await fresh(), contract);
    while ((await ready()).length > 0) {
      expect(await attempt()).toMatchObject(admitted);
      gate.advance(6 * MINUTE);
    }
    expect(await attempt()).toMatchObject(unknown);
    expect(attempts).toHaveLength(limits.attempts);
    expect((await gate.entries('admission')).filter(({ body }) => body.charges)).toHaveLength(1);
  });

  it.each([
    ['its grant is revoked', ({ gate, clerk }) => gate.call(revoke, { grant: clerk.grant })],
    ['its approver is disabled', ({ gate }) => gate.call(revoke, { person: 'carol' })],
    ['the contract changes', ({ gate }) => gate.apply(`${IDEMPOTENT}onViolation: suspend-agent`)],
    ['the expiry that was signed has passed', ({ gate }) => gate.advance(24 * HOUR)],
  ])('leaves an idempotent tool unknown once %s', async (_, damage) => {
    const wire = await withSilentAttempt(await fresh(), IDEMPOTENT);
    await damage(wire);
    expect(await wire.attempt()).toMatchObject(unknown);
    expect(wire.attempts).toHaveLength(1);
  });

  it("does not let an earlier attempt's failure end a later one", async () => {
    const { attempt, report, outcome } = await withSilentAttempt(await fresh(), IDEMPOTENT);
    await attempt();
    for (const status of ['error', 'unknown'])
      await expect(report(status, 0)).rejects.toMatchObject({ code: 'conflict' });
    expect(await outcome()).toBe('pending');
    await report('ok', 1);
    expect(await outcome()).toBe('ok');
  });

  it('stays unknown when a retry fails, since the first attempt may have had its effect', async () => {
    const { attempt, report, outcome } = await withSilentAttempt(await fresh(), IDEMPOTENT);
    await attempt();
    await report('error', 1);
    expect(await outcome()).toBe('unknown');
    await report('ok', 0);
    expect(await outcome()).toBe('ok');
  });

  it("keeps a person's settlement against the executor's doubt, but not against its knowledge", async () => {
    const { gate, id, attempts, attempt, report, outcome } = await withSilentAttempt(await fresh(), IDEMPOTENT);
    await gate.call(settleAction, { action: id, status: 'error', as: 'carol' });
    await report('unknown', 0);
    await attempt();
    expect([await outcome(), attempts.length]).toEqual(['error', 1]);
    await report('ok', 0);
    await expect(report('error', 0)).rejects.toMatchObject({ code: 'conflict' });
    expect(await outcome()).toBe('ok');
  });

  it('is settled only by a person with the role, or an admin, and only while unknown', async () => {
    const gate = await stepwise(await fresh());
    const { id } = await (await gate.open()).propose('write');
    const settle = async (terms) =>
      gate.call(settleAction, { action: id, status: 'ok' }, (await gate.call(issueToken, terms)).token);
    await expect(settle({ role: 'admin', person: 'dave' })).rejects.toMatchObject({ code: 'conflict' });
    gate.advance(6 * MINUTE);
    await expect(settle({ role: 'approver', person: 'carol' })).rejects.toThrow(
      "Only an admin can settle this tool's actions.",
    );
    await expect(settle({ role: 'admin' })).rejects.toMatchObject({ code: 'forbidden' });
    await settle({ role: 'admin', person: 'dave' });
    expect(await gate.step(id)).toMatchObject({ outcome: 'ok' });
  });

  it('gives a handler that cannot tell the same key each time, until it can', async () => {
    const { gate, id } = await withHeld(await fresh(), { contract: IDEMPOTENT }, 'wire');
    await gate.approve(id);
    const [stop, keys] = [new AbortController(), []];
    function wire(_, action) {
      if (keys.push(action.id) < limits.attempts) throw new CustodyError('unknown-outcome', 'The line dropped.');
      stop.abort();
    }
    await commit(gate.transport, {
      handlers: { wire },
      signal: stop.signal,
      onEnded() {},
      onWarning: expect.unreachable,
    });
    expect([keys, (await gate.step(id)).outcome]).toEqual([Array(limits.attempts).fill(id), 'ok']);
  });
});
