import { join } from 'node:path';
import { CLAUDE_CODE, DEFAULT_SUBAGENT, SPAWNING_TOOLS } from '../../ingest/coding-agents/claude-code/keys.js';
import { isNotification, tagged } from '../../ingest/coding-agents/claude-code/prompts.js';
import { isRefusal } from '../../ingest/coding-agents/claude-code/results.js';
import { listIn, objectIn, textIn } from '../../ingest/fields.js';
import type { JsonObject } from '../../model/json.js';
import type { HookEnding, HookRequest } from '../../operations/hooks.js';
import { type HookHost, linesAt, required } from './host.js';

const NOTE_BYTES = 64 * 1024;
/** A skill may run in a sub-agent of its own. */
const DELEGATING = new Set([...SPAWNING_TOOLS, 'Skill']);

export const host: HookHost = {
  requestFor(given) {
    const subagent = subagentOf(given);
    const event = eventOf(given, subagent);
    if (!event) return undefined;
    const place = {
      host: CLAUDE_CODE,
      session: required(given, 'session_id'),
      turn: textIn(given.prompt_id),
      subagent,
    };
    return { ...place, event, arguments: event.type === 'call' ? given.tool_input : undefined };
  },
};

function eventOf(given: JsonObject, subagent: HookRequest['subagent']): HookRequest['event'] | undefined {
  switch (required(given, 'hook_event_name')) {
    case 'UserPromptSubmit': {
      const content = textIn(given.prompt) ?? '';
      const reportOf = isNotification(content) ? { call: textIn(tagged(content, 'tool-use-id')) } : undefined;
      return { type: 'prompt', content, reportOf };
    }
    case 'SubagentStart':
      // Until its note is written, nothing says whose sub-agent it is. Its first call then makes the delegation.
      return subagent?.call ? { type: 'start' } : undefined;
    case 'PreToolUse': {
      const tool = required(given, 'tool_name');
      return {
        type: 'call',
        call: required(given, 'tool_use_id'),
        tool,
        starts: DELEGATING.has(tool) ? {} : undefined,
      };
    }
    case 'PostToolUse': {
      const status = objectIn(given.tool_response).interrupted === true ? 'unknown' : 'ok';
      return resultOf(given, { status, result: given.tool_response, ranWith: given.tool_input ?? null });
    }
    case 'PostToolUseFailure':
      return resultOf(given, { status: given.is_interrupt === true ? 'unknown' : 'error', result: given.error });
    case 'PostToolBatch': {
      const endings = listIn(given.tool_calls).map(objectIn).flatMap(refusalIn);
      return endings.length > 0 ? { type: 'results', endings } : undefined;
    }
    case 'SubagentStop':
      // Claude Code's own helpers, such as the one that compacts a conversation, have no type.
      return textIn(given.agent_type) ? replyOf(given) : undefined;
    case 'Stop':
      return replyOf(given);
    case 'SessionEnd':
      return { type: 'end' };
    default:
      return undefined;
  }
}

function resultOf(given: JsonObject, ending: Omit<HookEnding, 'call'>): HookRequest['event'] {
  return { type: 'results', endings: [{ ...ending, call: required(given, 'tool_use_id') }] };
}

function replyOf(given: JsonObject): HookRequest['event'] {
  return { type: 'reply', content: textIn(given.last_assistant_message), endings: [] };
}

/** No other event tells of a call that the gate admitted and Claude Code's own permissions then refused. */
function refusalIn(made: JsonObject): HookEnding[] {
  const [call, result] = [textIn(made.tool_use_id), textIn(made.tool_response)];
  const isHostsOwn = result && isRefusal(result) && !/Custody (denied this|gave no verdict)/.test(result);
  return call && isHostsOwn ? [{ call, status: 'error', noEffect: true, result }] : [];
}

/** An event does not say who started a sub-agent. The note beside the sub-agent's transcript does. */
function subagentOf(given: JsonObject): HookRequest['subagent'] {
  const id = textIn(given.agent_id);
  if (!id) return undefined;
  const folder = (textIn(given.transcript_path) ?? '').replace(/\.jsonl$/, '');
  const [note] = linesAt('start', join(folder, 'subagents', `agent-${id}.meta.json`), NOTE_BYTES);
  const type = textIn(given.agent_type) ?? DEFAULT_SUBAGENT;
  const parent = note && (textIn(note.parentAgentId) ?? textIn(given.session_id));
  return { id, type, parent, call: textIn(note?.toolUseId) };
}
