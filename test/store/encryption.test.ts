import { createDecipheriv, generateKeySync, hkdfSync } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eraseEntries } from '../../src/ledger/erase.js';
import { ContentCipher } from '../../src/store/cipher.js';
import { openPayloads, sealPayloads } from '../../src/store/sealed-payloads.js';
import { inSqlite, SEQ_END } from '../../src/store/sqlite-sql.js';
import { Tables } from '../../src/store/tables.js';
import { append, note, open } from '../ledger/fixtures.js';
import { checkStore, found } from '../proof/fixtures.js';
import { custody } from '../support/cli.js';
import { inClear, tracesOf } from '../support/content.js';
import { freshSqlite, onBothStores, sql } from '../support/stores.js';

const LARGE = 'a large secret. '.repeat(1000);
const withPayloads = (payloads) => note('', { payloads });

onBothStores('stored content', (fresh) => {
  it('is in one row, but for large payloads, and only the keys show it', async () => {
    const location = await fresh();
    const ledger = await open(location);
    const payloads = { first: 'a small secret', large: LARGE, 'odd,name': 1, 7: 2, last: { deep: ['a deep secret'] } };
    const entry = await append(ledger, withPayloads(payloads));
    const texts = ['a small secret', 'a large secret', 'a deep secret'];

    expect([inClear(location, texts), await tracesOf(location, texts)]).toEqual([[], texts]);
    const rows = await sql(location, 'SELECT names FROM payloads ORDER BY part');
    expect(rows.map(({ names }) => names)).toEqual(['first,last', '7', 'large', 'odd,name']);
    expect(await ledger.payloadsOf(entry)).toEqual(payloads);
    expect(await ledger.payloadsOf(entry, ['large', 'last'])).toEqual({ large: LARGE, last: payloads.last });
    expect(await ledger.store.tables.sealedAt([entry.seq], ['first'])).toMatchObject([{ names: 'first,last' }]);
    await eraseEntries(ledger, [entry.seq]);
    expect(await sql(location, 'SELECT names FROM payloads')).toEqual([]);
  });

  it('may have more large payloads than an entry has rows', async () => {
    const ledger = await open(await fresh());
    const payloads = Object.fromEntries(Array.from({ length: 70 }, (_, at) => [`p${at}`, LARGE + at]));
    const entries = [await append(ledger, withPayloads(payloads)), await append(ledger)];
    expect([...(await ledger.payloads(entries)).values()]).toEqual([payloads, { content: 'text' }]);
  });

  const sealedOf = (where) => `sealed = (SELECT sealed FROM payloads WHERE ${where})`;
  it.each([
    ['cut short', 'sealed = substr(sealed, 1, 40)'],
    ['emptied', "sealed = ''"],
    ["another entry's", sealedOf('tenant = 1 AND seq = 2')],
    ["another tenant's", sealedOf('tenant = 2 AND seq = 1')],
    ['under other names', "names = 'other'"],
  ])('that is %s is damage, is never taken for erased, and can be erased', async (_, change) => {
    const location = await fresh();
    const [ledger, other] = [await open(location), await open({ ...location, tenant: 'other' })];
    const [entry] = [await append(ledger), await append(ledger), await append(other)];
    await sql(location, `UPDATE payloads SET ${change} WHERE tenant = 1 AND seq = 1`);

    for (const names of [undefined, ['content']]) {
      await expect(ledger.payloadsOf(entry, names)).rejects.toMatchObject({ code: 'tampered' });
    }
    expect(found(await checkStore(location))[0]).toMatch(/^payload-\w+ 1$/);
    await eraseEntries(ledger, [entry.seq]);
    expect(await checkStore(location)).toMatchObject({ ok: true, erased: 1 });
  });

  it('gives a clear error without the keys, while entries are still read and verified', async () => {
    const location = await fresh();
    const writer = await open(location);
    const entry = await append(writer);
    await writer.checkpoint();
    rmSync(join(location.data, 'keys'), { recursive: true });
    const reader = await open(location, 'read');

    expect(await reader.get(entry.id)).toEqual(entry);
    const refusal = { code: 'missing-keys', message: expect.stringContaining(join(location.data, 'keys')) };
    await expect(reader.payloadsOf(entry)).rejects.toMatchObject(refusal);
    const stdout = expect.stringContaining('The content, which is encrypted');
    expect(await custody(location, 'verify')).toMatchObject({ status: 0, stdout });
    await sql(location, 'DELETE FROM payloads');
    expect(found(await checkStore(location))).toEqual(['payload-missing 1']);
  });

  it("is not reached through a position that lies in another tenant's part", async () => {
    const location = await fresh();
    const [ledger, other] = [await open(location), await open({ ...location, tenant: 'other' })];
    await Promise.all([append(ledger), append(other)]);
    const beyond = [SEQ_END + 1, 1 - SEQ_END];
    for (const { store } of [ledger, other]) {
      expect([await store.tables.entriesAt(beyond), await store.tables.payloadsAt(beyond)]).toEqual([[], []]);
      expect(await store.tables.entriesBetween(-2 * SEQ_END, 2 * SEQ_END)).toHaveLength(2);
      await store.erase((tables) => tables.removePayloads(beyond));
    }
    expect(await sql(location, 'SELECT seq FROM payloads')).toHaveLength(2);
  });
});

