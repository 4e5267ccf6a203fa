import { generateKeySync, randomUUID } from 'node:crypto';
import { expect, it, onTestFinished } from 'vitest';
import { LockedTables } from '../../src/store/locked-tables.js';
import { openPostgres } from '../../src/store/postgres.js';
import { TenantCipher } from '../../src/store/tables.js';
import { append, note, open } from '../ledger/fixtures.js';
import { provisioned } from '../support/roles.js';
import { freshPostgres, sql, withPostgres } from '../support/stores.js';

const TABLES = ['entries', 'payloads', 'postings', 'nodes', 'checkpoints'];

const cipher = new TenantCipher(() => generateKeySync('aes', { length: 256 }));

const rowsFor = (seqs) => ({
  entries: seqs.map((seq) => ({ seq, id: `id${seq}`, bytes: '{}' })),
  payloads: seqs.map((seq) => ({ seq, name: 'content', salt: Buffer.of(1), bytes: Buffer.of(2) })),
  postings: seqs.flatMap((seq) => ['all', `own${seq}`].map((term) => ({ term, time: seq, seq }))),
  nodes: seqs.map((index) => ({ level: 4, index, hash: Buffer.of(3) })),
  checkpoints: seqs.map((size) => ({ size, note: '' })),
});

const lookUps = (tables) => [
  () => tables.lastEntry(),
  () => tables.entriesBetween(1, 3),
  () => tables.entriesAt([1, 2]),
  () => tables.entriesById(['id1', 'absent'], ['own1']),
  () => tables.entriesByIdPrefix('id2', 2),
  () => tables.entriesUnder(['own1', 'own2'], ['own1', 'own2']),
  () => tables.entriesSince('own1', 0, 0),
  () => tables.totalSince('own1', 0),
  () => tables.lastEntryAndStop(),
  () => tables.pageUnder('all', 'oldest', { time: 1, seq: 1 }, 2),
  () => tables.pageUnder('all', 'newest', { time: 9999, seq: 1 }, 2),
  () => tables.pageUnder('all', 'oldest', { time: 1, seq: 1 }, 1, 'own3'),
  () => tables.termAfter('all'),
  () => tables.postingsAfter({ term: 'own1', time: 0, seq: 0 }, 2),
  () => tables.payloadsAt([1, 2]),
  () => tables.payloadsAt([1, 2], ['content', 'other']),
  () => tables.payloadSizesBetween(1, 3),
  () => tables.nodeHashes([{ level: 4, index: 1 }]),
  () => tables.latestCheckpoint(),
];

const ROWS_READ = `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int AS read FROM pg_class
  WHERE relnamespace = current_schema()::regnamespace`;

withPostgres('PostgreSQL', () => {
  it.each([
    ['no statistics', 'a', []],
    ['no statistics', '*', []],
    ['statistics from when it was small', 'a', [`ANALYZE ${TABLES}`]],
    ['statistics from when it was small', '*', [`ANALYZE ${TABLES}`]],
  ])(
    'reads only the rows that it needs from a store that has grown with %s, as a role of %s',
    async (_, tenant, statements) => {
      const location = await freshPostgres();
      const { service } = await provisioned(location, tenant === '*' ? '--all-tenants' : `--tenant=${tenant}`);
      await sql(location, "INSERT INTO tenants (name) VALUES ('a')");
      const driver = await openPostgres(service.database);
      onTestFinished(() => driver.close());
      for (const table of TABLES) await sql(location, `ALTER TABLE ${table} SET (autovacuum_enabled = off)`);
      await driver.write(1, (session) => new LockedTables(session, 1, cipher).insert(rowsFor([0])));
      for (const statement of statements) await sql(location, statement);

      await driver.write(1, async (session) => {
        const tables = new LockedTables(session, 1, cipher);
        // A statement's plan is settled within its first six runs.
        for (let round = 0; round < 7; round++) for (const lookUp of lookUps(tables)) await lookUp();
        await tables.insert(rowsFor(Array.from({ length: 2000 }, (_, at) => at + 1)));
        const read = async () => (await session.query(ROWS_READ))[0].read;
        for (const lookUp of lookUps(tables)) {
          const before = await read();
          await lookUp();
          expect((await read()) - before, String(lookUp)).toSatisfy((rows) => rows > 0 && rows < 20);
        }
      });
    },
  );

  it('answers "unavailable" when the connection is lost in a transaction, and takes the next write', async () => {
    const location = await freshPostgres();
    const name = randomUUID();
    const ledger = await open({ ...location, database: `${location.database}&application_name=${name}` });
    const cut = 'SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = ?';
    const writing = ledger.transact(async (transaction) => {
      transaction.append(note());
      await sql(location, cut, name);
    });
    await expect(writing).rejects.toMatchObject({ code: 'unavailable' });
    expect(await append(ledger)).toMatchObject({ seq: 1 });
  });

  it('says what is wrong with an address, and keeps the password out of it', async () => {
    const location = await freshPostgres();
    await expect(open({ ...location, database: 'localhost/custody' })).rejects.toMatchObject({ code: 'invalid-input' });
    const url = Object.assign(new URL(location.database), { password: 'hunter2', pathname: '/absent' });
    const error = await open({ ...location, database: url.href }).catch((error) => error);
    expect(error).toMatchObject({ code: 'unavailable', message: expect.stringContaining('"absent" does not exist') });
    expect(error.message).not.toContain('hunter2');
  });
});
