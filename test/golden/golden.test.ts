// What format 1 wrote must open for ever. If a change fails here, it needs a migration, not new golden files.
import { putReleased } from '../support/released.js';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { Store } from '../../src/store/store.js';
import { verifyIndependently } from '../proof/independent-verifier.js';
import { json, lines } from '../support/cli.js';
import { type Location, onBothStores, sql } from '../support/stores.js';

const golden = (name) => fileURLToPath(new URL(`format-1/${name}`, import.meta.url));
const anchors = ['--key', golden('key.txt'), '--checkpoint', golden('kept.txt')];

onBothStores('the golden store of format 1', (fresh) => {
  it('answers, verifies with its index, exports the same bytes and takes more', async () => {
    const location = await fresh();
    await putReleased(location, 'format-1');
    // First, since a question is itself recorded.
    const out = join(location.data, 'again');
    await json(location, 'export', '--out', out);
    for (const name of ['entries.jsonl', 'payloads.jsonl', 'checkpoint']) {
      expect(readFileSync(join(out, name), 'utf8')).toBe(readFileSync(golden(`bundle/${name}`), 'utf8'));
    }

    const [{ chain }] = await json(location, 'why', 'call_pay');
    expect(chain).toMatchObject([
      { kind: 'trigger', person: 'Dana' },
      { kind: 'delegation' },
      { kind: 'action', tool: 'send_payment', arguments: { account: '555-0199-666' } },
    ]);
    const [before] = await json(location, 'verify', ...anchors);
    expect(before).toMatchObject({ ok: true, trust: 'checkpoint', unchecked: [{ code: 'tail' }] });

    await json(location, 'person', 'link', 'Dana', 'dana@example.com');
    expect(await json(location, 'verify', ...anchors)).toMatchObject([
      { ok: true, size: before.size + 2, unchecked: [{ code: 'tail' }] },
    ]);
  });
});

onBothStores('the golden store of a governed crew', (fresh) => {
  it('gives the answers that it gave, is witnessed across its rotation, and takes more', async () => {
    const [location, crew] = [await fresh(), (name) => golden(`../format-1-crew/${name}`)];
    await putReleased(location, 'format-1-crew');
    const trusted = ['--key', crew('key.txt'), '--checkpoint', crew('kept.txt'), '--witness', crew('witness.txt')];
    const witnessed = [{ ok: true, trust: 'witnessed', unknownKinds: [] }];
    expect(await json(location, 'verify', ...trusted)).toMatchObject(witnessed);

    for (const { args, answer } of lines(readFileSync(crew('answers.jsonl'), 'utf8'))) {
      // A detector that the release lacked finds more in the entries that it had not yet examined.
      const given = (await json(location, ...args)).filter(({ kind }) => kind !== 'audit-failed');
      expect(given, args.join(' ')).toMatchObject(answer);
    }

    const out = join(location.data, 'bundle');
    await json(location, 'export', '--out', out);
    expect(await json({}, 'verify', out, ...trusted)).toMatchObject(witnessed);
  });
});

it.each([
  ['bundle', true],
  ['run-bundle', false],
])('the golden %s of format 1 verifies, by Custody and by the specification', async (name, complete) => {
  const [result] = await json({}, 'verify', golden(name), ...anchors);
  expect(result).toMatchObject({ ok: true, trust: 'checkpoint', complete, unknownKinds: [] });
  const [key, kept] = ['key.txt', 'kept.txt'].map((file) => readFileSync(golden(file), 'utf8'));
  expect(verifyIndependently(golden(name), key.trim(), kept)).toBe(result.size);
});
