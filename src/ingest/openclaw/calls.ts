import type { JsonObject } from '../../model/json.js';
import { objectIn, textIn, timeIn } from '../fields.js';
import type { ImportRecord, SourceKey } from '../record.js';
import { agentOf, delegationKey, eventKey, handoffKey, type MessagePosition, sourceOf } from './keys.js';
import { handoffOf, type SentMessage } from './mail.js';
import { detailsOf, shownOf, statusOf } from './results.js';
import type { TranscriptContext, TranscriptTurn } from './turns.js';

interface TranscriptCall {
  readonly id: string;
  /** How many calls before it in the same message have its id. */
  readonly twins?: number;
  readonly tool: string;
  readonly input: unknown;
  readonly position: MessagePosition;
  readonly turn: TranscriptTurn;
  /** It came inside `tool_call`, the wrapper of a deferred tool. */
  readonly isWrapped?: boolean;
  sent?: SentMessage;
  hasEnded?: boolean;
  /** Its `toolResult` has been read. A wrapped call ends before that. */
  hasResult?: boolean;
}

/** The tool calls of one transcript, and the delegations and handoffs that they made. */
export class TranscriptCalls {
  readonly #context: TranscriptContext;
  /** Some models use a call id again. A result belongs to the latest message with that id, and to its calls in order. */
  readonly #byId = new Map<string, TranscriptCall[]>();

  constructor(context: TranscriptContext) {
    this.#context = context;
  }

  /** A `toolCall` block of an assistant message. */
  begin(block: JsonObject, id: string, position: MessagePosition, turn: TranscriptTurn): ImportRecord {
    const twins = this.#byId.get(id)?.filter((call) => call.position === position).length;
    const call = { id, twins, position, turn, ...unwrap(textIn(block.name) ?? 'unknown', block.arguments) };
    return this.#action(call, [eventKey(position, 'decision'), ...(turn.causes ?? [])]);
  }

  /** A `toolCall` block of a response that failed, which OpenClaw never ran. A ledger may hold it as an open action. */
  discard(id: string, position: MessagePosition): ImportRecord {
    const links = { key: callKey({ id, position }, 'outcome'), parent: actionKey({ id, position }), at: position.at };
    const payloads = { result: "The model's response failed, so this call never ran." };
    return { ...links, kind: 'outcome', status: 'error', needsParent: true, payloads };
  }

  /** A `toolResult` message. */
  end(message: JsonObject, position: MessagePosition): ImportRecord[] {
    const id = textIn(message.toolCallId) ?? '';
    const call = this.#next(id, 'hasResult');
    if (!call) return [this.#outcome(message, { id, position }, position.at)];
    call.hasResult = true;
    const inner = call.isWrapped ? objectIn(objectIn(message.details).result) : {};
    return this.#finish(call, { ...message, ...inner }, position.at);
  }

  /** An `openclaw.nested-tool.v1` message: the real call behind a wrapper, or one of many that a script made. */
  nested(details: JsonObject, position: MessagePosition): ImportRecord[] {
    const outer = this.#next(textIn(details.parentToolCallId) ?? '', 'hasEnded');
    const result = { ...objectIn(details.result), isError: details.isError };
    if (outer?.isWrapped) return this.#finish(outer, result, position.at);
    const call = {
      id: textIn(details.toolCallId) ?? position.event,
      tool: textIn(details.toolName) ?? 'unknown',
      input: details.input,
      position: { ...position, at: timeIn(details.startedAt) ?? position.at },
      turn: outer?.turn ?? this.#context.turns.turnOf(position, textIn(details.runId), false),
    };
    return [this.#action(call, outer && [actionKey(outer)]), ...this.#finish(call, result, position.at)];
  }

  #next(id: string, isDone: 'hasResult' | 'hasEnded'): TranscriptCall | undefined {
    const calls = this.#byId.get(id);
    return calls?.find((call) => !call[isDone]) ?? calls?.at(-1);
  }

  #action(call: TranscriptCall, causes: SourceKey[] | undefined): ImportRecord {
    const { conversation, mail } = this.#context;
    const [key, at, text] = [actionKey(call), call.position.at, textIn(objectIn(call.input).message)];
    if (call.twins) this.#byId.get(call.id)?.push(call);
    else this.#byId.set(call.id, [call]);
    if (call.tool === 'sessions_send' && conversation.key && text) {
      call.sent = { from: conversation.key, text, at, parent: key };
      mail.sent.push(call.sent);
    }
    const [actor, source, payloads] = [conversation.actor, sourceOf(conversation, call.id), { arguments: call.input }];
    return { kind: 'action', key, parent: call.turn.parent, causes, at, actor, source, tool: call.tool, payloads };
  }

