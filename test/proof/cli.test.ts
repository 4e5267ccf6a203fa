import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { custody, json } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { dropGuards, freshSqlite, onBothStores, sql } from '../support/stores.js';
import { altered } from './fixtures.js';

const SAMPLE = fileURLToPath(new URL('../../samples/openclaw', import.meta.url));

async function imported(location) {
  const place = { ...location, cwd: scratch() };
  await json(place, 'import', SAMPLE);
  for (const name of ['key', 'checkpoint']) writeFileSync(join(place.cwd, name), (await custody(place, name)).stdout);
  return place;
}

onBothStores('the commands that prove', (fresh) => {
  it('export, verify and reindex, with the exit status that the evidence calls for', async () => {
    const place = await imported(await fresh());
    const outsider = { cwd: place.cwd };
    const [{ key }] = await json(place, 'key');
    await json(place, 'export', '--out', 'run', '--run', 'call_pay', '--no-payloads');
    expect(
      await json(outsider, 'verify', 'run', '--key', 'key', '--checkpoint', 'checkpoint', '--checkpoint', 'checkpoint'),
    ).toMatchObject([{ ok: true, trust: 'checkpoint', complete: false, uncovered: 0 }]);

    await sql(place, 'DELETE FROM postings WHERE seq = 3');
    expect(await custody(place, 'verify')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('index-missing'),
    });
    await json(place, 'reindex');
    expect(await json(place, 'verify', '--checkpoint', 'checkpoint')).toMatchObject([{ ok: true, unchecked: [] }]);

    await json(place, 'export', '--out', 'whole');
    expect(await json(outsider, 'verify', 'whole', '--key', key)).toMatchObject([
      { ok: true, trust: 'key', complete: true },
    ]);

    await dropGuards(place);
    await sql(place, 'DELETE FROM entries WHERE seq = 0');
    expect(await custody(place, 'verify')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('entry-misplaced'),
    });
  });
});

describe('custody verify', () => {
  it('never says a plain ok without an outside key or checkpoint', async () => {
    const { status, stdout } = await custody(await imported(await freshSqlite()), 'verify');
    expect(status).toBe(0);
    expect(stdout).toMatch(/^Consistent, but unproven[\s\S]*Not checked/);
    expect(stdout).not.toMatch(/\bok\b|Verified/i);
  });

  it('exits 2 on bad usage, and names the cause', async () => {
    const place = await imported(await freshSqlite());
    writeFileSync(join(place.cwd, 'wide'), '\ufeffcustody', 'utf16le');
    for (const [cause, ...args] of [
      ['not a folder', 'nowhere'],
      ['not a bundle', scratch()],
      ['is neither', '--key', 'typo.txt'],
      ['key: That is not a signed note', '--checkpoint', 'key'],
      ['Save it as UTF-8', '--checkpoint', 'wide'],
      ['--tenant', '--tenant', 'other'],
    ]) {
      expect(await custody(place, 'verify', ...args)).toMatchObject({
        status: 2,
        stdout: '',
        stderr: expect.stringContaining(cause),
      });
    }
  });

  it("keeps a bundle's text from reaching the terminal as controls", async () => {
    const place = await imported(await freshSqlite());
    await json(place, 'export', '--out', 'bundle');
    const rename = (lines) => lines.with(0, JSON.stringify({ ...JSON.parse(lines[0]), name: '\x1b[2J\u202e' }));
    const { status, stdout } = await custody(
      {},
      'verify',
      altered(join(place.cwd, 'bundle'), { 'payloads.jsonl': rename }),
    );
    expect([status, stdout]).toEqual([1, expect.stringContaining('\\u001b[2J\\u202e')]);
  });
});

describe('custody demo', () => {
  it('explains, verifies and catches the cover-up, away from the ledger that the environment names', async () => {
    const place = { ...(await freshSqlite()), cwd: scratch() };
    const steps = Object.fromEntries((await json(place, 'demo', 'ledger')).map(({ step, result }) => [step, result]));
    expect(steps.why.chain.map(({ kind }) => kind)).toEqual(['trigger', 'delegation', 'action']);
    expect(steps.verify).toMatchObject({ ok: true, trust: 'checkpoint' });
    expect(steps.tamper).toMatchObject({ ok: false, problems: [{ code: 'payload-altered' }] });
    expect([existsSync(place.data), existsSync(join(place.cwd, '.custody'))]).toEqual([false, false]);
  });

  it('keeps its ledger where --data says, and can run there again', async () => {
    const { data } = await freshSqlite();
    for (const _ of [1, 2])
      expect((await custody({}, 'demo', 'ledger', '--data', data)).stdout).toContain('Failed: 1 problem');
    expect(await json({ data }, 'verify')).toMatchObject([{ ok: true }]);
  });
});
