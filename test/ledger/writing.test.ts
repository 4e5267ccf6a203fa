import { expect, it, vi } from 'vitest';
import { childOf, ofKind } from '../../src/ledger/indexing.js';
import { everyEntry } from '../../src/ledger/view.js';
import { newId } from '../../src/model/ids.js';
import { canonicalJson } from '../../src/model/json.js';
import { limits } from '../../src/model/limits.js';
import { dropGuards, onBothStores, sql } from '../support/stores.js';
import { allEntries, append, headOf, note, open, rootsOver, storedRows } from './fixtures.js';

const idsUnder = (ledger, term, fold = everyEntry) =>
  ledger.transact(async (transaction) => (await transaction.fold(term, fold)).map(({ id }) => id));

onBothStores('Appending', (fresh) => {
  it('reads back what it wrote, as canonical bytes, from another connection', async () => {
    const location = await fresh();
    const content = { text: 'Zoë \0 "paid" \\ 💶', list: [1.5, null, {}] };
    const actor = { type: 'agent', id: 'büro' };
    const written = await append(await open(location), note(content, { actor, at: 1.234 }));
    const reader = await open(location, 'read');
    const entry = await reader.get(written.id);
    expect(entry).toEqual(written);
    expect(entry).toMatchObject({ v: 1, seq: 1, kind: 'span', actor, at: 1.234 });
    expect(await reader.payloadsOf(entry)).toEqual({ content });
    expect((await storedRows(reader))[1].bytes).toBe(canonicalJson(entry));
  });

  it('salts each payload', async () => {
    const ledger = await open(await fresh());
    expect((await append(ledger)).payloads.content).not.toBe((await append(ledger)).payloads.content);
  });

  it('commits concurrent requests together, in their order, each seeing those before it', async () => {
    const ledger = await open(await fresh());
    const commits = vi.spyOn(ledger.store, 'write');
    const seen = await Promise.all(
      Array.from({ length: 100 }, () =>
        ledger.transact(async (transaction) => {
          const { length } = await transaction.fold(ofKind('span'), everyEntry);
          return [length, transaction.append(note()).seq];
        }),
      ),
    );
    expect(seen).toEqual(seen.map((_, at) => [at, at + 1]));
    expect(commits).toHaveBeenCalledTimes(1);
  });

  it('spreads large payloads over several commits, in order', async () => {
    const ledger = await open(await fresh());
    const commits = vi.spyOn(ledger.store, 'write');
    const entries = await Promise.all([1, 2, 3].map(() => append(ledger, note('x'.repeat(1.5 * 1024 * 1024)))));
    expect(entries.map(({ seq }) => seq)).toEqual([1, 2, 3]);
    expect(commits).toHaveBeenCalledTimes(2);
  });

  it('gives only the payloads named, before the commit as after', async () => {
    const ledger = await open(await fresh());
    const draft = note('', { payloads: { content: 1, output: 2 } });
    const pending = await ledger.transact((transaction) =>
      transaction.payloadsOf(transaction.append(draft), ['output']),
    );
    expect(pending).toEqual({ output: 2 });
    expect(await ledger.payloadsOf((await allEntries(ledger))[1], ['output'])).toEqual(pending);
  });

  it('refuses writes past the limit of its queue, and keeps those within it', async () => {
    const ledger = await open(await fresh());
    const queued = Array.from({ length: limits.queuedWrites }, () => ledger.transact(() => 'done'));
    await expect(append(ledger)).rejects.toMatchObject({ code: 'overloaded' });
    expect(new Set(await Promise.all(queued))).toEqual(new Set(['done']));
  });

  it('signs the right root at every size, whether it starts warm or cold', async () => {
    const location = await fresh();
    const warm = await open(location);
    const checkpoints = [];
    for (const more of [0, 1, 13, 1, 1, 15, 33, 200]) {
      await Promise.all(Array.from({ length: more }, () => append(warm)));
      checkpoints.push(await (await open(location)).checkpoint(), await warm.checkpoint());
    }
    const rootAt = rootsOver(await storedRows(warm));
    for (const { size, root } of checkpoints.map(headOf)) expect(root).toBe(rootAt(size));
    expect(headOf(checkpoints.at(-1)).size).toBe(265);
  });

  it('never lets time run backwards, in this process or another', async () => {
    const location = await fresh();
    let now = 5000;
    const ledger = await open(location, 'create', () => now);
    const times = [];
    for (now of [6000, 1000, 7000]) times.push((await append(ledger)).time);
    await ledger.checkpoint();
    times.push((await append(await open(location, 'write', () => 10))).time);
    expect(times).toEqual([6000, 6000, 7000, 7000]);
  });
});

