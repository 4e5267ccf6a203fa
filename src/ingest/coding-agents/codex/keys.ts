import type { ImportSource } from '../../../model/source.js';
import type { SourceKey } from '../../record.js';

/** The format's name, and that of the agent at the top of a session. */
export const CODEX = 'codex';
/** Codex's name for a sub-agent that was given no role. */
export const DEFAULT_SUBAGENT = 'default';

// Entry ids are hashed from these keys, so a change to one doubles everything that was imported before it.

/** A line of a thread's transcript. Few lines have an id, so their time stands for one. */
export interface LinePosition {
  readonly thread: string;
  /** Its time as written, or its number in the releases that wrote none. */
  readonly stamp: string;
  readonly at?: number;
}

export function lineKey({ thread, stamp }: LinePosition, ...ids: string[]): SourceKey {
  return [CODEX, thread, stamp, ...ids];
}

/** A sub-agent names the turn that it works for, and not that turn's thread. */
export function turnKey(turnId: string): SourceKey {
  return [CODEX, turnId, 'turn'];
}

export function delegationKey(thread: string): SourceKey {
  return [CODEX, thread, 'delegation'];
}

/** A later message to a sub-agent, in the releases in which only its text ties the two transcripts together. */
export function messageKey(thread: string, text: string): SourceKey {
  return [CODEX, thread, 'message', text];
}

export function sourceOf({ thread }: LinePosition, id: string): ImportSource {
  return { format: CODEX, id, conversation: thread };
}
