import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { ofKind } from '../../src/ledger/indexing.js';
import { everyEntry } from '../../src/ledger/view.js';
import { openLedger } from '../../src/operations/open-ledger.js';
import { STORE_VERSION } from '../../src/store/migrations.js';
import { allEntries, append, headOf, note, open, rootsOver, startAppender, storedRows } from '../ledger/fixtures.js';
import { onBothStores, sql } from '../support/stores.js';

const keyFiles = ({ data }) =>
  readdirSync(join(data, 'keys'))
    .filter((name) => name.endsWith('.json'))
    .map((name) => join(data, 'keys', name));

onBothStores('A store', (fresh) => {
  it('keeps tenants apart, each with its own keys and tree', async () => {
    const location = await fresh();
    const [a, b] = [await open({ ...location, tenant: 'a' }), await open({ ...location, tenant: 'b' })];
    const [ofA] = await Promise.all(Array.from({ length: 40 }, (_, at) => append(at % 2 ? b : a, note(at % 2))));
    await append(b);
    expect([await a.size(), await b.size()]).toEqual([21, 22]);
    expect(await b.get(ofA.id)).toBeUndefined();
    expect(await b.withIdPrefix(ofA.id, 5)).toEqual([]);
    expect(await a.under([ofKind('span')])).toEqual((await allEntries(a)).slice(1));
    expect([...(await a.payloads(await allEntries(a))).values()]).toEqual(Array(20).fill({ content: 0 }));
    expect(a.digest('same')).not.toBe(b.digest('same'));
    for (const [tenant, ledger] of Object.entries({ a, b })) {
      await ledger.checkpoint();
      const { origin, size, root } = headOf(await (await open({ ...location, tenant })).checkpoint());
      expect([origin, root]).toEqual([ledger.genesis.origin, rootsOver(await storedRows(ledger))(size)]);
    }
    await expect(open({ ...location, tenant: 'c' }, 'read')).rejects.toMatchObject({ code: 'not-found' });
    await expect(open({ ...location, tenant: '../a' })).rejects.toMatchObject({ code: 'invalid-input' });
  });

  it('refuses to update, delete, replace or truncate entries and checkpoints', async () => {
    const location = await fresh();
    const ledger = await open(location);
    const { id } = await append(ledger);
    const before = await storedRows(ledger);
    const replacing = location.database
      ? [
          "INSERT INTO entries VALUES (1, 0, 1, 'other', '{}') ON CONFLICT (tenant, seq) DO UPDATE SET bytes = '{}'",
          'TRUNCATE entries',
          'TRUNCATE checkpoints',
        ]
      : [
          "REPLACE INTO entries SELECT key, 'other', 0, '{}' FROM entries WHERE seq = 1",
          `REPLACE INTO entries SELECT key + 640, '${id}', 0, '{}' FROM entries WHERE seq = 1`,
          "REPLACE INTO checkpoints VALUES (1, 1, '')",
          "REPLACE INTO checkpoints (rowid, tenant, size, note) VALUES (1, 1, 7, '')",
        ];
    for (const statement of [
      "UPDATE entries SET bytes = '{}' WHERE seq = 1",
      'DELETE FROM entries WHERE seq = 1',
      'DELETE FROM entries',
      "UPDATE checkpoints SET note = ''",
      'DELETE FROM checkpoints',
      ...replacing,
    ]) {
      await expect(sql(location, statement), statement).rejects.toThrow('append-only');
    }
    expect(await storedRows(ledger)).toEqual(before);
  });

  it('refuses a store from a newer version, and leaves it as it was', async () => {
    const location = await fresh();
    await (await openLedger(location, 'create')).close();
    const newer = STORE_VERSION + 1;
    await sql(
      location,
      location.database ? `INSERT INTO custody_version VALUES (${newer})` : `PRAGMA user_version = ${newer}`,
    );
    const everyRow = (table) => sql(location, `SELECT xmin::text, xmax::text, * FROM ${table}`);
    const state = async () => [
      readdirSync(location.data, { recursive: true }),
      location.database
        ? await Promise.all(['custody_version', 'tenants', 'entries', 'checkpoints'].map(everyRow))
        : readFileSync(join(location.data, 'custody.sqlite'), 'base64'),
    ];
    const before = await state();
    for (const access of ['read', 'write', 'create']) {
      await expect(open(location, access)).rejects.toMatchObject({ code: 'newer-format' });
    }
    expect(await state()).toEqual(before);
  });

  it.each(['missing', 'damaged', "another ledger's"])('refuses a writer whose keys are %s', async (damage) => {
    const [location, other] = [await fresh(), await fresh()];
    const { id } = await append(await open(location));
    await open(other);
    const [file] = keyFiles(location);
    if (damage === 'missing') rmSync(file);
    else writeFileSync(file, damage === 'damaged' ? readFileSync(file).subarray(9) : readFileSync(keyFiles(other)[0]));
    for (const access of ['write', 'create']) {
      await expect(open(location, access)).rejects.toMatchObject({ code: 'missing-keys' });
    }
    expect(await (await open(location, 'read')).get(id)).toMatchObject({ seq: 1 });
  });

  it('is begun once when many processes create it together', async () => {
    const location = await fresh();
    const appenders = Array.from({ length: 6 }, () => startAppender(location, { each: 1 }));
    expect(await Promise.all(appenders.map(({ ended }) => ended))).toEqual(Array(6).fill([0, null]));
    const printed = appenders.flatMap(({ printed }) => printed());
    expect(printed.map(({ seq }) => seq).sort()).toEqual([1, 2, 3, 4, 5, 6]);
    expect(new Set(printed.map(({ origin }) => origin)).size).toBe(1);
    expect(keyFiles(location)).toHaveLength(1);
  });

  it('leaves no tenant behind when its keys cannot be written', async () => {
    const location = await fresh();
    await open(location);
    const keys = join(location.data, 'keys');
    rmSync(keys, { recursive: true });
    writeFileSync(keys, '');
    await expect(open({ ...location, tenant: 'new' })).rejects.toThrow('keys');
    await expect(open({ ...location, tenant: 'new' }, 'read')).rejects.toMatchObject({ code: 'not-found' });
  });

  it('waits for the lock without blocking the event loop or readers, who see nothing uncommitted', async () => {
    const location = await fresh();
    const [holder, waiter] = [await open(location), await open(location)];
    const { waiting } = await holder.store.write(async (tables) => {
      await tables.insert({ postings: [{ term: 'held', time: 0, seq: 0 }] });
      const waiting = append(waiter);
      // Had the waiter blocked, this could not go on, and the waiter would give up.
      expect(await Promise.race([waiting, sleep(200, 'still waiting')])).toBe('still waiting');
      expect(await holder.under(['held'])).toEqual([]);
      return { waiting };
    });
    expect(await waiting).toMatchObject({ seq: 1 });
  });

  it('gives a turn to a writer who waits behind transactions that follow one another at once', async () => {
    const location = await fresh();
    const [busy, other] = [await open(location), await open(location)];
    let isIn = false;
    let turnsLeft = 1000;
    const hogging = (async () => {
      for (; !isIn && turnsLeft > 0; turnsLeft--) await busy.store.write(() => sleep(5));
    })();
    await append(other);
    isIn = true;
    await hogging;
    expect(turnsLeft).toBeGreaterThan(0);
  });

  it('lets a writer in while another process writes without a pause', async () => {
    const location = await fresh();
    const ledger = await open(location);
    const busy = startAppender(location, { callers: 4, holdMs: 10 });
    await busy.started;
    for (let count = 0; count < 5; count++) {
      const size = await ledger.size();
      await expect.poll(() => ledger.size(), { timeout: 60_000 }).toBeGreaterThan(size);
      const before = await ledger.size();
      // Counted in the busy writer's entries, so that a slow machine changes nothing.
      expect((await append(ledger)).seq - before).toBeLessThan(400);
    }
    expect(busy.child.exitCode).toBeNull();
  });

  it('answers "unavailable" to every request of a commit that fails, and takes the next', async () => {
    const location = await fresh();
    const ledger = await open(location);
    const count = (transaction) => transaction.fold(ofKind('span'), everyEntry).then(({ length }) => length);
    await ledger.transact(count);
    await sql(location, 'CREATE TABLE allowed (name text PRIMARY KEY)');
    const reference = 'REFERENCES allowed DEFERRABLE INITIALLY DEFERRED';
    // A deferred constraint lets every insert through, and fails the COMMIT itself.
    if (location.database) await sql(location, `ALTER TABLE payloads ADD FOREIGN KEY (names) ${reference}`);
    else {
      await sql(location, `CREATE TABLE used (name text ${reference})`);
      await sql(
        location,
        'CREATE TRIGGER uses AFTER INSERT ON payloads BEGIN INSERT INTO used VALUES (NEW.names); END',
      );
    }
    const answers = await Promise.allSettled([append(ledger), ledger.transact(count)]);
    expect(answers.map(({ reason }) => reason?.code)).toEqual(['unavailable', 'unavailable']);

    await sql(location, "INSERT INTO allowed VALUES ('3')"); // The number that stands for the name `content`.
    expect(await append(ledger)).toMatchObject({ seq: 1 });
    expect(await ledger.transact(count)).toBe(1);
    expect(headOf(await ledger.checkpoint()).root).toBe(rootsOver(await storedRows(ledger))(2));
  });

  it('answers "unavailable" once it is closed', async () => {
    const { ledger, close } = await openLedger(await fresh(), 'create');
    await close();
    await expect(append(ledger)).rejects.toMatchObject({ code: 'unavailable' });
  });

  it('lets nobody but their owner read its files', async () => {
    const location = await fresh();
    await append(await open(location));
    const names = ['.', ...readdirSync(location.data, { recursive: true })];
    expect(names).toHaveLength(location.database ? 6 : 9);
    expect(names.filter((name) => statSync(join(location.data, name)).mode & 0o077)).toEqual([]);
  });
});
