import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { enforce } from '../../src/retention/enforcer.js';
import { recordRequest } from '../../src/retention/requests.js';
import { search } from '../../src/retention/search.js';
import { Sqlite } from '../../src/sqlite/addon.js';
import { request, span, toolSpan } from '../ingest/otlp/fixtures.js';
import { office } from '../retention/fixtures.js';
import { eventually } from '../server/loopback.js';
import { custody, json } from '../support/cli.js';
import { storedPayloads, tracesOf } from '../support/content.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite, onBothStores, sql } from '../support/stores.js';

const PEOPLE = ['Zebedee Quillfeather', 'Perpetua Ravenscroft', 'Ignatius Thornbury'];
const BYSTANDER = 'Wilhelmina Oakhurst';
const secretOf = (name) => `${name.split(' ')[1].toLowerCase().slice(0, 5)}-diagnosis`;

/** Everyone's traces in turn, so that they share pages. Payloads run from a few bytes to several pages. */
function traces() {
  const lines = [];
  for (let trace = 0; trace < 20; trace++) {
    for (const [who, name] of [...PEOPLE, BYSTANDER].entries()) {
      const traceId = `${who + 1}${String(trace).padStart(31, '0')}`;
      const said = (call) => `${secretOf(name)} of ${name}. `.repeat(1 + (call % 5) ** 4);
      const calls = Array.from({ length: 25 }, (_, call) => {
        const content = { 'gen_ai.tool.call.arguments': said(call), 'gen_ai.tool.call.result': said(call + 1) };
        return toolSpan(call + 2, content, { traceId });
      });
      lines.push(JSON.stringify(request(span(1, { 'user.id': name, 'input.value': said(0) }, { traceId }), ...calls)));
    }
  }
  const file = join(scratch(), 'traces.jsonl');
  writeFileSync(file, lines.join('\n'));
  return file;
}

/** Another program's connection, which lasts for the test. */
async function reader({ data, database }) {
  if (database) {
    const client = new pg.Client(database);
    await client.connect();
    onTestFinished(() => client.end());
    const begin = () => client.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM payloads');
    return { begin, end: () => client.query('COMMIT') };
  }
  const connection = new Sqlite(join(data, 'custody.sqlite'), { readonly: true });
  onTestFinished(() => void connection.close());
  return { begin: () => connection.exec('BEGIN; SELECT count(*) FROM payloads'), end: () => connection.exec('COMMIT') };
}

