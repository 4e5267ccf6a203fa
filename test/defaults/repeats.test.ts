import { expect, it } from 'vitest';
import { endAction } from '../../src/operations/actions.js';
import { settleAction } from '../../src/operations/approvals.js';
import { eitherWay, HOUR, once, passTime, verifies } from './support.js';

const contract = `
agents:
  clerk: { tools: [pay, wire, upsert, note] }
tools:
  pay: { effect: write, blastRadius: external, risk: 0 }
  wire: { effect: write, blastRadius: irreversible, risk: 0, executor: committer }
  upsert: { effect: write, blastRadius: external, risk: 0, idempotent: true }
  note: { effect: write, risk: 0 }
approvals: { approvers: [controller] }
`;
const ARGS = { to: 'Acme', cents: 5 };

/** The reason for the verdict on a call in a new run. */
async function ask(gate, tool, args: object = { cents: 5, to: 'Acme' }) {
  const { id } = await once(gate, 'alice', tool, args);
  return (await gate.local.ledger.get(id)).body.reason;
}

eitherWay('an identical write with no business key', (open) => {
  async function after(tool, ending) {
    const gate = await open({ contract });
    const clerk = await gate.clerkOf();
    const { id } = await clerk.propose(tool, ARGS);
    if (ending) await gate.call(endAction, { action: id, ...ending }, clerk.token);
    return { gate, id };
  }

  it.each([
    ['pay', undefined, 'duplicate'],
    ['pay', { status: 'ok' }, 'low-risk'],
    ['pay', { status: 'error', noEffect: true }, 'low-risk'],
    ['upsert', { status: 'unknown' }, 'low-risk'],
    ['note', { status: 'unknown' }, 'low-risk'],
  ])('after %s ended with %j is judged as %s', async (tool, ending, reason) => {
    expect(await ask((await after(tool, ending)).gate, tool)).toBe(reason);
  });

  it('is held, however often it is asked for, until the first is settled', async () => {
    const { gate, id } = await after('pay', { status: 'error' });
    expect([await ask(gate, 'pay'), await ask(gate, 'pay')]).toEqual(['duplicate', 'duplicate']);
    expect(await ask(gate, 'pay', { ...ARGS, cents: 6 })).toBe('low-risk');
    await gate.local.call(settleAction, { action: id, status: 'error', as: 'carol' });
    expect(await ask(gate, 'pay')).toBe('low-risk');
    await verifies(gate);
  });

  it('is held while the committer has the first, and for a day after', async () => {
    const { gate, id } = await after('wire', undefined);
    const token = await gate.server?.token('committer');
    const second = await once(gate, 'alice', 'wire', ARGS);
    expect(second).toMatchObject({ waitsFor: 'approval', message: expect.stringContaining('An identical call') });
    await gate.reject(second.id);
    await gate.claim(id, token);
    await gate.call(endAction, { action: id, status: 'ok' }, token);
    expect(await ask(gate, 'wire')).toBe('duplicate');
    passTime(25 * HOUR);
    expect(await ask(gate, 'wire')).toBe('low-risk');
  });
});
