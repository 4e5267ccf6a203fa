import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { reindex } from '../../src/ledger/reindex.js';
import { verifyStore } from '../../src/ledger/verify-store.js';
import { canonicalJson } from '../../src/model/json.js';
import { indexes } from '../../src/operations/open-ledger.js';
import { dropGuards, onBothStores, sql } from '../support/stores.js';
import { ACTION, appendReplies, checkStore, erase, found, history, SIZE, uncheckedIn } from './fixtures.js';

onBothStores('verifying a store', (fresh) => {
  it('takes entries past the latest checkpoint as normal, says so, and signs nothing', async () => {
    const { ledger, location, anchors, kept } = await history(await fresh());
    await appendReplies(ledger, 3);
    const result = await checkStore(location, anchors);
    expect([result.ok, result.size, result.uncovered, uncheckedIn(result)]).toEqual([
      true,
      SIZE + 3,
      3,
      ['tail', 'unsigned'],
    ]);
    expect((await ledger.store.tables.latestCheckpoint()).note).toBe(kept);
  });

  it('says that the content and the index were not checked when the keys are elsewhere', async () => {
    const { location, anchors } = await history(await fresh());
    rmSync(join(location.data, 'keys'), { recursive: true });
    const result = await checkStore(location, anchors);
    expect([result.ok, uncheckedIn(result)]).toEqual([true, ['payloads', 'index']]);
  });

  it('passes although a writer appends, signs and erases between its reads', async () => {
    const { ledger, location, anchors } = await history(await fresh());
    let reads = 0;
    const tables = new Proxy(ledger.store.tables, {
      get:
        (target, method) =>
        async (...values) => {
          await appendReplies(ledger, 2);
          await ledger.checkpoint();
          if (++reads === 4) await erase(ledger, location, [ACTION]);
          return target[method](...values);
        },
    });
    expect(await verifyStore(tables, { ...anchors, data: location.data, indexes })).toMatchObject({
      problems: [],
      erased: 1,
    });
  });

  it('names a doctored posting in a later stretch of a long ledger, and reindex repairs it', async () => {
    const { ledger, location, anchors } = await history(await fresh());
    await appendReplies(ledger, 6000);
    await sql(location, 'DELETE FROM postings WHERE seq = 5000');
    expect(found(await checkStore(location, anchors))).toEqual(['index-missing 5000']);
    await sql(location, 'DELETE FROM nodes');
    expect(await reindex(ledger)).toMatchObject({ entries: SIZE + 6000 });
    expect(found(await checkStore(location, anchors))).toEqual([]);
  });

  it('hashes and reports a kind that it does not know, which reindex refuses', async () => {
    const { ledger, location, anchors } = await history(await fresh());
    const entry = {
      v: 1,
      seq: SIZE,
      time: Date.now(),
      kind: 'from-the-future',
      id: '1'.repeat(24),
      basis: 'enforced',
      body: {},
    };
    const postings = [{ term: 'new:term', time: 1, seq: SIZE }];
    await ledger.store.write((tables) =>
      tables.insert({ entries: [{ ...entry, bytes: canonicalJson(entry) }], postings }),
    );
    expect(await checkStore(location, anchors)).toMatchObject({ ok: true, unknownKinds: ['from-the-future'] });
    await expect(reindex(ledger)).rejects.toMatchObject({ code: 'newer-format' });
  });

  it.each([
    ['an entry was edited', "UPDATE entries SET bytes = replace(bytes, 'clerk', 'other')"],
    ['the tail was cut', 'DELETE FROM entries WHERE seq > 30'],
    ['a payload that it reads was altered', `UPDATE payloads SET sealed = '{}' WHERE seq = ${ACTION}`],
    ['the checkpoints were removed', 'DELETE FROM checkpoints'],
  ])('reindex refuses, and changes nothing, if %s', async (_, statement) => {
    const { ledger, location } = await history(await fresh());
    await dropGuards(location);
    await sql(location, statement);
    await sql(location, "DELETE FROM postings WHERE term = 't:pay'");
    const index = () => sql(location, 'SELECT * FROM postings ORDER BY term, seq');
    const before = await index();
    await expect(reindex(ledger)).rejects.toMatchObject({ code: 'tampered' });
    expect(await index()).toEqual(before);
  });
});
