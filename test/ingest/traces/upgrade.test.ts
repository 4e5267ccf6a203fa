import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { allEntries, open } from '../../ledger/fixtures.js';
import { actions } from '../../steps/fixtures.js';
import { custody } from '../../support/cli.js';
import { freshSqlite, sql } from '../../support/stores.js';
import { saved } from '../otlp/fixtures.js';
import { calls, importPaths, newLedger } from './fixtures.js';

const golden = (name: string) => fileURLToPath(new URL(`../../golden/format-1-traces/${name}`, import.meta.url));
const file = golden('traces.jsonl');

async function released() {
  const location = await freshSqlite();
  cpSync(golden('data'), location.data, { recursive: true });
  writeFileSync(join(location.data, 'custody.sqlite'), gunzipSync(readFileSync(golden('custody.sqlite.gz'))));
  return location;
}

it('answers as a new ledger does once the file is imported again, and changes no entry', async () => {
  const location = await released();
  const [old, fresh] = [await open(location), await newLedger()];
  const before = await allEntries(old);
  await importPaths(fresh, file);
  expect(await calls(old)).not.toEqual(await calls(fresh));
  const [rightAlready] = await actions(old);

  expect(await importPaths(old, file)).toMatchObject({ warnings: [], understood: { runs: 9, calls: 9 } });
  expect(await calls(old)).toEqual(await calls(fresh));
  expect((await actions(old))[0]).toEqual(rightAlready);
  expect((await allEntries(old)).slice(0, before.length)).toEqual(before);
  expect(await importPaths(old, file)).toMatchObject({ added: 0, corrected: 0, warnings: [] });
  expect(await custody(location, 'verify')).toMatchObject({ status: 0 });
});

it('takes other arguments for a conflict, and not for a better reading', async () => {
  const ledger = await open(await released());
  const [line] = readFileSync(file, 'utf8').split('\n');
  expect(await importPaths(ledger, saved(line.replace(':88}', ':99}')))).toMatchObject({ conflicts: 1, corrected: 0 });
  expect((await calls(ledger))[0].args).toEqual({ order: 88 });
});

it('brings nothing back that was erased', async () => {
  const location = await released();
  await sql(location, 'DELETE FROM payloads');
  expect(await importPaths(await open(location), file)).toMatchObject({ added: 0, corrected: 0, conflicts: 0 });
});
