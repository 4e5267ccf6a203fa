import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { allEntries, append, headOf, note, open, rootsOver, startAppender, storedRows } from '../ledger/fixtures.js';
import { startPostgres } from '../support/postgres-server.js';
import { freshSqlite, onBothStores, withPostgres } from '../support/stores.js';

const PROCESSES = 3;
const LIVES = 4;

/** The seed fixes each process's load and the length of its life. The system's scheduler adds its own chance. */
function lives() {
  const seed = Number(process.env.CUSTODY_TEST_SEED ?? randomInt(2 ** 31));
  console.info(`To repeat these crashes, set CUSTODY_TEST_SEED=${seed}`);
  const life = fc.record({
    callers: fc.integer({ min: 1, max: 16 }),
    signEvery: fc.integer({ min: 1, max: 4 }),
    lastsMs: fc.integer({ min: 0, max: 400 }),
  });
  const arbitrary = fc.array(life, { minLength: LIVES, maxLength: LIVES });
  return fc.sample(arbitrary, { seed, numRuns: PROCESSES, unbiased: true });
}

async function killedAgainAndAgain(location, plan) {
  const printed = [];
  for (const { lastsMs, ...load } of plan) {
    const appender = startAppender(location, load);
    await appender.started;
    await sleep(lastsMs);
    appender.child.kill('SIGKILL');
    expect(await appender.ended).toEqual([null, 'SIGKILL']);
    printed.push(...appender.printed());
  }
  return printed;
}

async function expectKept(ledger, acknowledged, checkpoints) {
  const entries = await allEntries(ledger);
  const payloads = await ledger.payloads(entries);
  expect(entries.map(({ seq }) => seq)).toEqual(entries.map((_, at) => at));
  expect(acknowledged.map(({ seq }) => [entries[seq]?.id, payloads.get(seq)?.content])).toEqual(
    acknowledged.map(({ id, content }) => [id, content]),
  );
  // Whether or not it was acknowledged, an entry is there whole.
  expect(payloads.size).toBe(entries.length - 1);
  expect(await ledger.under(['k:span'])).toEqual(entries.slice(1));

  const rootAt = rootsOver(await storedRows(ledger));
  const heads = [...checkpoints, await ledger.checkpoint()].map(headOf);
  expect(heads.map(({ size }) => rootAt(size))).toEqual(heads.map(({ root }) => root));
}

onBothStores('Durable', (fresh) => {
  it('loses no acknowledged entry and forks nothing when writers are killed', async () => {
    const location = await fresh();
    const printed = (await Promise.all(lives().map((plan) => killedAgainAndAgain(location, plan)))).flat();
    const acknowledged = printed.filter(({ id }) => id);
    const checkpoints = printed.flatMap(({ checkpoint }) => checkpoint ?? []);
    expect(acknowledged.length).toBeGreaterThanOrEqual(PROCESSES * LIVES);
    expect(checkpoints).not.toEqual([]);
    await expectKept(await open(location, 'write'), acknowledged, checkpoints);
  });
});

withPostgres('Durable, when PostgreSQL itself crashes', () => {
  it('keeps every acknowledged entry though the server does not sync by default, and writes again', async () => {
    const server = await startPostgres();
    onTestFinished(() => server.remove());
    const ledger = await open({
      ...(await freshSqlite()),
      database: `${server.url}?options=-c%20synchronous_commit%3Doff`,
    });
    const checkpoint = await ledger.checkpoint();
    const acknowledged = [];
    for (let count = 0; count < 50; count++) {
      acknowledged.push({ ...(await append(ledger, note(`${count}`))), content: `${count}` });
    }
    server.crash();
    await expect(append(ledger)).rejects.toMatchObject({ code: 'unavailable' });
    server.start();
    expect(await append(ledger)).toMatchObject({ seq: 51 });
    await expectKept(ledger, acknowledged, [checkpoint]);
  });
});
