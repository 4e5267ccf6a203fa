// The floor for durable writes: a hash chain in one table with four indexes, and no library but the driver.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { Sqlite } from '../../dist/sqlite/addon.js';
import { perSecond } from './timing.js';
import { prose } from './workload.js';

const BATCH = 64;

const SCHEMA = `
  CREATE TABLE log (seq integer PRIMARY KEY, id text, run text, actor text, time bigint, hash text, record text);
  ${['id', 'run', 'actor', 'time'].map((column) => `CREATE INDEX log_${column} ON log (${column});`).join('')}`;

/** Records a second, for `count` records of `bytes` each. */
export async function bareAppendRate(location, count, bytes) {
  const log = await (location.database ? inPostgres(location) : inSqlite(location));
  const padding = bytes - rowAt(count, '', '').at(-1).length;
  const rate = await perSecond(count, async () => {
    let hash = '';
    for (let start = 0; start < count; start += BATCH) {
      const rows = [];
      for (let seq = start; seq < Math.min(start + BATCH, count); seq++) {
        rows.push(rowAt(seq, hash, prose(seq, padding)));
        hash = rows.at(-1).at(-2);
      }
      await log.insert(rows);
    }
  });
  await log.close();
  return rate;
}

function rowAt(seq, previous, content) {
  const time = Date.now();
  const id = `${time.toString(32)}${Math.random().toString(32).slice(2)}`;
  const [run, actor] = [`run-${Math.floor(seq / 1000)}-${seq % BATCH}`, `agent-${seq % 5}`];
  const record = JSON.stringify({ seq, id, run, actor, time, content });
  return [seq, id, run, actor, time, createHash('sha256').update(previous).update(record).digest('base64url'), record];
}

function inSqlite({ data }) {
  const database = new Sqlite(join(data, 'bare.sqlite'));
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; ${SCHEMA}`);
  const statement = database.prepare('INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?)');
  const insert = database.transaction((rows) => {
    for (const row of rows) statement.run(row);
  });
  return { insert, close: () => database.close() };
}

async function inPostgres({ database }) {
  const client = new pg.Client(database);
  await client.connect();
  await client.query(SCHEMA);
  const insert = (rows) => {
    let count = 0;
    const text = `INSERT INTO log VALUES ${rows.map((row) => `(${row.map(() => `$${++count}`)})`)}`;
    return client.query({ name: `insert-${rows.length}`, text, values: rows.flat() });
  };
  return { insert, close: () => client.end() };
}
