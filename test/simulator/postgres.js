// A real PostgreSQL under simulated time. The clock stands still while the server owes an answer.
import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { realCall } from './time.js';

for (const method of ['connect', 'query', 'end']) {
  const real = pg.Client.prototype[method];
  // Each takes a callback, as the pool gives it, or returns a promise.
  pg.Client.prototype[method] = function (...given) {
    const answered = realCall();
    const callback = given.at(-1);
    if (typeof callback !== 'function') return real.apply(this, given).finally(answered);
    return real.call(this, ...given.slice(0, -1), (...results) => {
      answered();
      callback(...results);
    });
  };
}

/** A new schema in the database, for one story. */
export async function newSchema(database) {
  const schema = `simulated_${randomUUID().replaceAll('-', '')}`;
  await run(database, `CREATE SCHEMA ${schema}`);
  const url = new URL(database);
  url.searchParams.set('options', `-c search_path=${schema}`);
  return { url: url.href, drop: () => run(database, `DROP SCHEMA ${schema} CASCADE`) };
}

async function run(database, statement) {
  const client = new pg.Client(database);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}