onBothStores('guarantee 8: erasable', (fresh) => {
  it('leaves no byte of a thousand entries, person after person, with a reader open', {
    timeout: 180_000,
  }, async () => {
    const location = await fresh();
    const file = traces();
    await json(location, 'import', file);
    const kept = join(scratch(), 'checkpoint');
    writeFileSync(kept, (await custody(location, 'checkpoint')).stdout);
    const [action] = await json(location, 'actions', '--person', PEOPLE[0], '--limit', '1');
    const [before] = await json(location, 'why', action.id);
    const marksOf = (name) => [...name.split(' '), secretOf(name)];
    const everyone = [...PEOPLE, BYSTANDER].flatMap(marksOf);
    expect(await tracesOf(location, everyone)).toEqual(everyone);
    const open = await reader(location);

    for (const [at, name] of PEOPLE.entries()) {
      // The reader is inside a transaction until well after the rows have gone, and stays connected throughout.
      await open.begin();
      const erasing = json(location, 'erase', '--person', name);
      const people = `SELECT 1 FROM payloads WHERE seq IN (SELECT seq FROM entries WHERE bytes LIKE '%"kind":"person"%')`;
      await eventually(async () => expect(await sql(location, people)).toHaveLength(PEOPLE.length - at));
      await sleep(300);
      await open.end();
      const [erased] = await erasing;
      expect(erased).toMatchObject({ status: 'done', runs: 20, entries: expect.toSatisfy((count) => count > 1000) });
      expect(await tracesOf(location, everyone)).toEqual(everyone.slice(3 * (at + 1)));
    }

    const verified = { ok: true, trust: 'checkpoint', problems: [] };
    expect(await json(location, 'verify', '--checkpoint', kept)).toMatchObject([verified]);
    await json(location, 'reindex');
    const [after] = await json(location, 'why', action.id);
    expect(after.chain.map(({ id }) => id)).toEqual(before.chain.map(({ id }) => id));
    expect(after.chain).toMatchObject([
      { kind: 'trigger', person: '[erased]', erased: expect.arrayContaining(['content']) },
      { kind: 'action', tool: 'pay', outcome: 'ok', erased: expect.arrayContaining(['arguments', 'result']) },
    ]);
    expect(await json(location, 'import', file)).toMatchObject([{ added: 0, warnings: [] }]);
    expect(await tracesOf(location, everyone)).toEqual(marksOf(BYSTANDER));
    expect(await json(location, 'actions', '--person', BYSTANDER)).toHaveLength(500);
    const bundle = join(scratch(), 'bundle');
    await json(location, 'export', '--out', bundle);
    expect(await json({}, 'verify', bundle, '--checkpoint', kept)).toMatchObject([verified]);
  });

  it('tells content that was erased from content that is missing', async () => {
    const location = await fresh();
    const { runOf, erase, verifies, ledger } = await office(location);
    const [erased, other] = [await runOf('alice', 'one'), await runOf('alice', 'two')];
    await erase({ run: erased });
    await verifies();
    await sql(location, 'DELETE FROM payloads WHERE seq = ?', (await ledger.get(other)).seq);
    const { status, stdout } = await custody(location, 'verify', '--json');
    expect([status, JSON.parse(stdout).problems]).toMatchObject([1, [{ code: 'payload-missing' }]]);
  });

  it('leaves no index term or keyed digest that was made from the content', async () => {
    const location = await fresh();
    const { runOf, erase, ledger } = await office(location);
    await runOf('bob', 'Go', async (run) => {
      await run.state.write('patient/17', { dose: 3 }, { basedOn: 0 });
      await run.memory.set('ward', 'B');
    });
    const { bytes } = (await storedPayloads(location)).find(({ name }) => name === 'digest');
    const keyed = [
      ['person', 'bob'],
      ['key', 'record', '', 'patient/17'],
    ].map((parts) => ledger.digest(...parts));
    const digests = [JSON.parse(String(bytes)), ...keyed];
    expect(await tracesOf(location, digests)).toEqual(digests);
    await erase({ person: 'bob' });
    expect(await tracesOf(location, digests)).toEqual([]);
    expect(await sql(location, "SELECT 1 FROM postings WHERE term LIKE 'note:%'")).toEqual([]);
  });
});

it("guarantee 8: a request is not done while a reader keeps its bytes in SQLite's files", async () => {
  const location = await freshSqlite();
  const { runOf, ledger, erasures } = await office(location);
  const sought = { run: await runOf('alice', 'a-private-matter') };
  const found = await search(ledger, sought);
  await ledger.transact((transaction) => recordRequest(transaction, { id: transaction.newId() }, sought, found));
  expect(await tracesOf(location, ['a-private-matter'])).toHaveLength(1);
  const open = await reader(location);
  open.begin();

  expect(await enforce(ledger, 50)).toEqual({ expired: 0, erased: 1, cleared: false });
  expect(await erasures()).toMatchObject([{ status: 'unfinished' }]);
  expect(await tracesOf(location, ['a-private-matter'])).toHaveLength(1);

  open.end();
  expect(await enforce(ledger, 50)).toEqual({ expired: 0, erased: 0, cleared: true });
  expect(await erasures()).toMatchObject([{ status: 'done' }]);
  expect(await tracesOf(location, ['a-private-matter'])).toEqual([]);
});
