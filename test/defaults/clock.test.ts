import { describe, expect, it } from 'vitest';
import { Client } from '../../src/client/custody.js';
import { readClock } from '../../src/ledger/clock.js';
import { listDisclosures } from '../../src/operations/erasure.js';
import { acknowledgeFinding, listFindings } from '../../src/operations/findings.js';
import { Enforcer } from '../../src/retention/enforcer.js';
import { DAY, office } from '../retention/fixtures.js';
import { start } from '../support/cli.js';
import { CONTRACT, counting } from '../support/governed.js';
import { serveHere, startServer } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { eitherWay, HOUR, once, passTime, verifies, word } from './support.js';

const YEAR = 365 * DAY;
const contract = `${CONTRACT}budgets:\n  writes: { tools: [write], calls: 1, per: 1h }\n`;
const fast = { NODE_OPTIONS: `--import=data:text/javascript,Date.now=(now=>()=>now()+${YEAR})(Date.now)` };

const calling = (tool) => (run) => run.tool(tool, counting())({});
const refusal = (work) =>
  work.then(
    () => 'ran',
    (error) => error.reason,
  );
const jumps = async ({ call }) => (await call(listFindings, { kind: 'clock-jump' })).findings;

onBothStores('after a write on a clock that was a year out', (fresh) => {
  it.each([
    ['fast', YEAR],
    ['slow', -YEAR],
  ])('a %s one, grants still expire and budgets still refill', async (_, errorMs) => {
    const location = await fresh();
    const first = await office(location, { contract });
    first.setClockBy(errorMs);
    await first.runOf('alice', 'On the wrong clock');
    first.setClockBy(-errorMs);
    const { token } = await first.grant('clerk', { expiresInMs: 60_000 });
    expect(await refusal(first.run(calling('write'), token))).toBe('ran');
    expect(await refusal(first.run(calling('write'), token))).toBe('over-budget');

    const later = await office(location, { contract: null });
    later.setClockBy(61_000);
    expect(await refusal(later.run(calling('read'), token))).toBe('grant-expired');
    later.setClockBy(3_600_000);
    expect(await refusal(later.run(calling('write')))).toBe('ran');
    expect(await jumps(later)).toMatchObject([{ message: expect.stringContaining('The clock went back') }]);
    await later.verifies();
  });

  it('nothing that had expired comes back', async () => {
    const { grant, run, setClockBy } = await office(await fresh());
    const { token } = await grant('clerk', { expiresInMs: 60_000 });
    setClockBy(120_000);
    expect(await refusal(run(calling('read'), token))).toBe('grant-expired');
    setClockBy(-120_000);
    expect(await refusal(run(calling('read'), token))).toBe('grant-expired');
  });

  it('content is kept for its minimum, and goes at its maximum, by the right clock', async () => {
    const { keep, runOf, setClockBy, advance, enforce, kept } = await office(await fresh());
    await keep('all', { minimum: '180d', maximum: '200d' });
    await runOf('alice', 'before-it');
    setClockBy(YEAR);
    await runOf('alice', 'during-it');
    await enforce();
    setClockBy(-YEAR);
    await runOf('alice', 'after-it');
    await advance(199 * DAY);
    await enforce();
    expect(await kept('before-it', 'after-it')).toHaveLength(2);
    await advance(8 * DAY);
    await enforce();
    expect(await kept('before-it', 'after-it')).toEqual([]);
  });
});

eitherWay('once a clock that was a year fast is put right', (open) => {
  it('a one-second grant expires, a budget refills, and the jump is a finding', async () => {
    const gate = await open({ contract });
    passTime(YEAR);
    await gate.local.run(calling('read'));
    passTime(-YEAR);
    const [brief, lasting] = [await gate.local.grant('clerk', { expiresInMs: 1000 }), await gate.local.grant()];
    const ask = async (who, tool) => word(await once(gate, who, tool, {}));
    expect([await ask(lasting, 'write'), await ask(lasting, 'write')]).toEqual(['admitted', 'over-budget']);
    passTime(1000);
    expect(await ask(brief, 'read')).toBe('grant-expired');
    passTime(HOUR);
    expect(await ask(lasting, 'write')).toBe('admitted');
    expect(await jumps(gate.local)).not.toEqual([]);
    await verifies(gate);
  });
});

