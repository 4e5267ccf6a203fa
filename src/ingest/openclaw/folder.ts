import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { messageOf } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import type { Place, Reading } from '../record.js';
import type { Children } from './context.js';
import { archivedTranscripts, coldTranscripts, liveTranscripts, rowsOf, sessionKeysIn } from './database.js';
import type { Transcript } from './events.js';
import { listIn, objectIn, textIn } from './fields.js';
import { fileTranscripts, namesIn, parseOrNothing, readSessionIndex, sessionsOf } from './files.js';
import { readRegistry } from './registry.js';
import { ifAbsent, openSnapshot, signatureOf } from './snapshot.js';

/** What a state folder holds at one moment. Its transcripts can be read until it is closed. */
export class Folder {
  readonly transcripts: Transcript[] = [];
  readonly problems: Reading[] = [];
  readonly #tools = new Map<string, string[]>();
  readonly #databases: Sqlite.Database[] = [];
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  /** The signature of each agent's files, by agent id. */
  async signatures(): Promise<Map<string, string>> {
    const signatures = new Map<string, string>();
    for (const agent of await namesIn(join(this.#path, 'agents'))) {
      const { database, sessions } = this.#filesOf(agent);
      await this.attempt({ file: sessions }, async () => {
        const files = (await namesIn(sessions)).map((name) => join(sessions, name));
        signatures.set(agent, await signatureOf(database, `${database}-wal`, ...files));
      });
    }
    return signatures;
  }

  /** An agent may have files of both generations, as it does after an upgrade. */
  async openAgent(agent: string): Promise<void> {
    const { database: file, sessions } = this.#filesOf(agent);
    const keys = new Map<string, string>();
    const found: Transcript[][] = [];
    const index = join(sessions, 'sessions.json');
    await this.attempt({ file: index }, async () => {
      for (const [key, entry] of await readSessionIndex(index)) {
        for (const session of sessionsOf(entry)) keys.set(session, key);
        this.#noteTools(key, entry);
      }
    });
    await this.attempt({ file }, async () => {
      const database = await openSnapshot(file).catch(ifAbsent);
      if (!database) return;
      this.#databases.push(database);
      for (const [session, key] of sessionKeysIn(database)) keys.set(session, key);
      for (const row of rowsOf<{ key: string; json: string }>(
        database,
        'session_nodes',
        'session_key AS key, entry_json AS json',
      )) {
        this.#noteTools(row.key, objectIn(parseOrNothing(row.json)));
      }
      for (const list of [liveTranscripts, coldTranscripts, archivedTranscripts])
        found.push(list({ database, file, agent }));
    });
    const archived = new Set(found.flat().map(({ signature }) => signature));
    await this.attempt({ file: sessions }, async () => found.push(await fileTranscripts(sessions, agent, archived)));
    for (const transcript of found.flat()) this.transcripts.push({ ...transcript, key: keys.get(transcript.session) });
  }

  /** Call it after the agents are open, so that it is no older than their spawns. */
  async children(): Promise<Children> {
    const file = join(this.#path, 'state', 'openclaw.sqlite');
    return { tools: this.#tools, ownership: (await this.attempt({ file }, () => readRegistry(file))) ?? new Map() };
  }

  /** One unreadable file must not cost the rest. */
  async attempt<Result>(place: Place, read: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await read();
    } catch (error) {
      this.problems.push({ ...place, problem: messageOf(error) });
      return undefined;
    }
  }

  close(): void {
    for (const database of this.#databases) database.close();
  }

  #filesOf(agent: string): { database: string; sessions: string } {
    const folder = join(this.#path, 'agents', agent);
    return { database: join(folder, 'agent', 'openclaw-agent.sqlite'), sessions: join(folder, 'sessions') };
  }

  #noteTools(key: string, entry: JsonObject): void {
    const tools = listIn(entry.inheritedToolAllow).flatMap((tool) => textIn(tool) ?? []);
    if (tools.length > 0) this.#tools.set(key, tools);
  }
}
