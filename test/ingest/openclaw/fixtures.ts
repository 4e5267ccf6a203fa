import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readOpenClaw } from '../../../src/ingest/openclaw/index.js';
import { Sqlite } from '../../../src/sqlite/addon.js';

export const MAIN = 'agent:main:main';
export const CHILD = 'agent:main:subagent:c1';
export const REVIEWER = 'agent:reviewer:main';
const START = Date.parse('2026-03-02T09:00:00Z');

const ofRun = (runId) => (runId ? { __openclaw: { runId } } : {});
export const user = (content, more = {}) => ({ role: 'user', content, ...more });
export const from = (senderId, content) => user(content, { __openclaw: { senderId } });
export const say = (text, runId?) => ({ role: 'assistant', content: [{ type: 'text', text }], ...ofRun(runId) });
export const call = (id, name, args = {}, runId?) => ({
  role: 'assistant',
  content: [{ type: 'toolCall', id, name, arguments: args }],
  ...ofRun(runId),
});
export const result = (toolCallId, text, details = {}) => ({
  role: 'toolResult',
  toolCallId,
  content: [{ type: 'text', text }],
  details,
});
export const spawn = (id, task, childSessionKey, runId?) => [
  call(id, 'sessions_spawn', { task }, runId),
  result(id, 'accepted', { status: 'accepted', childSessionKey, runId: `run-of-${id}` }),
];
export const task = (text) => user(`[Subagent Context] You are a subagent.\n\n[Subagent Task]\n\n${text}\n\nBegin.`);
export const routed = (sourceSessionKey, text, runId?) =>
  user(`[Inter-session message] sourceSession=${sourceSessionKey}\nThis content was routed by OpenClaw.\n${text}`, {
    provenance: { kind: 'inter_session', sourceSessionKey, sourceTool: 'sessions_send' },
    idempotencyKey: runId && `${runId}:user`,
  });

export const timeAt = (second) => new Date(START + second * 1000).toISOString();

/** A session's events, one second apart unless a message gives its own `second`. */
export function events(session, messages, start = 0) {
  let now = start;
  return [
    { type: 'session', id: session, timestamp: timeAt(start) },
    ...messages.map(({ second, ...message }, index) => {
      now = second ?? now + 1;
      const [id, parentId] = [`${session}-${index}`, index > 0 ? `${session}-${index - 1}` : null];
      return {
        type: 'message',
        id,
        parentId,
        timestamp: timeAt(now),
        message: { ...message, timestamp: START + now * 1000 },
      };
    }),
  ];
}

export const jsonl = (list) => list.map((event) => `${JSON.stringify(event)}\n`).join('');

export function write(folder, path, content) {
  const file = join(folder, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  return file;
}

/** The older generation: session key to events. */
export function writeFiles(folder, sessions, agent = 'main') {
  const index = {};
  for (const [key, list] of Object.entries<{ id: string }[]>(sessions)) {
    index[key] = { sessionId: list[0].id };
    write(folder, `agents/${agent}/sessions/${list[0].id}.jsonl`, jsonl(list));
  }
  write(folder, `agents/${agent}/sessions/sessions.json`, JSON.stringify(index));
  return folder;
}

/** The newer generation, left open. Each session is a session key and events. */
export function writeDatabase(folder, sessions, agent = 'main') {
  const database = new Sqlite(write(folder, `agents/${agent}/agent/openclaw-agent.sqlite`, ''));
  database.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session_nodes (session_key, entry_json);
    CREATE TABLE session_windows (session_id, session_key);
    CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, PRIMARY KEY (session_id, seq));
    CREATE TABLE session_transcript_archives (session_id, session_key, encoding, archive_blob, archive_name);
    CREATE TABLE session_transcript_cold_archives (session_id, archive_name, archive_blob);`);
  for (const [key, list] of sessions) {
    database.prepare('INSERT INTO session_windows VALUES (?, ?)').run(list[0].id, key);
    const insert = database.prepare('INSERT INTO transcript_events VALUES (?, ?, ?, NULL)');
    for (const [seq, event] of list.entries()) insert.run(list[0].id, seq, JSON.stringify(event));
  }
  return database;
}

const FRAME_HEADER = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38]);

function block(type, size, content, isLast) {
  const header = Buffer.alloc(3);
  header.writeUIntLE(size * 8 + type * 2 + Number(isLast), 0, 3);
  return Buffer.concat([header, content]);
}

/** A zstd frame of one stored block (RFC 8878), as Node 20 has no compressor. */
export function zstd(text) {
  return Buffer.concat([FRAME_HEADER, block(0, Buffer.byteLength(text), Buffer.from(text), true)]);
}

/** A small zstd frame that expands to at least this many spaces. */
export function zstdSpaces(bytes) {
  const count = Math.ceil(bytes / 2 ** 17);
  const blocks = Array.from({ length: count }, (_, index) => block(1, 2 ** 17, Buffer.from(' '), index === count - 1));
  return Buffer.concat([FRAME_HEADER, ...blocks]);
}

/** Reads folders one after another. It throws if one key is given two different records. */
export async function read(folders, seen?) {
  const byKey = new Map();
  const problems = [];
  let yielded = 0;
  for (const folder of [folders].flat()) {
    for await (const reading of readOpenClaw(folder, seen)) {
      if ('problem' in reading) problems.push(reading);
      for (const record of 'records' in reading ? reading.records : []) {
        const [now, before] = [record, byKey.get(String(record.key)) ?? record].map((one) => JSON.stringify(one));
        if (now !== before) throw new Error(`Conflict:\n${before}\n${now}`);
        byKey.set(String(record.key), record);
        yielded++;
      }
    }
  }
  const records = [...byKey.values()];
  const label = (record) => record.tool ?? record.payloads?.content ?? record.payloads?.task;
  const find = (name) => records.findLast((record) => label(record) === name);
  /** From the trigger, or the gap, down to the step with this tool name or text. */
  const chain = (name) => {
    const steps = [find(name)];
    while (steps[0]?.parent) steps.unshift(byKey.get(String(steps[0].parent)));
    return steps.map((step) => (step ? `${step.kind} ${label(step)}` : 'gap'));
  };
  return { records, problems, yielded, find, chain, all: (kind) => records.filter((record) => record.kind === kind) };
}

/** The name, time and hash of everything in a folder. */
export function fingerprint(folder) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => {
    const stats = statSync(join(folder, name));
    const content = stats.isFile() ? readFileSync(join(folder, name)) : '';
    return [name, stats.mtimeMs, createHash('sha256').update(content).digest('hex')];
  });
}
