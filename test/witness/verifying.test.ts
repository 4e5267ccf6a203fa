import { expect, it } from 'vitest';
import { parseWitnessKey, witnessKey } from '../../src/proof/cosignature.js';
import { formatVerifierKey } from '../../src/proof/note.js';
import { entriesOfRun } from '../../src/steps/run-entries.js';
import {
  altered,
  appendReplies,
  checkBundle,
  checkStore,
  exported,
  found,
  history,
  SIZE,
  uncheckedIn,
} from '../proof/fixtures.js';
import { witnessedIndependently } from '../proof/independent-verifier.js';
import { freshSqlite } from '../support/stores.js';
import { seat, startWitness } from './fixtures.js';

/** Of three witnesses, `a` has cosigned everything, `b` all but two entries, and `c` nothing. */
async function witnessed() {
  const made = await history(await freshSqlite());
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map((name) => startWitness([made.key], { name })));
  await seat(made.ledger, b).submit();
  await appendReplies(made.ledger, 2);
  await seat(made.ledger, a).submit();
  return { ...made, a: a.key, b: b.key, c: c.key };
}

it.each(['the store', 'a bundle', 'the bundle of one run'])('counts distinct witnesses of %s', async (what) => {
  const { ledger, location, run, key, a, b, c } = await witnessed();
  const only = what.endsWith('run') ? { id: run, steps: () => entriesOfRun(ledger, run) } : undefined;
  const bundle = await exported(ledger, { run: only });
  const check = (witnesses, threshold?) =>
    what === 'the store'
      ? checkStore(location, { key, witnesses, threshold })
      : checkBundle(bundle, { key, witnesses, threshold });

  expect(await check([])).toMatchObject({ ok: true, trust: 'key', uncovered: SIZE + 2, witnesses: [] });
  expect(await check([a, b, c], 1)).toMatchObject({ ok: true, trust: 'witnessed', uncovered: 0 });
  const two = await check([c, b, a], 2);
  expect(two).toMatchObject({ ok: true, trust: 'witnessed', uncovered: 2 });
  expect(two.witnesses).toMatchObject([
    { name: 'a', size: SIZE + 2 },
    { name: 'b', size: SIZE },
  ]);
  expect(uncheckedIn(two)).toContain('tail');
  for (const result of [await check([a, b, c]), await check([a, a, c], 2)]) {
    expect([result.trust, ...found(result)]).toEqual(['key', 'witnesses-too-few']);
  }
  expect([1, 2, 3].map((threshold) => witnessedIndependently(bundle, key, [a, b, c], threshold))).toEqual([
    SIZE + 2,
    SIZE,
    0,
  ]);
});

it('counts a cosignature once, and not at all if it was altered or moved', async () => {
  const { ledger, key, a, b } = await witnessed();
  const bundle = await exported(ledger);
  const after = async (changes) => found(await checkBundle(altered(bundle, changes), { key, witnesses: [a, b] }));
  const flipped = (line) => line.replace(/.(?=.{20}$)/, (letter) => (letter === 'A' ? 'B' : 'A'));
  const [{ note }] = (await ledger.store.tables.cosignatures()).filter(({ witness }) => witness === 'b');
  const none = { 'cosigned.jsonl': () => [] };

  expect(await after({})).toEqual([]);
  expect(await after({ ...none, checkpoint: (lines) => [...lines, lines.at(-1)] })).toEqual(['witnesses-too-few']);
  const forged = ['cosignature-invalid', 'witnesses-too-few'];
  expect(await after({ checkpoint: (lines) => lines.with(-1, flipped(lines.at(-1))) })).toEqual(forged);
  expect(await after({ ...none, checkpoint: (lines) => [...lines, note.split('\n').at(-2)] })).toEqual(forged);
  expect(await after({ 'cosigned.jsonl': () => ['{}'] })).toEqual(['bundle-malformed', 'witnesses-too-few']);
});

it('credits no witness for entries that differ from what it cosigned', async () => {
  const { ledger, key, a, b } = await witnessed();
  const bundle = altered(await exported(ledger), { 'entries.jsonl': (lines) => lines.with(5, `${lines[5]} `) });
  expect(await checkBundle(bundle, { key, witnesses: [a, b], threshold: 1 })).toMatchObject({
    ok: false,
    trust: 'none',
    witnesses: [],
  });
});

it('refuses a quorum that could not mean what it says', async () => {
  const { location, key, a } = await witnessed();
  const alias = formatVerifierKey(witnessKey('alias', parseWitnessKey(a).publicKey));
  for (const [anchors, words] of [
    [{ key, witnesses: [a, alias] }, 'have one key'],
    [{ key, witnesses: [a, a], threshold: 2 }, 'which is 1'],
    [{ key, witnesses: [a], threshold: 0 }, 'from 1'],
    [{ key, threshold: 1 }, 'which is 0'],
    [{ key, witnesses: [key] }, "not a witness's"],
    [{ witnesses: [a] }, "this one's key"],
  ]) {
    await expect(checkStore(location, anchors)).rejects.toThrow(words);
  }
});
