import type { JsonObject } from '../../../model/json.js';
import { blocksIn, listIn, objectIn, textIn, timeIn, tokensIn } from '../../fields.js';
import type { ImportRecord, SourceKey } from '../../record.js';
import { ModelAnswer, type Turn } from '../answer.js';
import { isIdle } from '../reader.js';
import type { ClaudeCodeCalls } from './calls.js';
import { CLAUDE_CODE, delegationKey, lineKey, resumeKey, sourceOf } from './keys.js';
import { type Prompt, promptOf, queuedText, tagged } from './prompts.js';

const CALL_BLOCKS = new Set<unknown>(['tool_use', 'server_tool_use', 'mcp_tool_use']);

/** One agent's side of a session: that of the agent at the top, or of one sub-agent. */
export class Thread {
  readonly calls: ClaudeCodeCalls;
  readonly #agentId: string | undefined;
  readonly #actor: string | undefined;
  #turn: Turn | undefined;
  /** Of the line that began the turn. */
  #prompt: JsonObject = {};
  #state: 'prompted' | 'working' | 'answered' = 'answered';
  /** A line that begins a turn only if the model answers it, and the text that came with it. */
  #candidate?: { readonly line: JsonObject; readonly text: string; readonly context: [JsonObject, string][] };
  #answer?: { readonly id: unknown; readonly of: ModelAnswer; stopReason?: unknown; lastAt?: number };

  constructor(calls: ClaudeCodeCalls, agentId?: string) {
    this.calls = calls;
    this.#agentId = agentId;
    this.#actor = agentId ? undefined : CLAUDE_CODE;
    this.#turn = agentId ? { parent: delegationKey(agentId), hookedAs: agentId } : undefined;
  }

  get hasBegun(): boolean {
    return this.#turn !== undefined;
  }

