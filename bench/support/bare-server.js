// The floor for a durable answer over HTTP: it inserts each body, with group commit, and does nothing else.
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Sqlite } from '../../dist/sqlite/addon.js';

const database = new Sqlite(join(process.argv[2], 'bare.sqlite'));
database.exec(
  'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (seq integer PRIMARY KEY, record blob)',
);
const insert = database.prepare('INSERT INTO log (record) VALUES (?)');
const insertAll = database.transaction((batch) => batch.map(({ body }) => insert.run(body)));
const waiting = [];

function commit() {
  const batch = waiting.splice(0);
  insertAll(batch);
  for (const { response } of batch) response.end('{"status":"admitted"}');
}

const server = createServer((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => waiting.push({ body: Buffer.concat(chunks), response }) === 1 && setImmediate(commit));
});
server.listen(0, '127.0.0.1', () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
