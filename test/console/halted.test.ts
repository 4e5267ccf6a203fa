import { describe, expect, it } from 'vitest';
import { revoke, suspend } from '../../src/operations/orders.js';
import { getStatus } from '../../src/operations/status.js';
import { governed } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';

/** A delegate's grant, its run and another agent, all suspended. */
async function halted() {
  const gate = await governed(await freshSqlite());
  const ids = await gate.run((clerk) =>
    clerk.delegate({ agent: 'helper' }, async ({ grant }) => ({ run: clerk.id, parent: clerk.grant, grant })),
  );
  for (const subject of [{ grant: ids.grant }, { run: ids.run }, { agent: 'reader' }])
    await gate.call(suspend, subject);
  const listed = async () => {
    const { count, latest } = (await gate.call(getStatus, {})).suspensions;
    expect(count).toBe(latest.length);
    return latest.map(({ subject }) => subject.type);
  };
  return { gate, ids, listed };
}

describe('what is listed as halted', () => {
  it.each([
    ['the grant', ({ grant }) => ({ grant }), ['agent', 'run']],
    ['its agent', () => ({ agent: 'helper' }), ['agent', 'run']],
    ['the grant above', ({ parent }) => ({ grant: parent }), ['agent']],
    ['the agent above', () => ({ agent: 'clerk' }), ['agent']],
    ['the run', ({ run }) => ({ run }), ['agent']],
    ['the person', () => ({ person: 'alice' }), ['agent']],
    ['another person', () => ({ person: 'carol' }), ['agent', 'run', 'grant']],
  ])('is what could still be resumed, after revoking %s', async (_, subjectIn, expected) => {
    const { gate, ids, listed } = await halted();
    await gate.call(revoke, subjectIn(ids));
    expect(await listed()).toEqual(expected);
  });

  it('outlasts a stop, but not the expiry of its grant', async () => {
    const { gate, listed } = await halted();
    await gate.call(suspend, { all: true });
    expect(await listed()).toEqual(['agent', 'run', 'grant']);
    gate.advance(365 * 86_400_000);
    expect(await listed()).toEqual(['agent']);
  });
});
