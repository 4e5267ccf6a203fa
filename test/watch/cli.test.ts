import { expect, it } from 'vitest';
import { FINDING_KINDS } from '../../src/model/findings.js';
import { custody, json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';

it('demo drift leaves one finding of each kind of drift, in a ledger that verifies', async () => {
  const place = await freshSqlite();
  await json({}, 'demo', 'drift', '--data', place.data);
  const findings = await json(place, 'findings');
  expect(findings.map(({ kind }) => kind).sort()).toEqual(
    FINDING_KINDS.filter(
      (kind) => !['breach', 'untrusted-destination', 'value-conflict', 'audit-failed'].includes(kind),
    ).sort(),
  );
  for (const { run, evidence } of findings) expect([typeof run, evidence.length > 0]).toEqual(['string', true]);
  expect((await custody(place, 'findings', '--kind', 'stale_write')).stderr).toMatch(/not one of.*stale-write/);

  const [{ id, run }] = findings;
  await json(place, 'acknowledge', id, '--reason', 'seen');
  expect(await json(place, 'findings', '--run', run, '--open')).toHaveLength(2);
  expect((await custody(place, 'drift', run)).stdout).toMatch(/Divergent reads\nKEY/);
  expect(await json(place, 'correct', run, 'budget', '--remove')).toMatchObject([{ fanOut: 3 }]);
  expect(await json(place, 'verify')).toMatchObject([{ ok: true }]);
});

it('source delete lists the decisions that used a document, and mark takes one', async () => {
  const place = await freshSqlite();
  const { id } = await (await governed(place)).run(async (clerk) => {
    const fact = await clerk.memory.remember({ subject: 's', content: 1, source: { document: 'terms', version: '1' } });
    return clerk.decide({ type: 'pay\u001b[2J', chosen: 1, causes: [fact.id] });
  });
  const { stdout } = await custody(place, 'source', 'delete', 'terms');
  expect(stdout).toMatch(new RegExp(`^Withdrew 1 fact, used by 1 decision.*${id}.*pay\\\\u001b`, 's'));
  expect(await custody(place, 'mark', id, 'wrong', '--as', 'carol')).toMatchObject({ status: 0 });
});
