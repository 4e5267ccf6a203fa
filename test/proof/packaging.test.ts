import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { exportZip } from '../../src/ledger/bundle-zip.js';
import { backUp } from '../backup/fixtures.js';
import { custody, json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite } from '../support/stores.js';

it('keeps no file of a zip in the temporary folder, even while it is being sent', async () => {
  const location = await freshSqlite();
  const gate = await governed(location);
  await gate.run((run) => run.reply('Paid in full. '.repeat(50_000)));
  const [temporary, zip] = [scratch(), join(scratch(), 'bundle.zip')];
  const before = process.env.TMPDIR;
  onTestFinished(() => void vi.stubEnv('TMPDIR', before));
  vi.stubEnv('TMPDIR', temporary);

  const chunks = [];
  const write = (chunk) => {
    expect(readdirSync(temporary)).toEqual([]);
    chunks.push(chunk);
  };
  const { entries } = await exportZip(gate.ledger, {}, () => new WritableStream({ write }));
  writeFileSync(zip, Buffer.concat(chunks));
  expect(await json(location, 'verify', zip)).toMatchObject([{ ok: true, entries, withheld: 0 }]);
});

it('says where the bundles are when it is given a backup to verify', async () => {
  const location = await freshSqlite();
  await (await governed(location)).transport.close();
  const backup = await backUp(location);
  expect((await custody(location, 'verify', backup)).stderr).toContain(join(backup, 'ledgers', 'TENANT'));
  expect((await custody(location, 'verify', join(backup, 'ledgers', 'default'))).status).toBe(0);
});
