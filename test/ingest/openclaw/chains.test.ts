import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Sqlite } from '../../../src/sqlite/addon.js';
import { scratch } from '../../support/scratch.js';
import {
  CHILD,
  call,
  events,
  from,
  jsonl,
  MAIN,
  REVIEWER,
  read,
  result,
  routed,
  say,
  spawn,
  task,
  timeAt,
  user,
  write,
  writeDatabase,
  writeFiles,
  zstd,
} from './fixtures.js';

const parent = events('p', [user('pay'), ...spawn('s', 'settle it', CHILD), say('started')]);
const child = events('c', [task('settle it'), call('1', 'transfer'), result('1', 'sent'), say('paid')], 3);
const WHOLE = ['trigger pay', 'action sessions_spawn', 'delegation settle it', 'action transfer'];
const inMain = (messages) => read(writeFiles(scratch(), { [MAIN]: events('p', messages) }));

describe('a sub-agent', () => {
  it('shows a gap alone, which its parent closes', async () => {
    const alone = writeFiles(scratch(), { [CHILD]: child });
    expect((await read(alone)).chain('transfer')).toEqual(['gap', 'action transfer']);
    const both = await read([alone, writeFiles(scratch(), { [MAIN]: parent, [CHILD]: child })]);
    expect(both.chain('transfer')).toEqual(WHOLE);
    expect(both.find('transfer')).toMatchObject({ actor: CHILD, source: { id: '1', conversation: CHILD } });
    expect(both.all('trigger')).toHaveLength(1);
  });

  it('gives the same records once its transcript is renamed and its key forgotten', async () => {
    const folder = writeFiles(scratch(), { [MAIN]: parent, [CHILD]: child });
    const before = await read(folder);
    renameSync(join(folder, 'agents/main/sessions/c.jsonl'), join(folder, 'agents/main/sessions/c.jsonl.deleted.2026'));
    writeFiles(folder, { [MAIN]: parent });
    expect((await read(folder)).records).toEqual(expect.arrayContaining(before.records));
  });

  it('is no trigger when nothing says whose it was', async () => {
    const folder = scratch();
    write(folder, 'agents/main/sessions/c.jsonl.deleted.2026.zst', zstd(jsonl(child)));
    expect((await read(folder)).chain('transfer')).toEqual(['gap', 'action transfer']);
  });

  it('gives the same records, once, from the archive table and its file', async () => {
    const folder = scratch();
    const database = writeDatabase(folder, [
      [MAIN, parent],
      [CHILD, child],
    ]);
    const before = await read(folder);
    const [name, blob] = ['c.jsonl.deleted.2026.zst', zstd(jsonl(child))];
    database.exec(
      "DELETE FROM transcript_events WHERE session_id = 'c'; DELETE FROM session_windows WHERE session_id = 'c'",
    );
    database.prepare("INSERT INTO session_transcript_archives VALUES ('c', ?, 'zstd', ?, ?)").run(CHILD, blob, name);
    database.close();
    write(folder, `agents/main/sessions/${name}`, blob);
    expect(await read(folder)).toMatchObject({ records: before.records, yielded: before.yielded });
  });

  it.each(['blob', 'file'])('is read from cold storage in a %s', async (storage) => {
    const folder = scratch();
    const database = writeDatabase(folder, [
      [MAIN, parent],
      [CHILD, child],
    ]);
    const rows = child.map((event) => ({ kind: 'event', row: { event_json: JSON.stringify(event) } }));
    const packed = zstd(jsonl([{ kind: 'header' }, ...rows]));
    database.exec("DELETE FROM transcript_events WHERE session_id = 'c'");
    database
      .prepare("INSERT INTO session_transcript_cold_archives VALUES ('c', 'ab.jsonl.zst', ?)")
      .run(storage === 'blob' ? packed : null);
    database.close();
    if (storage === 'file') write(folder, 'agents/main/sessions/cold/ab.jsonl.zst', packed);
    expect((await read(folder)).chain('transfer')).toEqual(WHOLE);
  });

  it('has the requester, controller and tools that OpenClaw keeps', async () => {
    const folder = writeFiles(scratch(), { [MAIN]: parent });
    const index = { [MAIN]: { sessionId: 'p' }, [CHILD]: { inheritedToolAllow: ['read'] } };
    write(folder, 'agents/main/sessions/sessions.json', JSON.stringify(index));
    new Sqlite(write(folder, 'state/openclaw.sqlite', ''))
      .exec(`CREATE TABLE subagent_runs (run_id, requester_session_key, controller_session_key);
             INSERT INTO subagent_runs VALUES ('run-of-s', '${REVIEWER}', '${MAIN}')`)
      .close();
    expect((await read(folder)).all('delegation')).toMatchObject([
      { actor: 'main', agent: CHILD, tools: ['read'], payloads: { requester: REVIEWER, controller: MAIN } },
    ]);
  });

  it('does not repeat the messages that a fork inherits', async () => {
    const fork = [{ ...child[0], parentSession: 'p' }, ...parent.slice(1, 3), ...child.slice(1)];
    const found = await read(writeFiles(scratch(), { [MAIN]: parent, [CHILD]: fork }));
    expect(found.all('action')).toHaveLength(2);
    expect(found.chain('transfer')).toEqual(WHOLE);
  });
});

