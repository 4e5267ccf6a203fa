import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import type { Sqlite } from '../../sqlite/addon.js';
import { listIn, objectIn, parseOrNothing, textIn } from '../fields.js';
import type { InputLocation, ReadResult } from '../record.js';
import {
  archivedTranscripts,
  coldTranscripts,
  liveTranscripts,
  readRegistry,
  rowsOf,
  sessionKeysIn,
} from './database.js';
import type { Transcript } from './events.js';
import { fileTranscripts, namesIn, readSessionIndex, sessionsOf } from './files.js';
import { FirstHandIds, PLUGIN_FOLDER, SECRET_FILE } from './first-hand.js';
import { FirstHandIndex } from './first-hand-index.js';
import { ifAbsent, openSnapshot, signatureOf } from './snapshot.js';
import type { SubagentFacts } from './turns.js';

/** What a state folder holds at one moment. Its transcripts can be read until it is closed. */
export class Folder {
  readonly transcripts: Transcript[] = [];
  readonly problems: ReadResult[] = [];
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
    // Files are listed before their keys are read, so that a session that starts meanwhile is not found without one.
    const files = (await this.attempt({ file: sessions }, () => fileTranscripts(sessions, agent))) ?? [];
    const index = join(sessions, 'sessions.json');
    for (const [key, entry] of (await this.attempt({ file: index }, () => readSessionIndex(index))) ?? []) {
      for (const session of sessionsOf(entry)) keys.set(session, key);
      this.#noteTools(key, entry);
    }
    const stored = (await this.attempt({ file }, () => this.#openDatabase(file, agent, keys))) ?? [];
    const archives = new Set(stored.map(({ signature }) => signature));
    for (const transcript of [...stored, ...files.filter(({ place }) => !archives.has(basename(place.file)))]) {
      this.transcripts.push({ ...transcript, key: keys.get(transcript.session) });
    }
  }

  /** Call it after `openAgent`, so that the registry knows of every spawn in the transcripts. */
  async children(): Promise<SubagentFacts> {
    const file = join(this.#path, 'state', 'openclaw.sqlite');
    return { tools: this.#tools, ownership: (await this.attempt({ file }, () => readRegistry(file))) ?? new Map() };
  }

  /** Gives an index where Custody's plugin has run. Without the plugin's secret, an import would repeat its entries. */
  plugin(): Promise<{ firstHand?: FirstHandIndex } | undefined> {
    const file = join(this.#path, PLUGIN_FOLDER, SECRET_FILE);
    return this.attempt({ file, part: 'no transcript is imported until this can be read' }, async () => {
      const secret = await readFile(file, 'utf8').catch(ifAbsent);
      return { firstHand: secret === undefined ? undefined : new FirstHandIndex(new FirstHandIds(secret)) };
    });
  }

  /** One unreadable file must not cost the rest. */
  async attempt<Result>(place: InputLocation, read: () => Promise<Result>): Promise<Result | undefined> {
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

  async #openDatabase(file: string, agent: string, keys: Map<string, string>): Promise<Transcript[]> {
    const database = await openSnapshot(file).catch(ifAbsent);
    if (!database) return [];
    this.#databases.push(database);
    for (const [session, key] of sessionKeysIn(database)) keys.set(session, key);
    const columns = 'session_key AS key, entry_json AS json';
    for (const { key, json } of rowsOf<{ key: string; json: string }>(database, 'session_nodes', columns)) {
      this.#noteTools(key, objectIn(parseOrNothing(json)));
    }
    return [liveTranscripts, coldTranscripts, archivedTranscripts].flatMap((list) => list({ database, file, agent }));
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