it('content is sealed as its file specifies, with a new nonce each time and a new key every 2^20 entries', () => {
  const contentKey = generateKeySync('aes', { length: 256 });
  const cipher = new ContentCipher(contentKey);
  for (const [seq, stretch] of [
    [2 ** 20 - 1, 0],
    [2 ** 20, 1],
    [2 ** 37, 2 ** 17],
  ]) {
    const [sealed, again] = [1, 2].map(() => cipher.seal(seq, 'label', Buffer.from('text')));
    expect(sealed.subarray(0, 12)).not.toEqual(again.subarray(0, 12));
    const key = Buffer.from(hkdfSync('sha256', contentKey, '', `custody entries ${stretch}`, 32));
    const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, 12));
    decipher.setAAD(Buffer.from(`${seq} label`)).setAuthTag(sealed.subarray(-16));
    expect(`${decipher.update(sealed.subarray(12, -16))}${decipher.final()}`).toBe('text');
  }
});

it('a row holds its payloads as its file specifies, whatever their lengths', () => {
  const cipher = new ContentCipher(generateKeySync('aes', { length: 256 }));
  const payload = (name, length) => ({ seq: 1, name, salt: Buffer.alloc(32, 's'), bytes: Buffer.alloc(length, 'b') });
  const [{ names, sealed }] = sealPayloads(cipher, [payload('source', 268), payload('own', 1), payload('name', 2)]);
  const salt = 's'.repeat(32);
  expect(names).toBe('0,own,13');
  expect(cipher.open(1, '0 0,own,13', sealed).toString('latin1')).toBe(
    `\xac\x02${salt}${'b'.repeat(268)}!${salt}b${salt}bb`,
  );
  for (const length of [0, 95, 96, 97, 8192]) {
    const payloads = [payload('first', length), payload('prompt', length)];
    expect(sealPayloads(cipher, payloads).flatMap((row) => openPayloads(cipher, row))).toEqual(payloads);
  }
});

it('SQLite finds entries and payloads by their key, and never reads a whole table or tenant', async () => {
  const location = await freshSqlite();
  await open(location);
  const statements = [];
  const tables = new Tables({ query: async (statement) => statements.push(statement) && [] }, 1);
  await Promise.all([
    tables.lastEntry(),
    tables.entriesBetween(1, 3),
    tables.entriesAt([1]),
    tables.entriesUnder(['term']),
    tables.payloadsAt([1]),
    tables.payloadsAt([1], ['content']),
    tables.seqsWithPayloads([1]),
    tables.payloadSizesBetween(1, 3),
  ]);
  for (const statement of statements) {
    const plan = await sql(location, `EXPLAIN QUERY PLAN ${inSqlite(statement).replaceAll(/\?|@tenant/g, 'abs(1)')}`);
    const steps = plan.map(({ detail }) => detail).filter((detail) => /^\w+ (e|entries|payloads)\b|TEMP/.test(detail));
    expect(steps.length, statement).toBeGreaterThan(0);
    for (const step of steps) expect(step, statement).toContain('USING INTEGER PRIMARY KEY');
  }
});
