import { describe, expect, it } from 'vitest';
import { findPerson } from '../../src/authority/people.js';
import { Importer } from '../../src/ingest/import.js';
import { eraseEntries } from '../../src/ledger/erase.js';
import { limits } from '../../src/model/limits.js';
import { allEntries, open } from '../ledger/fixtures.js';
import { action, actions, chain, crew, outcome, record, sourceIds, take } from '../steps/fixtures.js';
import { freshSqlite, onBothStores, sql } from '../support/stores.js';

const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);

async function everyPayload(ledger) {
  return JSON.stringify([...(await ledger.payloads(await allEntries(ledger))).values()]);
}

onBothStores('Importing', (fresh) => {
  it('adds nothing the second time, in this process or another', async () => {
    const location = await fresh();
    const ledger = await open(location);
    expect(await take(ledger, ...crew, ...crew)).toMatchObject({ added: 8, skipped: 8, warnings: [] });
    const size = await ledger.size();
    expect(await take(await open(location), ...crew)).toMatchObject({ added: 0, skipped: 8, warnings: [] });
    expect(await ledger.size()).toBe(size);
  });

  it('adds each record once when two imports race', async () => {
    const location = await fresh();
    const ledgers = [await open(location), await open(location)];
    const [a, b] = await Promise.all(ledgers.map((ledger) => take(ledger, ...crew)));
    expect([a.added + b.added, a.conflicts + b.conflicts]).toEqual([8, 0]);
  });

  it('completes a pending call later', async () => {
    const ledger = await open(await fresh());
    await take(ledger, ...crew);
    expect((await chain(ledger, 'refund')).at(-1)).toMatchObject({ outcome: 'pending' });
    expect(await take(ledger, ...crew, outcome('refund', 'ok', 'done'))).toMatchObject({ added: 1, conflicts: 0 });
    expect((await chain(ledger, 'refund')).at(-1)).toMatchObject({ outcome: 'ok', result: 'done' });
  });

  it('sees no conflict in what an archived source has forgotten, and one in what it has changed', async () => {
    const ledger = await open(await fresh());
    const spawn = (more) =>
      record('delegation', 'spawn', { parent: 'run', agent: 'child', payloads: { task: 'pay' }, ...more });
    await take(ledger, spawn({ person: 'ada', tools: ['pay'], payloads: { task: 'pay', requester: 'main' } }));
    expect(await take(ledger, spawn({}))).toMatchObject({ skipped: 1, conflicts: 0 });
    const changed = [spawn({ tools: ['wire'] }), spawn({ person: 'eve' }), spawn({ payloads: {} })];
    expect(await take(ledger, ...changed)).toMatchObject({ skipped: 0, conflicts: 3 });
  });

  it('records each other version of a record once, and answers with the first', async () => {
    const ledger = await open(await fresh());
    const version = (cents, tool = 'pay') => action('call', 'run', { tool, payloads: { arguments: { cents } } });
    expect(await take(ledger, version(1), version(2), version(2))).toMatchObject({
      ...{ added: 1, conflicts: 1, skipped: 1, leftOut: 0 },
      warnings: [expect.stringMatching(/^log:2: this action differs/)],
    });
    expect(await take(ledger, version(2), version(1), version(1, 'wire'))).toMatchObject({ conflicts: 1, skipped: 2 });
    expect((await chain(ledger, 'call')).at(-1)).toMatchObject({ tool: 'pay', arguments: { cents: 1 }, conflicts: 2 });
  });

  it.each([
    ['content', 'Pay it', async (ledger) => (await chain(ledger, 'first'))[0].id],
    ['person', 'ann', (ledger) => findPerson(ledger, 'ann')],
  ])('does not bring back erased %s as a conflict', async (_, text, idIn) => {
    const location = await fresh();
    const trigger = { ...crew[0], source: { format: 'test', id: 'first' } };
    const ledger = await open(location);
    await take(ledger, trigger);
    const { seq } = await ledger.get(await idIn(ledger));
    await eraseEntries(ledger, [seq]);
    expect(await take(await open(location), trigger)).toMatchObject({ added: 0, skipped: 1, conflicts: 0 });
    expect(await everyPayload(ledger)).not.toContain(text);
  });

  it('keeps a 10 MB result whole', async () => {
    const ledger = await open(await fresh());
    const result = 'a line of "output", é\n'.repeat(480_000);
    expect(await take(ledger, [action('call', 'run'), outcome('call', 'ok', result)])).toMatchObject({ added: 2 });
    expect((await chain(ledger, 'call')).at(-1).result === result).toBe(true);
  });

  const LIMITS = {
    'payload size': [(over) => outcome('call', 'ok', ' '.repeat(limits.payloadBytes - 2 + over)), '64 MiB'],
    nesting: [(over) => outcome('call', 'ok', nested(limits.nestingDepth + over)), '128 levels'],
    "a tool's name": [(over) => action('other', 'run', { tool: 'x'.repeat(limits.nameChars + over) }), '1024'],
    "a person's name": [(over) => action('other', 'run', { person: 'x'.repeat(limits.nameChars + over) }), '1024'],
  };
  it.each(Object.entries(LIMITS))(
    'takes %s at its limit, and past it leaves out that record alone',
    async (_, [make, words]) => {
      const ledger = await open(await fresh());
      const summary = await take(
        ledger,
        action('before', 'run'),
        [action('call', 'run'), make(1)],
        action('last', 'run'),
      );
      expect(summary).toMatchObject({ added: 3, leftOut: 1, warnings: [expect.stringMatching(`^log:2: .*${words}`)] });
      expect(sourceIds(await actions(ledger)).sort()).toEqual(['before', 'call', 'last']);
      expect(await take(ledger, make(0))).toMatchObject({ added: 1, leftOut: 0 });
    },
  );
});

