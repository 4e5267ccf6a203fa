import { CustodyError } from '../../../model/errors.js';
import { isObject, type JsonObject } from '../../../model/json.js';
import { listIn, objectIn, textIn, timeIn, tokensIn } from '../../fields.js';
import type { ImportRecord } from '../../record.js';
import { ModelAnswer } from '../answer.js';
import { isIdle, type TranscriptReader } from '../reader.js';
import { CodexCalls } from './calls.js';
import { ThreadHeader } from './header.js';
import { DEFAULT_SUBAGENT, type LinePosition, lineKey, sourceOf } from './keys.js';
import { CodexTurns } from './turns.js';

const ENVELOPES = new Set<unknown>(['session_meta', 'response_item', 'event_msg', 'turn_context']);
/** How the text begins that Codex adds in the user's name. */
const CONTEXT = /^\s*(<[a-z_]+[ >]|# AGENTS\.md instructions|Warning: )/;
const NO_HEADER = 'The file was left out, as its first line, which names the Codex thread, is missing or broken.';
const REPORT = /^\s*<subagent_notification>/;

/** Whether Codex wrote this line of a transcript. Until September 2025 its lines had no envelope. */
export function isCodexLine(line: JsonObject): boolean {
  return (ENVELOPES.has(line.type) && isObject(line.payload)) || isBareHeader(line) || line.record_type === 'state';
}

function isBareHeader({ type, id, timestamp, ...rest }: JsonObject): boolean {
  const isOwn = (name: string): boolean => ['instructions', 'git', 'cwd', 'originator', 'cli_version'].includes(name);
  return (
    type === undefined && typeof id === 'string' && textIn(timestamp) !== undefined && Object.keys(rest).every(isOwn)
  );
}

/** Reads the transcript of one thread, which Codex calls a rollout. */
export class CodexReader implements TranscriptReader {
  #thread?: CodexThread;
  #lacksHeader = false;

  read(line: JsonObject): ImportRecord[] {
    if (this.#thread) return this.#thread.read(line);
    if (this.#lacksHeader) return [];
    const meta = line.type === 'session_meta' ? objectIn(line.payload) : isBareHeader(line) ? line : {};
    if (!textIn(meta.id)) {
      this.#lacksHeader = true;
      throw new CustodyError('invalid-input', NO_HEADER);
    }
    this.#thread = new CodexThread(meta, timeIn(line.timestamp));
    return [];
  }

  loseLine(): void {
    this.#thread?.turns.loseLine();
  }

  flush(): ImportRecord[] {
    return this.#thread?.flush() ?? [];
  }
}

class CodexThread {
  readonly turns: CodexTurns;
  readonly #header: ThreadHeader;
  readonly #calls = new CodexCalls();
  #position: LinePosition;
  #lines = 0;
  #model?: string;
  #totalTokens?: unknown;
  #answer?: { readonly of: ModelAnswer; hasResult: boolean };
  /** A message in the user's name. It is a request if Codex then says so, or if the model answers it. */
  #candidate?: { readonly text: string; readonly position: LinePosition };
  /** The request that the model has yet to answer. Codex writes each twice, in either order. */
  #unanswered?: string;

  constructor(meta: JsonObject, at: number | undefined) {
    this.#header = new ThreadHeader(meta, at);
    this.turns = new CodexTurns(this.#header, textIn(meta.agent_role) ?? DEFAULT_SUBAGENT);
    this.#position = { thread: this.#header.id, stamp: '', at };
  }

  read(line: JsonObject): ImportRecord[] {
    this.#lines++;
    if (line.record_type !== undefined || this.#header.isCopy(line)) return [];
    if (typeof line.type !== 'string' || (ENVELOPES.has(line.type) && !isObject(line.payload))) {
      throw new CustodyError(
        'invalid-input',
        'This is not a line of a Codex transcript: it has no "type" or "payload".',
      );
    }
    const at = timeIn(line.timestamp);
    // Lines with no time of their own keep their order by a millisecond each.
    const fallback = this.#position.at === undefined ? undefined : this.#position.at + 1;
    this.#position = { thread: this.#header.id, stamp: `${at ?? this.#lines}`, at: at ?? fallback };
    const payload = objectIn(line.payload);
    switch (line.type) {
      case 'response_item':
        return this.#readItem(payload);
      case 'event_msg':
        return this.#readEvent(payload.type === 'item_completed' ? objectIn(payload.item) : payload);
      case 'turn_context': {
        const ended = this.#announce(payload);
        this.#model = textIn(payload.model) ?? this.#model;
        return ended;
      }
      case 'token_usage_record':
        return this.#endAnswer(objectIn(payload.usage));
      default:
        return line.payload === undefined ? this.#readItem(line) : [];
    }
  }

  flush(): ImportRecord[] {
    return !this.turns.areAnnounced && this.#answer?.of.isReply && isIdle(this.#position.at) ? this.#endAnswer() : [];
  }

  #readEvent(event: JsonObject): ImportRecord[] {
    switch (event.type) {
      case 'task_started':
        return this.#announce(event);
      case 'task_complete':
      case 'turn_aborted':
        return this.#endAnswer();
      case 'user_message':
        return this.#prompt(textIn(event.message) ?? this.#candidate?.text ?? '', this.#position);
      case 'UserMessage':
        return this.#prompt(textOf(event.content), this.#position);
      case 'token_count': {
        const { total_token_usage, last_token_usage } = objectIn(event.info);
        const total = objectIn(total_token_usage).total_tokens;
        // Codex repeats the last count whenever the rate limits change.
        if (total === undefined || total === this.#totalTokens) return [];
        this.#totalTokens = total;
        return this.#endAnswer(objectIn(last_token_usage));
      }
      default: {
        const endsCall = /_end$|^[A-Z]|^sub_agent_activity$/.test(String(event.type)) && event.type !== 'AgentMessage';
        return endsCall ? this.#calls.note(event, this.#position, this.turns.current(this.#position)) : [];
      }
    }
  }

  #readItem(item: JsonObject): ImportRecord[] {
    const [type, position] = [String(item.type), this.#position];
    if (type.endsWith('_output')) {
      if (this.#answer) this.#answer.hasResult = true;
      return this.#calls.end(item, position);
    }
    if (type === 'agent_message') return this.#readMail(textOf(item.content));
    if (type === 'message' && item.role !== 'assistant') return item.role === 'user' ? this.#readUser(item) : [];
    if (type !== 'message' && type !== 'reasoning' && !type.endsWith('_call')) return [];

    const records = this.#answer?.hasResult ? this.#endAnswer() : [];
    if (this.#candidate) records.push(...this.#prompt(this.#candidate.text, this.#candidate.position));
    this.#unanswered = undefined;
    this.#answer ??= { of: this.#newAnswer(item), hasResult: false };
    const answer = this.#answer.of;
    const text = textOf(type === 'reasoning' ? [...listIn(item.summary), ...listIn(item.content)] : item.content);
    if (type.endsWith('_call')) records.push(...this.#calls.begin(item, position, answer));
    else if (text) (type === 'message' && item.phase !== 'commentary' ? answer.texts : answer.thoughts).push(text);
    return records;
  }

  #readUser(item: JsonObject): ImportRecord[] {
    const text = textOf(item.content);
    if (REPORT.test(text)) return this.#readMail(text);
    const isContext = CONTEXT.test(text) && !text.startsWith('<image');
    if (!isContext && this.#unanswered === undefined) this.#candidate = { text, position: this.#position };
    return [];
  }

  /** A message from another agent of the session. */
  #readMail(text: string): ImportRecord[] {
    if (this.#header.isSpawned && text.startsWith('Message Type: NEW_TASK')) return this.#prompt(text, this.#position);
    return [this.turns.note('notification', text, this.#position)];
  }

  #prompt(text: string, position: LinePosition): ImportRecord[] {
    this.#candidate = undefined;
    if (text === this.#unanswered) return [];
    this.#unanswered = text;
    return [...this.#endAnswer(), ...this.turns.prompt(text, position)];
  }

  #announce(turn: JsonObject): ImportRecord[] {
    this.#calls.namesRootTurns ||= turn.root_turn_id !== undefined;
    if (this.turns.announce(turn)) {
      this.#calls.abandon();
      this.#unanswered = undefined;
    }
    return this.#endAnswer();
  }

  #newAnswer(item: JsonObject): ModelAnswer {
    const [position, id] = [this.#position, textIn(item.id) ?? textIn(item.call_id)];
    const key = lineKey(position, String(item.type), id ?? textOf(item.content ?? item.summary).slice(0, 256));
    return new ModelAnswer(key, this.turns.current(position), position.at, id ? sourceOf(position, id) : undefined);
  }

  #endAnswer(usage: JsonObject = {}): ImportRecord[] {
    const answer = this.#answer?.of;
    if (!answer) return [];
    this.#answer = undefined;
    const [inputTokens, outputTokens] = [tokensIn(usage.input_tokens), tokensIn(usage.output_tokens)];
    answer.use = { model: this.#model, inputTokens, outputTokens };
    return answer.records();
  }
}

function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  return listIn(content)
    .flatMap((block) => textIn(objectIn(block).text) ?? [])
    .join('\n');
}
