import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { custody, json } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { dropGuards, freshSqlite, onBothStores, sql } from '../support/stores.js';
import { altered, zipped } from './fixtures.js';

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

  it('names the ledger and its keys in every verdict, and says so where it cannot', async () => {
    const place = await imported(await freshSqlite());
    const [{ origin, key }] = await json(place, 'key');
    const [{ current }] = await json(place, 'key', '--rotate');
    await json(place, 'export', '--out', 'bundle');
    await json(place, 'export', '--out', 'bare', '--no-payloads');
    const changed = (changes) => altered(join(place.cwd, 'bundle'), changes);
    for (const [headline, ...args] of [
      [/^Consistent, but unproven/],
      [/^Verified: \d+ entries, self-signed/, 'bundle', '--key', 'key'],
      [/^Verified: \d+ entries, without their content/, 'bare', '--checkpoint', 'checkpoint'],
      [/^Failed/, changed({ 'payloads.jsonl': (lines) => lines.slice(1) })],
    ] as any) {
      const { stdout } = await custody(place, 'verify', ...args);
      expect(stdout).toMatch(headline);
      expect(stdout).toContain(`\nLedger: ${origin}\nKey: ${current}\nEarlier key: ${key}\n`);
    }
    const headless = changed({ 'entries.jsonl': (lines) => lines.slice(1) });
    expect((await custody(place, 'verify', headless, '--key', 'key')).stdout).toContain('Ledger: unknown');
  });

  it("reads the console's zip and a zipped folder, and gives a zip that it cannot read no verdict", async () => {
    const place = await imported(await freshSqlite());
    const server = await serveHere(place);
    const headers = { authorization: `Bearer ${await server.token('viewer')}` };
    const zip = Buffer.from(await (await fetch(`${server.url}/v1/bundle`, { headers })).arrayBuffer());
    const verify = (bytes) => {
      writeFileSync(join(place.cwd, 'given.zip'), bytes);
      return custody({ cwd: place.cwd }, 'verify', 'given.zip', '--key', 'key');
    };
    await json(place, 'export', '--out', 'bundle');
    const good = join(place.cwd, 'bundle');
    const bad = altered(good, { 'payloads.jsonl': (lines) => lines.slice(1) });
    for (const bytes of [zip, await zipped({ 'sent/bundle': good })])
      expect(await verify(bytes)).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Verified/) });
    expect(await verify(await zipped({ bad }))).toMatchObject({ status: 1, stdout: expect.stringMatching(/^Failed/) });

    const garbled = Buffer.from(zip).fill(0, zip.indexOf('entries.jsonl') + 200, zip.indexOf('entries.jsonl') + 300);
    for (const [cause, bytes] of [
      ['cut short or damaged', zip.subarray(0, zip.length / 2)],
      ['cut short or damaged', zip.subarray(0, -30)],
      ['cut short or damaged', garbled],
      ['not a whole zip', ''],
      ['not a whole zip', readFileSync(join(good, 'entries.jsonl'))],
      ['more than one bundle', await zipped({ good, bad })],
      ['has a password', await zipped({ good }, { password: 'secret' })],
      ['not a bundle', await zipped({})],
    ] as any) {
      expect(await verify(bytes)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
    }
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
