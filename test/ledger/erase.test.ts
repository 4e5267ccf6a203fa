import { expect, test } from 'vitest';
import { findPerson, meetPerson } from '../../src/authority/people.js';
import { eraseEntries, scrub } from '../../src/ledger/erase.js';
import { verifyLive } from '../../src/ledger/verify-live.js';
import { onBothStores } from '../support/stores.js';
import { append, open } from './fixtures.js';

onBothStores('erasing entries', (fresh) => {
  test('removes payloads and the terms made from them, here and in the caches of another process', async () => {
    const location = await fresh();
    const [ledger, other] = [await open(location), await open(location)];
    const person = await ledger.get(await ledger.transact((transaction) => meetPerson(transaction, 'ann', 'reported')));
    const [gone, kept] = [await append(ledger), await append(ledger)];
    const lookUp = () => other.transact((transaction) => findPerson(transaction, 'ann'));
    expect(await lookUp()).toBe(person.id);

    const erasures = await eraseEntries(ledger, [gone.seq, person.seq, 0, 999]);

    expect(erasures.map(({ body }) => body.entries)).toEqual([[person.seq, gone.seq]]);
    expect(await scrub(ledger)).toBe(true);
    expect(await lookUp()).toBeUndefined();
    expect([await ledger.payloadsOf(gone), await ledger.payloadsOf(kept)]).toEqual([{}, { content: 'text' }]);
    expect((await verifyLive(ledger)).result).toMatchObject({ ok: true, erased: 2 });
    expect(await eraseEntries(ledger, [gone.seq])).toEqual([]);
  });

  test('removes nothing if its guard refuses', async () => {
    const ledger = await open(await fresh());
    const entry = await append(ledger);
    await expect(eraseEntries(ledger, [entry.seq], { guard: () => Promise.reject(new Error('held')) })).rejects.toThrow(
      'held',
    );
    expect(await ledger.payloadsOf(entry)).toEqual({ content: 'text' });
  });
});