describe('the turn that reports a child', () => {
  const announce = `announce:v1:${CHILD}:run-of-s`;
  const twoPeople = (runs) => [
    from('+15555550101', 'pay'),
    ...spawn('s', 'settle it', CHILD, runs[0]),
    say('started', runs[0]),
    from('+15555550102', 'audit'),
    ...spawn('t', 'check it', 'agent:main:subagent:c2', runs[1]),
    say('also started', runs[1]),
    say('it is paid', runs[2]),
  ];

  it('belongs to the trigger of the spawn, not to the latest', async () => {
    const found = await inMain(twoPeople(['a', 'b', announce]));
    expect(found.chain('it is paid')).toEqual(['trigger pay', 'reply it is paid']);
    expect(found.find('it is paid').causes).toContainEqual(found.find('settle it').key);
  });

  it('is a gap if it could report either of two children, and the trajectory settles it', async () => {
    const folder = writeFiles(scratch(), { [MAIN]: events('p', twoPeople([])) });
    expect((await read(folder)).chain('it is paid')).toEqual(['gap', 'reply it is paid']);
    write(
      folder,
      'agents/main/sessions/p.trajectory.jsonl',
      jsonl([{ type: 'session.started', ts: timeAt(8.5), runId: announce }]),
    );
    expect((await read(folder)).chain('it is paid')).toEqual(['trigger pay', 'reply it is paid']);
  });

  it('reaches a spawn in an earlier session of the conversation', async () => {
    const folder = scratch();
    writeDatabase(folder, [
      [MAIN, parent],
      [MAIN, events('q', [user('hello'), say('hi', 'b'), say('done', announce)], 9)],
    ]).close();
    expect((await read(folder)).chain('done')).toEqual([...WHOLE.slice(0, 3), 'reply done']);
  });

  it('starts with a handoff where the report is in the transcript', async () => {
    const provenance = { kind: 'inter_session', sourceSessionKey: CHILD, sourceTool: 'subagent_announce' };
    const found = await inMain([...twoPeople([]).slice(0, -1), user('paid', { provenance }), say('done')]);
    expect(found.chain('done')).toEqual([...WHOLE.slice(0, 3), 'handoff paid', 'reply done']);
  });

  it('is a gap for a run that nothing explains', async () => {
    expect((await inMain([user('hello'), say('hi', 'a'), say('odd', 'b')])).chain('odd')).toEqual(['gap', 'reply odd']);
  });
});

describe.each([
  ['with', (id) => id],
  ['without', () => undefined],
])('messages between agents, %s run ids', (_, run) => {
  const ask = (id, who, second) => [
    { ...user(who), second },
    call(id, 'sessions_send', { message: 'review' }, run(`a${id}`)),
    result(id, 'accepted', { status: 'accepted', sessionKey: REVIEWER, runId: `r${id}` }),
    say('asked', run(`a${id}`)),
  ];
  const back = [{ ...routed(REVIEWER, 'fine', run('back')), second: 40 }, call('9', 'file', {}, run('back'))];
  const sender = { [MAIN]: events('p', [...ask('1', 'first', 1), ...ask('2', 'second', 20), ...back]) };
  const receiver = {
    [REVIEWER]: events('r', [
      { ...routed(MAIN, 'review', run('r1')), second: 10 },
      say('wrong', run('r1')),
      { ...routed(MAIN, 'review', run('r2')), second: 30 },
      say('fine', run('r2')),
      say('announced', run('unnamed')),
    ]),
  };

  it('chain each turn to the message that caused it, whichever side arrives first', async () => {
    const sides = [writeFiles(scratch(), receiver, 'reviewer'), writeFiles(scratch(), sender)];
    expect((await read(sides[0])).chain('wrong')).toEqual(['gap', 'reply wrong']);
    const found = await read([...sides, writeFiles(writeFiles(scratch(), sender), receiver, 'reviewer')]);
    const sent = ['action sessions_send', 'handoff review'];
    expect(found.chain('wrong')).toEqual(['trigger first', ...sent, 'reply wrong']);
    expect(found.chain('announced')).toEqual(['trigger second', ...sent, 'reply announced']);
    expect(found.chain('file')).toEqual(['trigger second', ...sent, 'handoff fine', 'action file']);
    expect(found.all('trigger')).toHaveLength(2);
    expect(found.all('handoff')).toHaveLength(3);
  });
});