  #finish(call: TranscriptCall, result: JsonObject, at: number | undefined): ImportRecord[] {
    if (call.hasEnded) return [];
    call.hasEnded = true;
    const outcome = this.#outcome(result, call, at);
    if (call.tool === 'sessions_spawn') return [outcome, ...this.#delegation(call, detailsOf(result))];
    return call.sent ? [outcome, ...this.#handoff(call, call.sent, result)] : [outcome];
  }

  #outcome(result: JsonObject, call: CallPosition, at: number | undefined): ImportRecord {
    return {
      kind: 'outcome',
      key: callKey(call, 'outcome'),
      parent: actionKey(call),
      at,
      actor: this.#context.conversation.actor,
      status: statusOf(result),
      payloads: { result: shownOf(result) },
    };
  }

  #delegation(call: TranscriptCall, details: JsonObject): ImportRecord[] {
    const { conversation, children, turns, mail } = this.#context;
    const [child, runId] = [textIn(details.childSessionKey), textIn(details.runId)];
    if (!child) return [];
    const [key, at, task] = [delegationKey(child), call.position.at, textIn(objectIn(call.input).task)];
    turns.sent({ turn: call.turn, key }, child, runId, details.expectsCompletionMessage !== false);
    if (task) mail.spawned.push({ child, task, at, runId });
    // OpenClaw gives both roles to the spawning session unless the registry says otherwise.
    const ownership = children.ownership.get(runId ?? '');
    const requester = ownership?.requester ?? conversation.key;
    const controller = ownership?.controller ?? conversation.key;
    const [actor, tools, payloads] = [conversation.actor, children.tools.get(child), { task, requester, controller }];
    return [{ kind: 'delegation', key, parent: actionKey(call), at, actor, agent: agentOf(child), tools, payloads }];
  }

  #handoff(call: TranscriptCall, sent: SentMessage, result: JsonObject): ImportRecord[] {
    const details = detailsOf(result);
    sent.to = textIn(details.sessionKey);
    sent.runId = textIn(details.runId);
    sent.failed = statusOf(result) === 'denied';
    if (!sent.to || !sent.runId || statusOf(result) !== 'ok') return [];
    // Without run ids the receiver cannot derive this key, so the handoff is made once both transcripts are read.
    const key = call.position.hasRunId ? handoffKey(sent.runId) : undefined;
    this.#context.turns.sent({ turn: call.turn, key: key ?? sent.parent }, sent.to, sent.runId, false);
    sent.hasHandoff = key !== undefined;
    return key ? [handoffOf(sent, key, agentOf(sent.to))] : [];
  }
}

type CallPosition = Pick<TranscriptCall, 'id' | 'twins' | 'position'>;

function callKey({ position, id, twins }: CallPosition, kind: 'action' | 'outcome'): SourceKey {
  return twins ? [...eventKey(position, kind, id), `${twins}`] : eventKey(position, kind, id);
}

function actionKey(call: CallPosition): SourceKey {
  return callKey(call, 'action');
}

/** The wrapper is all that a pending call has, so the action is made from it. Its id may be `source:owner:name`. */
function unwrap(name: string, input: unknown): Pick<TranscriptCall, 'tool' | 'input' | 'isWrapped'> {
  const { id, toolId, name: named, ...rest } = objectIn(input);
  const target = textIn(id ?? toolId ?? named);
  if (name !== 'tool_call' || !target) return { tool: name, input };
  return { tool: target.replace(/^[^:]+:[^:]+:/, ''), input: rest.args ?? rest.input ?? rest, isWrapped: true };
}