  read(line: JsonObject): ImportRecord[] {
    if (line.type === 'assistant') return this.#readAnswer(line);
    if (line.type !== 'user') {
      const text = queuedText(line);
      return text ? this.#note(line, 'message', text) : [];
    }
    const results = blocksIn(objectIn(line.message).content, 'tool_result');
    if (results.length === 0) return this.#readPrompt(line, promptOf(line));
    // A fork rewrites `promptId`, and keeps `turnPromptId`.
    const promptId = textIn(this.#prompt.turnPromptId) ?? textIn(line.promptId);
    return results.flatMap((result) => this.calls.end(result, line, promptId));
  }

  /** The line with this id is broken. If it came between turns, it is taken for the next one's request. */
  lose(uuid: string): void {
    if (this.#state !== 'answered' || this.#agentId) return;
    this.#candidate = undefined;
    this.#begin({}, lineKey(uuid));
  }

  flush(): ImportRecord[] {
    const { of: answer, stopReason, lastAt } = this.#answer ?? {};
    const hasReplied = answer?.isReply && (stopReason ? stopReason !== 'tool_use' : isIdle(lastAt));
    const isWhole = hasReplied || (answer?.tools.length && !this.calls.isAnyOpen && isIdle(lastAt));
    return [...this.calls.flush(), ...(isWhole ? this.#endAnswer() : [])];
  }

  #readPrompt(line: JsonObject, { kind, text }: Prompt): ImportRecord[] {
    if (kind === 'interrupt') {
      this.#state = 'answered';
      return this.#endAnswer();
    }
    if (this.#agentId) return this.#readTask(this.#agentId, line, text);
    switch (kind) {
      case 'request':
        return [...this.#endTurn(), this.#trigger(line, text)];
      case 'notification':
        return this.#readNotification(line, text);
      case 'summary': {
        // A fork may start at the summary, so what follows hangs from it in the original too.
        const records = [...this.#endAnswer(), ...this.#note(line, 'summary', text)];
        this.#turn = { ...this.#turn, parent: lineKey(String(line.uuid)), actor: this.#actor };
        return records;
      }
      case 'command':
        this.#candidate = { line, text, context: [] };
        return [];
      case 'output':
        // The command ran by itself, beside the model's work.
        if (this.#state !== 'answered') this.#candidate = undefined;
        this.#candidate?.context.push([line, text]);
        return [];
      case 'context':
        return this.#readContext(line, text);
    }
  }

  #readContext(line: JsonObject, text: string): ImportRecord[] {
    const promptId = (this.#candidate?.line ?? this.#prompt).promptId;
    // A schedule or another session may wake the agent.
    const wakes = line.origin !== undefined || line.turnPromptId !== undefined || line.promptId !== promptId;
    if (wakes && this.#state === 'answered' && line.turnCompanion !== true) {
      this.#candidate = { line, text, context: [] };
      return [];
    }
    this.#candidate?.context.push([line, text]);
    return this.#candidate ? [] : this.#note(line, 'context', text);
  }

  /** What the agent does about a background task's report belongs to the run that started the task. */
  #readNotification(line: JsonObject, text: string): ImportRecord[] {
    const call = this.calls.find(tagged(text, 'tool-use-id')) ?? this.calls.find(tagged(text, 'task-id'));
    const ended = this.#endTurn();
    if (!call) return [...ended, this.#trigger(line, text)];
    this.#turn = { parent: call, actor: this.#actor };
    const report = this.#note(line, 'notification', text);
    this.#begin(line, lineKey(String(line.uuid)));
    return [...ended, ...report];
  }

  #readTask(agentId: string, line: JsonObject, text: string): ImportRecord[] {
    if (this.#state !== 'answered') return this.#note(line, 'context', text);
    const ended = this.#endAnswer();
    const [before, now] = [textIn(this.#prompt.promptId), textIn(line.promptId)];
    const isResumed = before && now && now !== before && !text.includes('<task-notification>');
    this.#state = 'prompted';
    if (isResumed) this.#begin(line, resumeKey(agentId, now));
    else if (!before) this.#prompt = { promptId: now };
    return [...ended, ...this.#note(line, 'task', text)];
  }

  #readAnswer(line: JsonObject): ImportRecord[] {
    const message = objectIn(line.message);
    // Claude Code's own words, such as an error of the API.
    if (message.model === '<synthetic>') {
      this.#state = 'answered';
      return this.#endAnswer();
    }
    const [uuid, id, at] = [String(line.uuid), message.id ?? line.uuid, timeIn(line.timestamp)];
    const records = this.#answer?.id === id ? [] : [...this.#endAnswer(), ...this.#takeCandidate()];
    this.#turn ??= { parent: lineKey(textIn(line.parentUuid) ?? `before ${uuid}`), actor: this.#actor };
    this.#answer ??= { id, of: new ModelAnswer(lineKey(uuid), this.#turn, at, sourceOf(uuid)) };
    Object.assign(this.#answer, { stopReason: message.stop_reason, lastAt: at });
    const answer = this.#answer.of;
    answer.use = useOf(message);
    for (const block of blocksOf(message)) {
      const [text, thought] = [textIn(block.text), textIn(block.thinking)];
      if (CALL_BLOCKS.has(block.type)) records.push(this.calls.begin(block, line, answer));
      else if (block.tool_use_id) records.push(...this.calls.end(block, line, undefined));
      else if (text) answer.texts.push(text);
      else if (thought) answer.thoughts.push(thought);
    }
    const hasEnded = answer.isReply || message.stop_reason === 'end_turn';
    this.#state = hasEnded && message.stop_reason !== 'tool_use' ? 'answered' : 'working';
    return records;
  }

  #takeCandidate(): ImportRecord[] {
    if (!this.#candidate) return [];
    const { line, text, context } = this.#candidate;
    const opening = [...this.#endTurn(), this.#trigger(line, text)];
    return [...opening, ...context.flatMap(([added, words]) => this.#note(added, 'context', words))];
  }

  #trigger(line: JsonObject, content: string): ImportRecord {
    const uuid = String(line.uuid);
    const origin = textIn(objectIn(line.origin).kind);
    this.#begin(line, lineKey(uuid));
    const links = {
      key: lineKey(uuid),
      at: timeIn(line.timestamp),
      source: sourceOf(uuid),
      hookedAs: this.#turn?.hookedAs,
    };
    const channel = origin === 'human' ? undefined : origin;
    return { ...links, kind: 'trigger', agent: CLAUDE_CODE, channel, payloads: { content } };
  }

  #begin({ promptId, turnPromptId }: JsonObject, parent: SourceKey): void {
    this.#turn = { parent, actor: this.#actor, hookedAs: this.#agentId ?? textIn(turnPromptId) ?? textIn(promptId) };
    this.#prompt = { promptId, turnPromptId };
    this.#state = 'prompted';
  }

  /** Text that the model was shown in the course of a turn. */
  #note(line: JsonObject, name: string, content: string): ImportRecord[] {
    if (!this.#turn) return [];
    const { parent, actor } = this.#turn;
    const links = { parent, actor, key: lineKey(String(line.uuid)), at: timeIn(line.timestamp) };
    return [{ ...links, kind: 'span', payloads: { name, content } }];
  }

  #endTurn(): ImportRecord[] {
    this.#candidate = undefined;
    return [...this.#endAnswer(), ...this.calls.abandon()];
  }

  #endAnswer(): ImportRecord[] {
    const records = this.#answer?.of.records() ?? [];
    this.#answer = undefined;
    return records;
  }
}

function blocksOf({ content }: JsonObject): JsonObject[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : listIn(content).map(objectIn);
}

function useOf(message: JsonObject): ModelAnswer['use'] {
  const usage = objectIn(message.usage);
  return {
    model: textIn(message.model),
    // Anthropic counts cached tokens apart from the rest of the input.
    inputTokens: tokensIn(usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens),
    outputTokens: tokensIn(usage.output_tokens),
  };
}
