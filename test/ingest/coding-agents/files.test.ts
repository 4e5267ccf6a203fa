import { appendFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { json } from '../../support/cli.js';
import { corpus, withCorpus } from '../../support/needs.js';
import { scratch } from '../../support/scratch.js';
import { claude, codex, folderOf, idAt, jsonl, Read, read, SESSION, write } from './fixtures.js';

const { user, answer, call, result, say } = claude;
const transcripts = {
  'Claude Code': claude.lines('m', [
    ...[user('Gö.'), answer('one', { type: 'text', text: 'I will.' }, 'tool_use'), call('a', 'Bash', {}, 'one')],
    ...[call('b', 'Bash', {}, 'one'), result('a'), result('b'), say('Done.')],
  ]),
  Codex: codex.lines({ id: idAt(0) }, [
    ...[...codex.turn(idAt(1), 'Gö.'), codex.call('a'), codex.call('b')],
    ...[codex.result('a', 'x'), codex.result('b', 'x'), ...codex.say('Done.')],
  ]),
};

describe.each(Object.entries(transcripts))('a transcript of %s', (_, lines) => {
  const text = jsonl(lines);
  const whole = async () => (await read({ file: text })).byKey;

  it('is followed to the same records, each once, wherever the writer pauses', async () => {
    const [file, seen, found, bytes] = [write(scratch(), 'file', ''), new Map(), new Read(), Buffer.from(text)];
    for (let at = 0; at < bytes.length; at += 37) {
      appendFileSync(file, bytes.subarray(at, at + 37));
      await found.from(file, seen);
    }
    expect([found.byKey, found.problems, found.yielded]).toEqual([await whole(), [], found.byKey.size]);
  });

  it('is followed again after a long silence', async () => {
    const [file, seen, found] = [write(scratch(), 'file', jsonl(lines.slice(0, -4))), new Map(), new Read()];
    utimesSync(file, 1, 1);
    await found.from(file, seen);
    appendFileSync(file, jsonl(lines.slice(-4)));
    await found.from(file, seen);
    expect([found.byKey, found.yielded]).toEqual([await whole(), found.byKey.size]);
  });

  it('gives no other record when it is imported unfinished', async () => {
    const found = new Read();
    for (let count = 1; count <= lines.length; count++) await found.from(folderOf({ file: lines.slice(0, count) }));
    expect(found.byKey).toEqual(await whole());
  });

  it.each([
    ['CRLF and a byte-order mark', `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`],
    ['an array', JSON.stringify(lines, null, 2)],
    ['gzip', gzipSync(text)],
  ])('reads the same as %s', async (_, content) => {
    expect((await new Read().from(write(scratch(), 'file', content))).byKey).toEqual(await whole());
  });
});

it("opens only the transcripts in the hosts' own folders", async () => {
  const project = 'claude/projects/-home-ann-shop';
  const others = [
    ...['claude/settings.json', `${project}/memory/MEMORY.md`, `${project}/sessions-index.json`],
    ...[`${project}/${SESSION}/tool-results/a.txt`, `${project}/${SESSION}/subagents/agent-a.meta.json`],
    ...['codex/auth.json', 'codex/history.jsonl', 'codex/log/codex.log'],
  ];
  const found = await read({
    ...Object.fromEntries(others.map((name) => [name, 'not a transcript'])),
    [`${project}/${SESSION}.jsonl`]: transcripts['Claude Code'],
    'codex/sessions/2026/03/02/rollout.jsonl': transcripts.Codex,
  });
  expect([found.requests, found.problems]).toEqual([['Gö.', 'Gö.'], []]);
});

withCorpus('the public transcripts', () => {
  it('give their calls to the right agents, and add nothing a second time', async () => {
    const place = { data: scratch() };
    const paths = ['claude-code', 'codex'].map((name) => join(corpus, 'traces', name));
    expect(await json(place, 'import', ...paths)).toMatchObject([{ warnings: [] }]);
    expect(await json(place, 'import', ...paths)).toMatchObject([{ added: 0, conflicts: 0 }]);
    const callers = new Map();
    for (const { id } of await json(place, 'actions')) {
      const [{ chain }] = await json(place, 'why', id);
      const caller = chain.at(-2);
      expect(chain[0].kind).toBe('trigger');
      callers.set(caller.id, [...(callers.get(caller.id) ?? [caller.agent]), chain.at(-1).tool]);
    }
    expect([...callers.values()]).toEqual([
      ['claude-code', 'Agent', 'Agent', 'Agent'],
      ['Explore', 'Glob', 'Bash', 'Bash', 'Bash'],
      ['Explore', 'Glob'],
      ['Explore', 'Glob', 'Grep', 'Grep'],
      ['codex', 'exec_command'],
    ]);
  });
});