describe('a clock that is a year fast', () => {
  it('costs a question nothing: the grants stand, and the view keeps its own date', async () => {
    const location = await freshSqlite();
    const gate = await office(location, { contract });
    const { token } = await gate.grant();
    await gate.run(calling('write'), token);
    expect(await start({ ...location, env: fast }, 'runs').ended).toBe(0);

    const server = await serveHere(location);
    const remote = new Client(server.transport(token), { token });
    expect(await refusal(remote.run({ trigger: {} }, calling('read')))).toBe('ran');
    expect(await refusal(remote.run({ trigger: {} }, calling('write')))).toBe('over-budget');
    expect(await jumps(gate)).toMatchObject([{ detail: { aheadMs: 0 } }]);
    const { disclosures } = await gate.call(listDisclosures, {});
    expect(Date.parse(disclosures.at(-1).time)).toBeGreaterThan(Date.now() + YEAR - DAY);
  });

  it('has a server erase nothing, and raise a finding', async () => {
    const location = await freshSqlite();
    const gate = await office(location);
    await gate.keep('all', { minimum: '180d', maximum: '200d' });
    await gate.runOf('alice', 'written-today');
    const server = await startServer(location, { env: fast });
    await expect.poll(() => gate.all('finding'), { timeout: 60_000 }).toHaveLength(1);
    await server.stop();
    expect(await gate.kept('written-today')).toHaveLength(1);
    expect(await refusal(gate.run(calling('read')))).toBe('ran');
    expect(gate.ledger.aheadMs).toBe(0);
  });

  it('defers an erasure that was asked for, until a person confirms the time', async () => {
    const { keep, runOf, erase, setClockBy, enforce, kept, call } = await office(await freshSqlite());
    await keep('all', { minimum: '180d' });
    const run = await runOf('alice', 'written-today');
    setClockBy(YEAR);
    await erase({ run });
    await enforce();
    expect(await kept('written-today')).toHaveLength(1);
    const [{ id }] = await jumps({ call });
    await call(acknowledgeFinding, { finding: id, as: 'carol' });
    await enforce();
    expect(await kept('written-today')).toEqual([]);
  });
});

it('an idle ledger that is looked at daily needs nobody to confirm the time', async () => {
  const gate = await office(await freshSqlite());
  await gate.keep('all', { maximum: '20d' });
  await gate.runOf('alice', 'old-content');
  const enforcer = new Enforcer(gate.ledger);
  for (let day = 1; day <= 24; day++) {
    gate.setClockBy(DAY);
    await enforcer.round();
    if (day < 20) expect(await gate.kept('old-content')).toHaveLength(1);
  }
  expect([await gate.kept('old-content'), await jumps(gate)]).toEqual([[], []]);
});

it('two machines whose clocks differ do not drive the time on', async () => {
  const location = await freshSqlite();
  const [right, slow] = [await office(location), await office(location, { contract: null })];
  slow.setClockBy(-600_000);
  for (let turn = 0; turn < 5; turn++) for (const each of [right, slow]) await each.runOf('alice', 'go');
  expect((await right.all('trigger')).at(-1).time).toBeLessThanOrEqual(Date.now());
  expect(await right.all('clock-jump')).toHaveLength(1);
});

it('ledger time waits for a clock that is only a little behind', () => {
  expect(readClock(95_000, 100_000, undefined)).toEqual({ now: 100_000, aheadMs: 0 });
  expect(readClock(94_999, 100_000, undefined)).toMatchObject({ now: 100_000, aheadMs: 5001, jump: { to: 94_999 } });
});
