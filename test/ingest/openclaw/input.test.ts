import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { isOpenClawFolder } from '../../../src/ingest/openclaw/index.js';
import { limits } from '../../../src/model/limits.js';
import { scratch } from '../../support/scratch.js';
import {
  call,
  events,
  jsonl,
  MAIN,
  read,
  result,
  say,
  user,
  write,
  writeDatabase,
  writeFiles,
  zstd,
  zstdSpaces,
} from './fixtures.js';

const session = events('p', [
  user('one'),
  call('1', 'read'),
  result('1', 'é'),
  say('done'),
  user('two'),
  call('2', 'pay'),
]);
const clean = jsonl(session);
const TRANSCRIPT = 'agents/main/sessions/p.jsonl';

function folderWith(content, path = TRANSCRIPT) {
  const folder = writeFiles(scratch(), { [MAIN]: session });
  write(folder, path, content);
  return folder;
}

const breaking = (line) =>
  clean
    .split('\n')
    .with(line - 1, '{"type":"mess')
    .join('\n');

it('knows a state folder from other paths', () => {
  const folder = folderWith(clean);
  const traces = scratch();
  write(traces, 'agents/trace.json', '{}');
  const paths = [folder, traces, join(folder, TRANSCRIPT), join(folder, 'absent')];
  expect(paths.map(isOpenClawFolder)).toEqual([true, false, false, false]);
});

it.each([
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['a byte-order mark', `\ufeff${clean}`],
  ['blank lines', clean.replaceAll('\n', '\n \n')],
  ['pretty-printed events', session.map((event) => `${JSON.stringify(event, null, 2)}\n`).join('')],
  ['no final newline', clean.trimEnd()],
])('reads a transcript with %s like a clean one', async (_, text) => {
  expect(await read(folderWith(text))).toMatchObject({
    records: (await read(folderWith(clean))).records,
    problems: [],
  });
});

describe('bad input', () => {
  it('costs a broken line alone', async () => {
    const folder = folderWith(breaking(4));
    const found = await read(folder);
    expect(found.problems).toEqual([
      { file: join(folder, TRANSCRIPT), line: 4, problem: expect.stringContaining('JSON') },
    ]);
    expect(found.chain('done')).toEqual(['trigger one', 'reply done']);
  });

  it('leaves a gap for a broken prompt, which a repaired file closes', async () => {
    const broken = folderWith(breaking(6));
    expect((await read(broken)).chain('pay')).toEqual(['gap', 'action pay']);
    expect((await read([broken, folderWith(clean)])).chain('pay')).toEqual(['trigger two', 'action pay']);
  });

  it.each([
    ['a half-written last line', TRANSCRIPT, `${clean}{"type":"me`, /cut short/],
    ['a message with no id', TRANSCRIPT, `${clean}{"type":"message"}\n`, /no "id"/],
    ['an unknown role', TRANSCRIPT, clean.replace('"user"', '"User"'), /no "role"/],
    ['a message of another type', TRANSCRIPT, clean.replace('"message"', '"Message"'), /"type"/],
    ['a file of another kind', 'agents/main/sessions/x.jsonl', 'a,b\n1,2\n', /No line is an OpenClaw event/],
    ['a broken index', 'agents/main/sessions/sessions.json', '{', /not a JSON object/],
    ['a broken database', 'agents/main/agent/openclaw-agent.sqlite', 'text'.repeat(99), /not a database/],
    ['a broken registry', 'state/openclaw.sqlite', 'text'.repeat(99), /not a database/],
    [
      'a cut archive',
      'agents/main/sessions/x.jsonl.deleted.1.zst',
      zstd(clean).subarray(0, 50),
      /zstd data is damaged/,
    ],
    [
      'an archive past the limit',
      'agents/main/sessions/x.jsonl.deleted.1.zst',
      zstdSpaces(limits.documentBytes + 1),
      /256 MiB/,
    ],
  ])('reports %s and keeps the rest', async (_, path, content, cause) => {
    const folder = folderWith(content, path);
    const found = await read(folder);
    expect(found.problems).toMatchObject([{ file: join(folder, path), problem: expect.stringMatching(cause) }]);
    expect(found.all('action')).toHaveLength(2);
  });

  it('reads a compressed row, and names a damaged one', async () => {
    const folder = scratch();
    const database = writeDatabase(folder, [[MAIN, session]]);
    const compress = database.prepare('UPDATE transcript_events SET event_json = NULL, event_zstd = ? WHERE seq = ?');
    compress.run(zstd(JSON.stringify(session[2])), 2);
    compress.run(Buffer.from('not a zstd frame, though long enough'), 3);
    database.close();
    const found = await read(folder);
    expect(found.problems).toMatchObject([{ part: 'transcript_events, session p, seq 3' }]);
    expect(found.chain('read')).toEqual(['trigger one', 'action read']);
  });

  it('ends on events that are their own parents', async () => {
    const looped = jsonl(session.map((event) => ({ ...event, parentId: event.id })));
    expect((await read(folderWith(looped))).chain('pay')).toEqual(['trigger two', 'action pay']);
  });
});

it('follows a file: only what is new, and a half-written line when it is whole', async () => {
  const [folder, seen] = [folderWith(clean.slice(0, -20)), new Map()];
  expect(await read(folder, seen)).toMatchObject({ problems: [], yielded: 7 });
  expect((await read(folder, seen)).yielded).toBe(0);
  appendFileSync(join(folder, TRANSCRIPT), clean.slice(-20));
  expect((await read(folder, seen)).records.map(({ kind }) => kind)).toEqual(['decision', 'action']);
});
