import { LRUCache } from 'lru-cache';
import { CustodyError } from '../../../model/errors.js';
import { isObject, type JsonObject } from '../../../model/json.js';
import { objectIn, proseIn, textIn } from '../../fields.js';
import type { ImportRecord } from '../../record.js';
import type { TranscriptReader } from '../reader.js';
import { ClaudeCodeCalls } from './calls.js';
import { SubagentFiles } from './subagents.js';
import { Thread } from './thread.js';

const REMEMBERED_LINES = 10_000;

/** Whether Claude Code wrote this line of a transcript. The first lines may be notes of any type. */
export function isClaudeCodeLine(line: JsonObject): boolean {
  if (typeof line.type !== 'string' || 'traceId' in line) return false;
  if ('parentUuid' in line) return typeof line.uuid === 'string';
  if (line.type === 'file-history-snapshot' || typeof line.leafUuid === 'string') return true;
  // Other agents have a `sessionId` on their messages.
  return typeof line.sessionId === 'string' && /^[a-z]+(-[a-z]+)+$|^mode$/.test(line.type);
}

/** Reads a session's transcript, or a sub-agent's. */
export class ClaudeCodeReader implements TranscriptReader {
  readonly #files: SubagentFiles;
  readonly #main: Thread;
  readonly #subagents = new Map<string, Thread>();
  readonly #threadOfLine = new LRUCache<string, Thread>({ maxSize: REMEMBERED_LINES, sizeCalculation: () => 1 });
  #hasLostLine = false;
  /** The lines that a fork copied from before its parent's compaction. They are recorded from the parent. */
  #copied?: { readonly first: unknown; readonly last: unknown; hasBegun?: boolean };

  constructor(file: string) {
    this.#files = new SubagentFiles(file);
    this.#main = new Thread(new ClaudeCodeCalls(this.#files));
  }

  read(line: JsonObject): ImportRecord[] {
    check(line);
    const [uuid, parent] = [textIn(line.uuid), textIn(line.parentUuid)];
    if (!uuid || this.#threadOfLine.has(uuid) || this.#isCopy(line)) return [];
    const records: ImportRecord[] = [];
    const thread = line.isSidechain === true ? this.#subagentOf(line, records) : this.#main;
    if (this.#hasLostLine && parent && !this.#threadOfLine.has(parent)) thread.lose(parent);
    this.#hasLostLine = false;
    this.#threadOfLine.set(uuid, thread);
    return [...records, ...thread.read(line)];
  }

  loseLine(): void {
    this.#hasLostLine = true;
  }

  flush(): ImportRecord[] {
    return [this.#main, ...this.#subagents.values()].flatMap((thread) => thread.flush());
  }

  #subagentOf(line: JsonObject, records: ImportRecord[]): Thread {
    const named = textIn(line.agentId);
    const known = named ? this.#subagents.get(named) : this.#threadOfLine.get(textIn(line.parentUuid) ?? '');
    if (known && known !== this.#main) return known;
    const agentId = named ?? String(line.uuid);
    const thread = new Thread(new ClaudeCodeCalls(this.#files), agentId);
    this.#subagents.set(agentId, thread);
    records.push(...this.#main.calls.adopt(proseIn(objectIn(line.message).content), agentId));
    return thread;
  }

  #isCopy(line: JsonObject): boolean {
    const { headUuid, tailUuid } = objectIn(objectIn(line.compactMetadata).preservedSegment);
    if (headUuid && line.isSidechain !== true && !this.#main.hasBegun) {
      this.#copied = { first: headUuid, last: tailUuid };
    }
    const copied = this.#copied;
    if (!copied || !(copied.hasBegun || line.uuid === copied.first)) return false;
    // Should the last copy be missing, a new request still ends them.
    const isNew =
      copied.hasBegun === true && line.type === 'user' && typeof objectIn(line.message).content === 'string';
    copied.hasBegun = true;
    if (isNew || line.uuid === copied.last) this.#copied = undefined;
    return !isNew;
  }
}

function check({ type, uuid, message }: JsonObject): void {
  const isMessage = type === 'user' || type === 'assistant';
  if (typeof type !== 'string') throw notALine('it has no "type"');
  if (isMessage && !textIn(uuid)) throw notALine('it is a message with no "uuid"');
  const content = isObject(message) ? message.content : undefined;
  if (isMessage && typeof content !== 'string' && !Array.isArray(content))
    throw notALine('its message has no "content"');
}

function notALine(why: string): CustodyError {
  return new CustodyError('invalid-input', `This is not a line of a Claude Code transcript: ${why}.`);
}
