import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { revoke } from '../../src/operations/orders.js';
import { json, lines } from '../support/cli.js';
import { counting, governed, hold } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite } from '../support/stores.js';

it("puts a run's grants, contract, signer's key and revocation in its bundle, and no other run", async () => {
  const location = await freshSqlite();
  const gate = await governed(location);
  const { id: grant, token } = await gate.grant();
  await gate.run((other) => other.reply('unrelated'), token);
  const run = await gate.run(async (run) => {
    const { id, ended } = await hold(run.tool('pay', counting()), { cents: 1 });
    await gate.approve(id, 'carol');
    await ended;
    return run.id;
  }, token);
  await gate.call(revoke, { grant });

  const out = join(scratch(), 'bundle');
  await json(location, 'export', '--out', out, '--run', run);
  const entries = lines(readFileSync(join(out, 'entries.jsonl'), 'utf8'));
  const ofKind = (kind) => entries.filter((entry) => entry.kind === kind);
  expect(ofKind('trigger').map(({ id }) => id)).toEqual([run]);
  expect([ofKind('contract').length, ofKind('grant')[0].id, ofKind('revocation').length]).toEqual([1, grant, 1]);
  expect(ofKind('enrolment').flatMap(({ body }) => body.keys)).toContain(ofKind('approval')[0].body.key);
  expect(ofKind('enrolment')).toHaveLength(2); // The run's person and its approver, and not dave.
  expect(await json({}, 'verify', out)).toMatchObject([{ ok: true, complete: false }]);
});
