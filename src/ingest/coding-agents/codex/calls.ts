import type { Body } from '../../../model/entry.js';
import type { Json, JsonObject } from '../../../model/json.js';
import { listIn, objectIn, parseOrNothing, textIn } from '../../fields.js';
import type { ImportRecord, SourceKey } from '../../record.js';
import type { ModelAnswer, Turn } from '../answer.js';
import { DEFAULT_SUBAGENT, delegationKey, type LinePosition, lineKey, messageKey, sourceOf } from './keys.js';
import { callIn, scriptedCallIn, shownOf, statusIn, statusOfEvent } from './tools.js';

type Status = Body<'outcome'>['status'];

/** The model's provider runs these, and the item that asks for one also says how it ended. */
const HOSTED = new Set<unknown>(['web_search_call', 'image_generation_call']);
/** Codex makes up such an id for each call of a script. */
const SCRIPTED_CALL_ID = /^exec-/;

interface OpenCall {
  readonly key: SourceKey;
  readonly tool: string;
  readonly input: JsonObject;
  readonly position: LinePosition;
  readonly actor?: string;
  /** From the event at its end, which comes before its output. */
  status?: Status;
  child?: string;
}

/** The tool calls of one thread, and the sub-agents that they started. */
export class CodexCalls {
  /** By call id, oldest first. */
  readonly #open = new Map<string, OpenCall[]>();
  /** The role of each sub-agent, by its thread. */
  readonly #agents = new Map<string, string>();
  readonly #sent = new Set<string>();
  #script: SourceKey | undefined;
  /** Newer releases say in a sub-agent's own transcript which turn it works for. */
  namesRootTurns = false;

  begin(item: JsonObject, position: LinePosition, answer: ModelAnswer): ImportRecord[] {
    const { tool, input } = callIn(item);
    const id = textIn(item.call_id) ?? textIn(item.id) ?? '';
    const waiting = this.#open.get(id) ?? [];
    // Some models use one id for two calls, and a hosted tool's call may have none.
    const key = lineKey(position, 'call', id, `${answer.tools.length}`);
    const { parent, actor } = answer.turn;
    answer.tools.push(tool);
    if (tool === 'exec') this.#script = key;
    const source = id ? sourceOf(position, id) : undefined;
    const links = { key, parent, causes: [answer.decisionKey], at: position.at, actor, source };
    const action: ImportRecord = { ...links, kind: 'action', tool, callId: textIn(id), payloads: { arguments: input } };
    if (HOSTED.has(item.type)) {
      const status = item.status === 'failed' ? 'error' : item.status === 'completed' || item.result ? 'ok' : 'unknown';
      return [action, outcome(key, position, status, item.result)];
    }
    this.#open.set(id, [...waiting, { key, tool, input: objectIn(input), position, actor }]);
    return [action];
  }

  end(item: JsonObject, position: LinePosition): ImportRecord[] {
    const id = textIn(item.call_id) ?? '';
    const waiting = this.#open.get(id);
    if (waiting?.length === 1) this.#open.delete(id);
    const call = waiting?.shift();
    // A script may report more than once, and a call's line may have been broken.
    if (!call) return [];
    const shown = shownOf(item);
    const told = objectIn(item.output).success === false ? 'error' : statusIn(call.tool, shown);
    const status = told === 'denied' || told === 'unknown' ? told : (call.status ?? told);
    const answer =
      call.tool === 'spawn_agent' || call.tool === 'send_input' ? parseOrNothing(String(shown)) : undefined;
    const passed = call.tool === 'spawn_agent' ? this.#delegate(call, objectIn(answer)) : this.#send(call, answer);
    // Codex gives the reason why no sub-agent started as plain text.
    const hasFailed = call.tool === 'spawn_agent' && status === 'ok' && answer === undefined && passed.length === 0;
    return [...passed, outcome(call.key, position, hasFailed ? 'error' : status, shown)];
  }

  /** An event that Codex wrote at the end of a call. */
  note(event: JsonObject, position: LinePosition, turn: Turn): ImportRecord[] {
    const id = textIn(event.call_id) ?? textIn(event.event_id) ?? textIn(event.id) ?? '';
    const call = this.#open.get(id)?.[0];
    const status = statusOfEvent(event);
    if (call) {
      call.status = status ?? call.status;
      call.child ??= textIn(event.agent_thread_id ?? event.new_thread_id ?? listIn(event.receiver_thread_ids)[0]);
      return [];
    }
    if (!SCRIPTED_CALL_ID.test(id)) return [];
    const { tool, input, result } = scriptedCallIn(event);
    const key: SourceKey = [...lineKey({ ...position, stamp: 'script' }), id];
    const links = {
      parent: turn.parent,
      actor: turn.actor,
      key,
      causes: this.#script && [this.#script],
      at: position.at,
    };
    return [
      { ...links, kind: 'action', tool, callId: id, source: sourceOf(position, id), payloads: { arguments: input } },
      outcome(key, position, status ?? 'ok', result),
    ];
  }

  /** The turn is over, and its calls that have no result must not take that of a later call with the same id. */
  abandon(): void {
    this.#open.clear();
  }

  #delegate({ key: parent, input, position, actor, child }: OpenCall, answer: JsonObject): ImportRecord[] {
    const thread = child ?? textIn(answer.agent_id);
    if (!thread) return [];
    const agent = textIn(input.agent_type) ?? DEFAULT_SUBAGENT;
    this.#agents.set(thread, agent);
    const links = { key: delegationKey(thread), parent, at: position.at, actor, source: sourceOf(position, thread) };
    return [
      { ...links, kind: 'delegation', hookedAs: thread, agent, payloads: { task: input.message ?? input.items } },
    ];
  }

  #send({ key: parent, tool, input, position, actor }: OpenCall, answer: unknown): ImportRecord[] {
    const [thread, content] = [textIn(input.target ?? input.id), textIn(input.message)];
    if (tool !== 'send_input' || this.namesRootTurns || !answer || !thread || !content) return [];
    const key = unusedKey(messageKey(thread, content), this.#sent);
    const agent = this.#agents.get(thread);
    return [{ kind: 'handoff', key, parent, at: position.at, actor, agent, payloads: { content } }];
  }
}

/** The key, numbered if it has been used before. */
export function unusedKey(key: SourceKey, used: Set<string>): SourceKey {
  let numbered = key;
  for (let repeat = 1; used.has(JSON.stringify(numbered)); repeat++) numbered = [...key, `${repeat}`];
  used.add(JSON.stringify(numbered));
  return numbered;
}

function outcome(parent: SourceKey, { at }: LinePosition, status: Status, result: Json | undefined): ImportRecord {
  return { kind: 'outcome', key: [...parent, 'outcome'], parent, at, status, payloads: { result } };
}
