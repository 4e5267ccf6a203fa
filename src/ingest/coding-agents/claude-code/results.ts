import type { Body } from '../../../model/entry.js';
import type { Json, JsonObject } from '../../../model/json.js';
import { blocksIn, listIn, objectIn, proseIn, textIn } from '../../fields.js';

/** How the result of a call that was not let run begins, in the releases that give no other sign of it. */
const REFUSALS = [
  /^The user doesn't want to (proceed with this tool use|take this action)/,
  /^Permission (to use .+ (has been|was) (auto-)?denied|for this (action|tool use) (was|has been) denied)/s,
  /^Claude requested permissions to /,
  /^(This|The following) .*(command|part)s? .*requires? approval/,
  /^\S+ in '.*' was blocked\. For security, Claude Code/,
  /^(PreToolUse:\S+ hook|Hook PreToolUse:\S+ denied|\S+ operation blocked by hook)/,
  /^File is in a directory that is denied by your permission settings/,
];
const INTERRUPTED = /^(\[Request interrupted by user|Interrupted by user|\[Tool (call|execution|use) .*interrupted)/;

/** How a call ended. `result` is its block, and `line` what Claude Code noted around it. */
export function statusOf(result: JsonObject, line: JsonObject = {}): Body<'outcome'>['status'] {
  // The tools that Anthropic's servers run report a failure by the type of their content.
  if (textIn(objectIn(result.content).type)?.endsWith('_error')) return 'error';
  if (result.is_error !== true) return 'ok';
  const text = proseIn(result.content).replace(/^(<tool_use_error>)?(Error: )?/, '');
  const { decision } = objectIn(line.permissionDecision);
  const denial = textIn(line.toolDenialKind);
  if (decision === 'reject') return 'denied';
  if (denial === 'interrupted' || denial === 'cancelled' || INTERRUPTED.test(text)) return 'unknown';
  if (denial) return decision === 'accept' ? 'unknown' : 'denied';
  return decision !== 'accept' && isRefusal(text) ? 'denied' : 'error';
}

export function isRefusal(text: string): boolean {
  const start = text.slice(0, 4096);
  return REFUSALS.some((refusal) => refusal.test(start));
}

/** What the model was shown: text, unless the tool returned more than that. */
export function shownOf({ content }: JsonObject): Json | undefined {
  const isText = Array.isArray(content) && blocksIn(content, 'text').length === listIn(content).length;
  return isText ? proseIn(content) : content;
}
