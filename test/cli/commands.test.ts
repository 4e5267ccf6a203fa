import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { line, request, spanId, toolSpan } from '../ingest/otlp/fixtures.js';
import { headOf, open } from '../ledger/fixtures.js';
import { action, crew, outcome, record, sourceIds, take } from '../steps/fixtures.js';
import { custody, json, lines, start } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

it('exits with 2 from a partial import, says where and why, and keeps the good records', async () => {
  const [location, cwd] = [await freshSqlite(), scratch()];
  const deep = toolSpan(3, { 'gen_ai.tool.call.result': '['.repeat(200) + ']'.repeat(200) });
  writeFileSync(join(cwd, 'spans.jsonl'), [line(2), '{"broken', JSON.stringify(request(deep)), line(4), ''].join('\n'));
  mkdirSync(join(cwd, 'empty'));
  const { status, stdout, stderr } = await custody(
    { ...location, cwd },
    'import',
    'spans.jsonl',
    'absent',
    'empty',
    '--json',
  );
  expect(status).toBe(2);
  const [{ warnings }, ...more] = lines(stdout);
  expect(more).toEqual([]);
  expect(warnings).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^spans.jsonl:2: /),
      'absent: there is no such file or folder.',
      'empty: the folder is empty.',
    ]),
  );
  for (const warning of warnings) expect(stderr).toContain(warning);
  expect(sourceIds(await json(location, 'actions'))).toEqual([2, 3, 4].map(spanId));
});

it('reads a folder that links to itself once, and passes over its own data', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'spans.jsonl'), `${line(2)}\n`);
  symlinkSync(cwd, join(cwd, 'again'));
  expect(await json({ cwd }, 'import', '.')).toMatchObject([{ added: 3, skipped: 0, warnings: [] }]);
});

it('passes the filters on, links people, and refuses bad usage with 2', async () => {
  const location = await freshSqlite();
  await take(await open(location), ...crew, action('fine', 'bob-asks', { at: 7000.456 }));
  const listed = async (...args) => sourceIds(await json(location, ...args));
  expect(await listed('actions', '--limit', '2')).toEqual(['pay', 'fine']);
  expect(await listed('actions', '--agent', 'lead', '--tool', 'pay', '--run', 'refund')).toEqual(['refund', 'fine']);
  const shown = '1970-01-01T00:00:07.000Z';
  expect(await listed('actions', '--since', shown, '--until', shown)).toEqual(['fine']);
  expect(await json(location, 'person', 'link', 'ann', 'bob')).toMatchObject([{ name: 'ann' }]);
  expect(await listed('runs', '--person', 'bob')).toEqual(['ann-asks', 'bob-asks']);
  for (const args of [
    ['runs', '--since', '01/02/2027'],
    ['runs', '--limit', '0'],
    ['why', 'absent'],
  ]) {
    expect(await custody(location, ...args)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/^error: /),
    });
  }
});

it('escapes the control characters of recorded text, wherever it is printed', async () => {
  const location = await freshSqlite();
  const text = 'a\x1b[2J\x07\x9b\r\n\u202eb';
  await take(
    await open(location),
    record('trigger', text, { person: text, agent: text, channel: text, payloads: { content: text } }),
    record('delegation', 'on', { parent: text, agent: text, tools: [text], payloads: { task: text } }),
    action('call', 'on', { tool: text, payloads: { arguments: { [text]: text } } }),
    outcome('call', 'ok', text),
  );
  for (const args of [
    ['runs'],
    ['actions'],
    ['why', 'call'],
    ['why', 'call', '--json'],
    ['why', `${text}?`],
    ['import', text],
  ]) {
    const { stdout, stderr } = await custody(location, ...args);
    expect(stdout + stderr, args[0]).toContain('a\\u001b[2J\\u0007\\u009b\\r');
    expect((stdout + stderr).replaceAll('\n', ''), args[0]).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  }
  expect(await json(location, 'runs')).toMatchObject([{ content: text }]);
});

onBothStores('import --follow', (fresh) => {
  it.each(['SIGINT', 'SIGTERM'])(
    'keeps up with a growing folder, and on %s stops with all of it signed',
    async (signal) => {
      const [location, folder] = [await fresh(), scratch()];
      const ledger = await open(location);
      const reaches = (count) => expect.poll(() => ledger.under(['k:action']), { timeout: 60_000 }).toHaveLength(count);
      const file = join(folder, 'spans.jsonl');
      writeFileSync(file, `${line(2)}\n${line(3).slice(0, 99)}`);
      const { child, seen, ended } = start(location, 'import', folder, '--follow', '--json');
      await reaches(1);
      appendFileSync(file, `${line(3).slice(99)}\n`);
      writeFileSync(join(folder, 'new.jsonl'), `${line(4)}\n`);
      await reaches(3);
      appendFileSync(file, `${line(5)}\n`);
      child.kill(signal);
      expect([await ended, seen.stderr]).toEqual([0, '']);
      expect(lines(seen.stdout)).toMatchObject([{ added: 9, skipped: 0, warnings: [] }]);
      expect(headOf((await ledger.store.tables.latestCheckpoint()).note).size).toBe(await ledger.size());
    },
  );
});
