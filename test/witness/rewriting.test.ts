// What the keeper of a ledger, who holds its database and its keys, cannot get past a witness.

import { expect, it } from 'vitest';
import { reindex } from '../../src/ledger/reindex.js';
import { canonicalJson } from '../../src/model/json.js';
import { parseCheckpoint } from '../../src/proof/checkpoint.js';
import { isSignedBy, parseVerifierKey } from '../../src/proof/note.js';
import { rootsOver, storedRows } from '../ledger/fixtures.js';
import {
  ACTION,
  appendReplies,
  checkBundle,
  checkStore,
  exported,
  found,
  history,
  open,
  SIZE,
} from '../proof/fixtures.js';
import { rewriteEntry } from '../support/content.js';
import { dropGuards, freshSqlite, onBothStores, sql } from '../support/stores.js';
import { backupOf, findingsIn, seat, sizeOf, startWitness } from './fixtures.js';

const refused = (reason) => ({ kind: 'witness-refused', detail: { witness: 'one.example', reason } });

onBothStores('a history rewritten with the real signing key', (fresh) => {
  it('passes as self-signed, and is refused by the witness, which keeps both heads', async () => {
    const { ledger, location, key } = await history(await fresh());
    const witness = await startWitness([key]);
    await seat(ledger, witness).submit();
    const [{ head }] = witness.memory.ledgers();

    const rows = await storedRows(ledger);
    rows[ACTION].bytes = canonicalJson({ ...JSON.parse(rows[ACTION].bytes), body: { tool: 'read' } });
    const forged = ledger.keys.sign(`${ledger.genesis.origin}\n${SIZE}\n${rootsOver(rows)(SIZE)}\n`);
    await dropGuards(location);
    await rewriteEntry(location, ACTION, rows[ACTION].bytes);
    await sql(location, 'UPDATE checkpoints SET note = ? WHERE size = ?', forged, SIZE);
    await reindex(ledger);
    expect(found(await checkStore(location, { key }))).toEqual(['history-differs 0-39']);
    await sql(location, 'DELETE FROM cosignatures');
    expect(await checkStore(location, { key })).toMatchObject({ ok: true, trust: 'key' });

    const rewritten = await open(location);
    const { submit, warnings } = seat(rewritten, witness);
    for (let round = 0; round < 3; round++) await submit();
    expect(await findingsIn(rewritten)).toMatchObject([refused('fork')]);
    expect(warnings).toEqual([expect.stringContaining('one.example refused to cosign')]);
    expect(witness.memory.ledgers()).toMatchObject([{ head }]);
    const forks = witness.memory.forks();
    expect(forks).toMatchObject([{ kind: 'fork', cosigned: head, refused: forged }, { kind: 'fork' }]);
    for (const note of forks.flatMap((fork) => [fork.cosigned, fork.refused])) {
      expect(isSignedBy(parseCheckpoint(note).note, parseVerifierKey(key))).toBe(true);
    }

    const bundle = await exported(rewritten);
    expect(found(await checkBundle(bundle, { key, witnesses: [witness.key] }))).toEqual(['witnesses-too-few']);
    expect(found(await checkBundle(bundle, { checkpoints: [head] }))).toEqual(['history-differs 0-39']);
  });
});

async function backedUp(meanwhile) {
  const { ledger, location, key } = await history(await freshSqlite());
  const witness = await startWitness([key]);
  const { submit } = seat(ledger, witness);
  await submit();
  const backup = await backupOf(location);
  await meanwhile(ledger);
  await submit();
  const restored = await open(backup);
  return { key, witness, backup, restored, submit: seat(restored, witness).submit, original: { ledger, submit } };
}

it('an old backup is refused while it is shorter, and again once it has been written to', async () => {
  const { key, witness, backup, restored, submit, original } = await backedUp((ledger) => appendReplies(ledger, 5));
  const [{ head }] = witness.memory.ledgers();
  await submit();
  expect(await findingsIn(restored)).toMatchObject([refused('rollback')]);
  await appendReplies(restored, 10);
  await submit();
  expect(await findingsIn(restored)).toMatchObject([refused('rollback'), refused('fork')]);
  expect(witness.memory.forks().map(({ kind, cosigned, refused }) => [kind, cosigned, sizeOf(refused)])).toEqual([
    ['rollback', head, SIZE],
    ['fork', head, SIZE + 11],
  ]);

  // The backup keeps the cosignature that it had, which vouches for nothing since.
  const anchors = { key, witnesses: [witness.key] };
  expect(await checkStore(backup, anchors)).toMatchObject({ size: SIZE + 12, uncovered: 12 });
  expect(found(await checkStore(backup, { ...anchors, checkpoints: [head] }))).toEqual(['history-differs 0-44']);

  await appendReplies(original.ledger, 1);
  await original.submit();
  expect(sizeOf(witness.memory.ledgers()[0].head)).toBe(SIZE + 6);
});

it('a backup from before a rotation is refused, though it holds the key of its day', async () => {
  const { witness, restored, submit } = await backedUp((ledger) => ledger.rotateKey());
  await appendReplies(restored, 3);
  await submit();
  expect(await findingsIn(restored)).toMatchObject([refused('key')]);
  expect(witness.memory.forks()).toMatchObject([{ kind: 'retired-key' }]);
});
