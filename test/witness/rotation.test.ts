import { cpSync } from 'node:fs';
import { expect, it } from 'vitest';
import { resumeWorkflow, runWorkflow } from '../../src/index.js';
import { readKeyFile } from '../../src/ledger/key-folder.js';
import { reindex } from '../../src/ledger/reindex.js';
import { parseCheckpoint } from '../../src/proof/checkpoint.js';
import { formatVerifierKey, isSignedBy, parseVerifierKey, verifierKey } from '../../src/proof/note.js';
import { rotationText } from '../../src/proof/rotation.js';
import { entriesOfRun } from '../../src/steps/run-entries.js';
import { rootsOver } from '../ledger/fixtures.js';
import {
  altered,
  append,
  appendReplies,
  checkBundle,
  checkStore,
  exported,
  found,
  history,
  linesOf,
  open,
  SIZE,
} from '../proof/fixtures.js';
import { verifyIndependently } from '../proof/independent-verifier.js';
import { dropGuards, freshSqlite, onBothStores, sql } from '../support/stores.js';
import { chain, crew, worker } from '../workflow/crew.js';
import { backupOf, findingsIn, seat, sizeOf, startWitness } from './fixtures.js';

const keyFileOf = ({ options, genesis }) => readKeyFile(options.data, genesis.origin);
const rotate = async (ledger) => formatVerifierKey(await ledger.rotateKey());
const signs = (key, checkpoint) => isSignedBy(parseCheckpoint(checkpoint).note, parseVerifierKey(key));

onBothStores('rotating the key', (fresh) => {
  it('leaves all of history verifiable with any of its keys, and with checkpoints kept under each', async () => {
    const { ledger, location, run, key, early, kept } = await history(await fresh());
    const second = await rotate(ledger);
    await appendReplies(ledger, 3);
    const between = await ledger.checkpoint();
    const keys = [key, second, await rotate(ledger)];
    const checkpoints = [early, kept, between, await ledger.checkpoint()];
    expect(checkpoints.map((note) => keys.findIndex((each) => signs(each, note)))).toEqual([0, 0, 1, 2]);

    await sql(location, 'DELETE FROM postings');
    await reindex(await open(location));
    const bundles = [
      await exported(ledger),
      await exported(ledger, { run: { id: run, steps: () => entriesOfRun(ledger, run) } }),
    ];
    for (const key of keys) {
      expect(await checkStore(location, { key })).toMatchObject({ ok: true, trust: 'key' });
      for (const bundle of bundles) {
        expect(await checkBundle(bundle, { key, checkpoints })).toMatchObject({ ok: true, uncovered: 0 });
        for (const checkpoint of checkpoints) expect(verifyIndependently(bundle, key, checkpoint)).toBe(SIZE + 5);
      }
    }
  });

  it('destroys the old key, and a running process takes up the new one once it has the file', async () => {
    const { ledger, location } = await history(await fresh());
    const [beside, before] = [await open(location), keyFileOf(ledger)];
    const elsewhere = location.database && { ...location, data: (await freshSqlite()).data };
    if (elsewhere) cpSync(location.data, elsewhere.data, { recursive: true });
    const remote = elsewhere && (await open(elsewhere));
    const current = await rotate(ledger);
    expect(Object.values(keyFileOf(ledger))).not.toContain(before.signingKey);
    await appendReplies(beside, 1);
    expect(signs(current, await beside.checkpoint())).toBe(true);
    if (!remote) return;

    await appendReplies(remote, 1);
    await expect(remote.checkpoint()).rejects.toMatchObject({ code: 'missing-keys' });
    await expect(open(elsewhere)).rejects.toThrow('copy that file');
    cpSync(location.data, elsewhere.data, { recursive: true });
    expect(signs(current, await remote.checkpoint())).toBe(true);
  });
});

it.each(['before', 'after'])('survives a rotation that is cut off just %s its commit', async (when) => {
  const { ledger, location, key } = await history(await freshSqlite());
  const write = ledger.store.write.bind(ledger.store);
  ledger.store.write = async (work) => {
    await write(async (tables) => {
      await work(tables);
      if (when === 'before') throw new Error('cut off');
    });
    throw new Error('cut off');
  };
  await expect(ledger.rotateKey()).rejects.toThrow('cut off');
  const again = await open(location);
  await appendReplies(again, 1);
  expect(signs(key, await again.checkpoint())).toBe(when === 'before');
  await again.rotateKey();
  expect(keyFileOf(ledger)).not.toHaveProperty('nextSigningKey');
  expect(await checkStore(location, { key })).toMatchObject({ ok: true, trust: 'key' });
});

