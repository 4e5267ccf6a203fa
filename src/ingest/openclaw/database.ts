import { dirname, join } from 'node:path';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { Sqlite } from '../../sqlite/addon.js';
import { objectIn, textIn } from '../fields.js';
import type { InputLocation } from '../record.js';
import { decode, parseEvent, parseLines, readDocument, type Transcript, type TranscriptLine } from './events.js';
import { ifAbsent, openSnapshot } from './snapshot.js';

interface EventRow {
  readonly seq: number;
  readonly event_json: string | null;
  readonly event_zstd?: Buffer | null;
}

interface ArchiveRow {
  readonly rowid: number;
  readonly session_id: string;
  readonly session_key?: string;
  readonly archive_name: string;
  readonly encoding?: string;
}

/** An agent's `openclaw-agent.sqlite`. */
export interface AgentDatabase {
  readonly database: Sqlite.Database;
  readonly file: string;
  readonly agent: string;
}

/** The session key of every session that the database remembers, by session id. */
export function sessionKeysIn(database: Sqlite.Database): [string, string][] {
  return ['session_transcript_archives', 'session_windows'].flatMap((table) =>
    rowsOf<{ id: string; key: string }>(database, table, 'session_id AS id, session_key AS key').map(
      ({ id, key }): [string, string] => [id, key],
    ),
  );
}

export function liveTranscripts({ database, file, agent }: AgentDatabase): Transcript[] {
  if (!hasTable(database, 'transcript_events')) {
    // The older generation keeps a database of this name for other things.
    if (!hasTable(database, 'session_windows')) return [];
    throw new CustodyError('invalid-input', 'It has sessions but no table transcript_events. Upgrade Custody.');
  }
  const sessions = database.prepare<[], { session: string; signature: string }>(
    `SELECT session_id AS session, count(*) || '/' || max(seq) || '/' || max(rowid) AS signature
     FROM transcript_events GROUP BY session_id ORDER BY min(rowid)`,
  );
  const events = database.prepare<[string], EventRow>(
    'SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq',
  );
  return sessions.all().map(({ session, signature }) => {
    const part = `transcript_events, session ${session}`;
    const lines = async (): Promise<TranscriptLine[]> =>
      events.all(session).map((row) => lineOf(row, { file, part: `${part}, seq ${row.seq}` }));
    return { place: { file, part }, agent, session, signature, lines };
  });
}

/** Deleted and reset sessions. The signature is the name of the file that OpenClaw publishes with the same content. */
export function archivedTranscripts({ database, file, agent }: AgentDatabase): Transcript[] {
  const table = 'session_transcript_archives';
  return rowsOf<ArchiveRow>(database, table, 'rowid, session_id, archive_name, encoding').map((row) => {
    const place = { file, part: `${table}, ${row.archive_name}` };
    const lines = async (): Promise<TranscriptLine[]> =>
      parseLines(decode(blobOf(database, table, row) ?? Buffer.alloc(0), row.encoding === 'zstd'), place);
    return { place, agent, session: row.session_id, signature: row.archive_name, lines };
  });
}

/** Idle sessions whose rows OpenClaw has packed into one blob or file. */
export function coldTranscripts({ database, file, agent }: AgentDatabase): Transcript[] {
  const table = 'session_transcript_cold_archives';
  return rowsOf<ArchiveRow>(database, table, 'rowid, session_id, archive_name').map((row) => {
    const place = { file, part: `${table}, ${row.archive_name}` };
    const lines = async (): Promise<TranscriptLine[]> => {
      const blob = blobOf(database, table, row);
      const text = blob ? decode(blob, true) : await readDocument(coldFile(file, row.archive_name));
      return parseLines(text, place).flatMap(unpackColdLine);
    };
    return { place, agent, session: row.session_id, signature: row.archive_name, lines };
  });
}

export function rowsOf<Row>(database: Sqlite.Database, table: string, columns: string): Row[] {
  return hasTable(database, table) ? database.prepare<[], Row>(`SELECT ${columns} FROM ${table}`).all() : [];
}

function hasTable(database: Sqlite.Database, table: string): boolean {
  return database.prepare("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?").get(table) !== undefined;
}

function blobOf(database: Sqlite.Database, table: string, { rowid }: ArchiveRow): Buffer | null | undefined {
  return database
    .prepare<[number], Buffer | null>(`SELECT archive_blob FROM ${table} WHERE rowid = ?`)
    .pluck()
    .get(rowid);
}

function lineOf(row: EventRow, place: InputLocation): TranscriptLine {
  try {
    return parseEvent(row.event_zstd ? decode(row.event_zstd, true) : (row.event_json ?? ''), place);
  } catch (error) {
    return { place, problem: messageOf(error) };
  }
}

function coldFile(databaseFile: string, name: string): string {
  if (!/^[\w.]+\.zst$/.test(name)) throw new CustodyError('invalid-input', 'This is not the name of an archive.');
  return join(dirname(databaseFile), '..', 'sessions', 'cold', name);
}

function unpackColdLine(line: TranscriptLine): TranscriptLine[] {
  if (!('event' in line)) return [line];
  return line.event.kind === 'event' ? [parseEvent(textIn(objectIn(line.event.row).event_json) ?? '', line.place)] : [];
}

export interface Ownership {
  /** The session that gets the child's result. */
  readonly requester: string | null;
  /** The session that may steer and stop the child. */
  readonly controller: string | null;
}

/** `subagent_runs`, by run id. The same database holds private keys, so no other table or column is read. */
export async function readRegistry(file: string): Promise<Map<string, Ownership>> {
  const database = await openSnapshot(file).catch(ifAbsent);
  if (!database) return new Map();
  try {
    const columns = 'run_id AS id, requester_session_key AS requester, controller_session_key AS controller';
    return new Map(rowsOf<Ownership & { id: string }>(database, 'subagent_runs', columns).map((row) => [row.id, row]));
  } finally {
    database.close();
  }
}