describe('Importing', () => {
  it('keeps names and content out of the permanent entries, and credentials out of everything', async () => {
    const ledger = await open(await freshSqlite());
    const token = `ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}`;
    const leaking = (n) => action('leak', 'ann-asks', { payloads: { arguments: { command: `login ${token}`, n } } });
    expect(await take(ledger, ...crew, leaking(1), leaking(1), leaking(2))).toMatchObject({ skipped: 1, conflicts: 1 });
    expect((await chain(ledger, 'leak')).at(-1).arguments.command).toMatch(/^login \[redacted: .+\]$/);
    expect(await everyPayload(ledger)).not.toContain(token);
    expect(JSON.stringify(await allEntries(ledger))).not.toMatch(/"ann"|"clerk"|read file|Pay it|ann-asks/);
  });

  it.each([Number.NaN, -1, 1e18])('takes a record whose time is %d as one without a time', async (at) => {
    const ledger = await open(await freshSqlite(), 'create', () => 86_400_000);
    expect(await take(ledger, action('call', 'run', { at }))).toMatchObject({ added: 1 });
    expect(await actions(ledger)).toMatchObject([{ time: '1970-01-02T00:00:00.000Z' }]);
  });

  it('names the field of a record that is wrong', async () => {
    const summary = await take(await open(await freshSqlite()), record('decision', 'odd', { confidence: 2 }));
    expect(summary).toMatchObject({ added: 0, leftOut: 1, warnings: [expect.stringContaining('confidence')] });
  });

  it('lists a thousand warnings, and counts the rest', async () => {
    const heard = [];
    const importer = new Importer(await open(await freshSqlite()), (warning) => heard.push(warning));
    await importer.take(Array.from({ length: 1005 }, () => ({ file: 'log', part: 'row 3', problem: 'it is torn.' })));
    expect([importer.summary.leftOut, heard.length]).toEqual([1005, 1005]);
    expect(importer.summary.warnings.slice(999)).toEqual([
      'log: row 3: it is torn.',
      '5 more warnings are not listed.',
    ]);
  });

  it('ends when the store fails, rather than call the input bad', async () => {
    const location = await freshSqlite();
    const ledger = await open(location);
    await sql(location, 'DROP TABLE payloads');
    await expect(take(ledger, ...crew)).rejects.toMatchObject({ code: 'unavailable' });
  });
});
