import type { ImportSource } from '../../../model/source.js';
import type { SourceKey } from '../../record.js';

/** The format's name, and that of the agent at the top of a session. */
export const CLAUDE_CODE = 'claude-code';

// Entry ids are hashed from these keys, so a change to one doubles everything that was imported before it.
// A forked session copies its parent's lines under another session id, so no key or source holds that id.

export function lineKey(uuid: string): SourceKey {
  return [CLAUDE_CODE, uuid];
}

/** Some models use a call id again, so the line is part of the key. */
export function callKey(uuid: string, callId: string): SourceKey {
  return [CLAUDE_CODE, uuid, 'call', callId];
}

export function delegationKey(agentId: string): SourceKey {
  return [CLAUDE_CODE, agentId, 'delegation'];
}

/** A finished sub-agent was given more work during this request. */
export function resumeKey(agentId: string, promptId: string): SourceKey {
  return [CLAUDE_CODE, agentId, 'resumed', promptId];
}

export function sourceOf(id: string): ImportSource {
  return { format: CLAUDE_CODE, id };
}

/** The tool that starts a sub-agent, and its name in older releases. */
export const SPAWNING_TOOLS = new Set(['Agent', 'Task']);

export const DEFAULT_SUBAGENT = 'general-purpose';