it('lets neither key speak for the time of the other', async () => {
  const { ledger, location, key, early } = await history(await freshSqlite());
  const old = await open(await backupOf(location));
  await ledger.rotateKey();
  const bundle = await exported(ledger);
  const lines = linesOf(bundle, 'entries.jsonl');
  const resigned = ({ keys }, entries) => {
    const root = rootsOver(entries.map((bytes) => ({ bytes })))(entries.length);
    const checkpoint = keys.sign(`${keys.genesis.origin}\n${entries.length}\n${root}\n`);
    return altered(bundle, { 'entries.jsonl': () => entries, checkpoint: () => [checkpoint.trimEnd()] });
  };
  const edited = lines.with(30, `${lines[30]} `);
  const reRooted = edited.with(
    SIZE,
    lines[SIZE].replace(
      /(?<="root":")[^"]+/,
      Buffer.from(rootsOver(edited.map((bytes) => ({ bytes })))(SIZE), 'base64').toString('base64url'),
    ),
  );
  expect(found(await checkBundle(resigned(ledger, lines), { key }))).toEqual([]);
  for (const [forgery, problems] of [
    [resigned(ledger, edited), ['rotation-invalid 40']],
    [resigned(ledger, reRooted), ['checkpoint-signature', 'rotation-invalid 40']],
    [resigned(ledger, lines.slice(0, SIZE)), ['checkpoint-signature']],
    [resigned(old, lines), ['checkpoint-signature']],
  ]) {
    expect(found(await checkBundle(forgery, { key }))).toEqual(problems);
    expect(() => verifyIndependently(forgery, key, early)).toThrow(expect.objectContaining({ code: 'ERR_ASSERTION' }));
  }
});

it('fails a store that only names your key, in a rotation that the key never signed for', async () => {
  const { ledger, location, kept } = await history(await freshSqlite());
  const { origin, size, root } = parseCheckpoint(kept);
  const yours = verifierKey(origin, parseVerifierKey((await open(await freshSqlite())).genesis.key).publicKey);
  const text = rotationText({ origin, size, root, key: yours });
  const signature = ledger.keys.require(parseVerifierKey(ledger.genesis.key)).sign(Buffer.from(text));
  const key = formatVerifierKey(yours);
  const body = { key, root: Buffer.from(root).toString('base64url'), signature: signature.toString('base64url') };
  await append(ledger, { kind: 'key-rotation', body });
  expect(found(await checkStore(location, { key }))).toEqual(['key-mismatch']);
});

it('brings witnesses through rotations by itself, whichever key each was given', async () => {
  const { ledger, location, key } = await history(await freshSqlite());
  const [early, late, told] = await Promise.all(['early', 'late', 'told'].map((name) => startWitness([key], { name })));
  await seat(ledger, early, told).submit();
  await appendReplies(ledger, 2);
  told.follow(await rotate(ledger));
  await appendReplies(ledger, 2);
  const current = await rotate(ledger);
  const { submit, warnings } = seat(ledger, early, late, told);
  await submit();
  expect([warnings, await findingsIn(ledger)]).toEqual([[], []]);
  for (const { memory } of [early, late, told]) {
    const [{ key, head }] = memory.ledgers();
    expect([key, sizeOf(head), memory.forks()]).toEqual([current, SIZE + 6, []]);
  }
  const witnesses = [early.key, late.key, told.key];
  expect(await checkStore(location, { key, witnesses })).toMatchObject({ ok: true, trust: 'witnessed', uncovered: 0 });
});

it('reports a witness that it cannot bring through a rotation, until that is given the key', async () => {
  const { ledger, location, key } = await history(await freshSqlite());
  const witness = await startWitness([key]);
  const current = await rotate(ledger);
  await dropGuards(location);
  await sql(location, 'DELETE FROM checkpoints WHERE size = ?', SIZE);
  const { submit } = seat(ledger, witness);
  await submit();
  expect(await findingsIn(ledger)).toMatchObject([{ kind: 'witness-refused', detail: { reason: 'key' } }]);
  witness.follow(current);
  await submit();
  expect(await checkStore(location, { key, witnesses: [witness.key] })).toMatchObject({ ok: true, uncovered: 0 });
});

it('leaves each plan signed by the key of its day', async () => {
  const { start, record, ledger } = await crew({ runWorkflow, resumeWorkflow, module: '' }, await freshSqlite());
  const workflow = chain({ a: worker(() => 1) });
  const before = await start(workflow);
  await ledger.rotateKey();
  for (const { run } of [before, await start(workflow)])
    expect((await record(run)).plans).toMatchObject([{ signed: true }]);
});