onBothStores('A bad request', (fresh) => {
  it('leaves no trace in entries, folds, names or ids', async () => {
    const ledger = await open(await fresh());
    const { id: parent } = await append(ledger);
    const id = newId();
    const child = note('child', { parent });
    const [before, failed, after] = await Promise.allSettled([
      append(ledger, child),
      ledger.transact(async (transaction) => {
        await transaction.fold(childOf(parent), everyEntry);
        await transaction.get(id);
        transaction.append({ ...child, id, actor: { type: 'agent', id: transaction.name('Secret', 'reported') } });
        await transaction.get(id);
        throw new Error('changed its mind');
      }),
      ledger.transact(async (transaction) => ({
        found: await transaction.get(id),
        children: (await transaction.fold(childOf(parent), everyEntry)).length,
        seq: transaction.append({ ...child, id }).seq,
      })),
    ]);
    expect(failed.reason.message).toBe('changed its mind');
    expect(after.value).toEqual({ found: undefined, children: 1, seq: 3 });
    expect((await allEntries(ledger)).map(({ kind }) => kind)).toEqual(['genesis', 'span', 'span', 'span']);
    expect(await idsUnder(ledger, childOf(parent))).toEqual([before.value.id, id]);

    const name = await ledger.transact((transaction) => transaction.name('Secret', 'reported'));
    expect((await ledger.spell([name])).get(name)).toBe('Secret');
  });

  const damage = {
    'free text in its body': ['invalid-input', { body: { remark: 'Ann' } }],
    'free text for a parent': ['invalid-input', { parent: 'Ann\0' }],
    'free text for an actor': ['invalid-input', { actor: { type: 'agent', id: 'Ann Lee' } }],
    'a time that no date holds': ['invalid-input', { at: 1e300 }],
    'an id that it has not found free': ['conflict', { id: newId() }],
    'an entry over the limit': ['limit-exceeded', { causes: Array(limits.entryBytes / 16).fill(newId()) }],
  };
  it.each(Object.entries(damage))('fails alone with %s', async (_, [code, fields]) => {
    const ledger = await open(await fresh());
    const answers = await Promise.allSettled([append(ledger), append(ledger, note('', fields)), append(ledger)]);
    expect(answers.map(({ value, reason }) => value?.seq ?? reason.code)).toEqual([1, code, 2]);
  });

  it('cannot take an id twice', async () => {
    const ledger = await open(await fresh());
    const id = newId();
    const take = () => ledger.transact((transaction) => transaction.append(note('', { id })), [id]);
    const answers = [...(await Promise.allSettled([take(), take()])), ...(await Promise.allSettled([take()]))];
    expect(answers.map(({ value, reason }) => value?.seq ?? reason.code)).toEqual([1, 'conflict', 'conflict']);
  });

  it('finds nothing under a key with NUL, and harms no other request', async () => {
    const ledger = await open(await fresh());
    const lookUp = async (transaction) => [await transaction.get('a\0'), await transaction.fold('b\0', everyEntry)];
    const [found, entry] = await Promise.all([ledger.transact(lookUp, ['c\0']), append(ledger)]);
    expect([found, entry.seq]).toEqual([[undefined, []], 1]);
  });

  it('cannot append once its transaction has ended', async () => {
    const ledger = await open(await fresh());
    const kept = await ledger.transact((transaction) => transaction);
    expect(() => kept.append(note())).toThrow('has ended');
  });
});

onBothStores('Catching up', (fresh) => {
  it.each([3, 10_100])('takes in %i entries of another writer, in its folds and its tree', async (count) => {
    const location = await fresh();
    const [ours, theirs] = [await open(location), await open(location)];
    expect(await idsUnder(ours, ofKind('span'))).toEqual([]);
    const added = await Promise.all(Array.from({ length: count }, () => append(theirs)));
    added.push(await append(ours));
    expect(await idsUnder(ours, ofKind('span'))).toEqual(added.map(({ id }) => id));
    expect(headOf(await ours.checkpoint()).root).toBe(rootsOver(await storedRows(ours))(count + 2));
  });

  it('records a name once, whichever writer meets it', async () => {
    const location = await fresh();
    const writers = [await open(location), await open(location)];
    const names = await Promise.all(writers.map((one) => one.transact((within) => within.name('Ann', 'reported'))));
    expect(names[0]).toBe(names[1]);
    expect(await writers[0].size()).toBe(2);
  });

  it('folds a window in ledger order, and reads nothing older', async () => {
    const ledger = await open(await fresh(), 'create', () => 1000);
    const ids = [];
    for (const at of [990, 100, 950]) ids.push((await append(ledger, note('', { at }))).id);
    expect(await idsUnder(ledger, ofKind('span'), { ...everyEntry, windowMs: 100 })).toEqual([ids[0], ids[2]]);
  });

  it('notices a kind from a newer version, before and after a checkpoint covers it', async () => {
    const location = await fresh();
    const running = await open(location);
    const unknownTo = (ledger) => ledger.transact(({ unknownKind }) => unknownKind);
    expect(await unknownTo(running)).toBeUndefined();
    const id = newId();
    const bytes = canonicalJson({ v: 1, seq: 1, time: 1, id, kind: 'prophecy', basis: 'enforced', body: {} });
    const rows = { entries: [{ seq: 1, id, bytes }], postings: [{ term: 'k:prophecy', time: 1000, seq: 1 }] };
    await running.store.write((tables) => tables.insert(rows));
    expect(await unknownTo(running)).toBe('prophecy');
    await running.checkpoint();
    expect(await unknownTo(await open(location))).toBe('prophecy');
  });

  it.each([0, 1, 2])('refuses to go on when its last entry was cut off and %i others written', async (count) => {
    const location = await fresh();
    const ledger = await open(location);
    await append(ledger);
    await dropGuards(location);
    for (const table of ['entries', 'payloads', 'postings']) await sql(location, `DELETE FROM ${table} WHERE seq = 1`);
    const other = await open(location);
    await Promise.all(Array.from({ length: count }, () => append(other)));
    await expect(append(ledger)).rejects.toMatchObject({ code: 'tampered' });
    await expect(ledger.checkpoint()).rejects.toMatchObject({ code: 'tampered' });
  });

  it('does not begin again over a ledger that was emptied', async () => {
    const location = await fresh();
    await open(location);
    await dropGuards(location);
    for (const table of ['entries', 'postings', 'checkpoints']) await sql(location, `DELETE FROM ${table}`);
    await expect(open(location)).rejects.toMatchObject({ code: 'tampered' });
  });
});
