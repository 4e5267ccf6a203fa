import { CODEX, DEFAULT_SUBAGENT } from '../../ingest/coding-agents/codex/keys.js';
import { OWN_NAMESPACES, shownOf, statusIn, statusOfEvent } from '../../ingest/coding-agents/codex/tools.js';
import { objectIn, textIn } from '../../ingest/fields.js';
import type { JsonObject } from '../../model/json.js';
import type { HookEnding, HookRequest } from '../../operations/hooks.js';
import { type HookHost, linesAt, required } from './host.js';

/** How much of a transcript is searched for what an event leaves out. */
const SEARCHED_BYTES = 4 * 1024 * 1024;
const HEADER_BYTES = 256 * 1024;
/** A hook is given a tool's name straight after its group's, with nothing between. */
const NAMESPACES = [...OWN_NAMESPACES, 'clock', 'web', 'image_gen'];

export const host: HookHost = {
  requestFor(given) {
    const call = given.hook_event_name === 'PreToolUse' ? callOf(given) : undefined;
    const event = call?.event ?? eventOf(given);
    if (!event) return undefined;
    const [session, id] = [required(given, 'session_id'), textIn(given.agent_id)];
    const agent = id === undefined ? { turn: textIn(given.turn_id) } : subagentOf(id, given);
    return { host: CODEX, session, ...agent, event, arguments: call?.arguments };
  },
};

/** Tools and arguments are named as in the transcript, so that one contract fits hooked and imported calls. */
function callOf(given: JsonObject): Pick<HookRequest, 'event' | 'arguments'> {
  const [call, name] = [required(given, 'tool_use_id'), required(given, 'tool_name')];
  const { command, ...rest } = objectIn(given.tool_input);
  const partial = (tool: string): HookRequest['event'] => ({ type: 'call', call, tool, isPartial: true });
  if (name === 'Bash') return { event: partial('exec_command'), arguments: { ...rest, cmd: command } };
  if (name === 'apply_patch') return { event: partial(name), arguments: { ...rest, input: command } };
  const group = NAMESPACES.find((one) => name.startsWith(one) && /^[a-z]/.test(name.slice(one.length))) ?? '';
  const tool = (group && !OWN_NAMESPACES.includes(group) ? `${group}.` : '') + name.slice(group.length);
  const starts = tool === 'spawn_agent' ? { name: textIn(rest.task_name) } : undefined;
  return { event: { type: 'call', call, tool, starts }, arguments: given.tool_input };
}

function eventOf(given: JsonObject): HookRequest['event'] | undefined {
  switch (required(given, 'hook_event_name')) {
    case 'UserPromptSubmit':
      return { type: 'prompt', content: textIn(given.prompt) ?? '' };
    case 'PostToolUse':
      return { type: 'results', endings: [endingOf(given)] };
    case 'Stop':
    case 'SubagentStop':
      return { type: 'reply', content: textIn(given.last_assistant_message), endings: failuresIn(transcriptOf(given)) };
    case 'SessionEnd':
      return { type: 'end' };
    default:
      return undefined;
  }
}

/** The event has a command's output and not its exit code, which Codex has by then written to the transcript. */
function endingOf(given: JsonObject): HookEnding {
  const { call, arguments: ranWith = null } = { call: required(given, 'tool_use_id'), ...callOf(given) };
  const result = given.tool_response;
  if (given.tool_name !== 'Bash') {
    const hasFailed = objectIn(result).isError === true || statusIn(textIn(given.tool_name), result) === 'error';
    return { call, status: hasFailed ? 'error' : 'ok', result, ranWith };
  }
  const ends = linesAt('end', transcriptOf(given), SEARCHED_BYTES, JSON.stringify(call)).map(eventIn);
  const end = ends.findLast((event) => (event.id ?? event.call_id) === call && statusOfEvent(event));
  const status = end && statusOfEvent(end) !== 'ok' ? 'error' : 'ok';
  return { call, status, result: { output: result, exitCode: end?.exit_code ?? null }, ranWith };
}

/** Codex runs no hook after a call that it refused, or that failed to start. */
function failuresIn(transcript: string | undefined): HookEnding[] {
  const lines = linesAt('end', transcript, SEARCHED_BYTES);
  const turn = lines.slice(lines.findLastIndex((line) => eventIn(line).type === 'task_started') + 1).map(eventIn);
  const endings = new Map<string, HookEnding>();
  for (const event of turn) {
    const call = textIn(event.call_id ?? event.id);
    const isOutput = String(event.type).endsWith('_output');
    const result = isOutput ? shownOf(event) : (event.aggregated_output ?? event.stderr);
    const status = isOutput ? statusIn(undefined, result) : statusOfEvent(event);
    if (!call || !status || status === 'ok') continue;
    endings.set(
      call,
      status === 'denied' ? { call, status: 'error', noEffect: true, result } : { call, status, result },
    );
  }
  return [...endings.values()];
}

/** An event does not say who started a sub-agent, or which request it works for. Its transcript does. */
function subagentOf(id: string, given: JsonObject): Pick<HookRequest, 'turn' | 'subagent'> {
  const [transcript, turn] = [transcriptOf(given), textIn(given.turn_id)];
  const [header = {}] = linesAt('start', transcript, HEADER_BYTES, '"session_meta"');
  const spawn = objectIn(objectIn(objectIn(objectIn(header.payload).source).subagent).thread_spawn);
  const starts = linesAt('end', transcript, SEARCHED_BYTES, '"task_started"').map(eventIn);
  const root = textIn(starts.findLast(({ turn_id }) => turn_id === turn)?.root_turn_id);
  const subagent = {
    id,
    type: textIn(given.agent_type) ?? DEFAULT_SUBAGENT,
    parent: textIn(spawn.parent_thread_id),
    name: textIn(textIn(spawn.agent_path)?.split('/').at(-1)),
    ownsTurn: root !== undefined && root !== turn,
  };
  return { turn: root ?? turn, subagent };
}

function transcriptOf(given: JsonObject): string | undefined {
  return textIn(given.agent_transcript_path) ?? textIn(given.transcript_path);
}

function eventIn({ payload }: JsonObject): JsonObject {
  return objectIn(objectIn(payload).item ?? payload);
}
