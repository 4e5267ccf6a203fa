import type { ImportSource } from '../../model/source.js';
import type { ImportRecord, SourceKey } from '../record.js';

const FORMAT = 'openclaw';

/** Whose transcript is being read. */
export interface Conversation {
  /** The agent whose folder holds it. */
  readonly agent: string;
  /** Its session key, unless nothing in the folder still says. */
  readonly key?: string;
  /** Its sub-agent's session key or its agent's id. */
  readonly actor?: string;
}

/** One message of a transcript. */
export interface MessagePosition {
  readonly session: string;
  readonly event: string;
  /** Only the newer generation writes run ids into transcripts. */
  readonly hasRunId?: boolean;
  readonly at?: number;
}

// Entry ids are hashed from these keys, so a change to one doubles everything that was imported before it.

export function eventKey({ session, event }: MessagePosition, kind: ImportRecord['kind'], call = ''): SourceKey {
  return [FORMAT, session, event, call, kind];
}

export function delegationKey(childSessionKey: string): SourceKey {
  return [FORMAT, childSessionKey, 'delegation'];
}

export function handoffKey(receivingRunId: string): SourceKey {
  return [FORMAT, receivingRunId, 'handoff'];
}

export function sourceOf(conversation: Conversation, id: string): ImportSource {
  return { format: FORMAT, id, conversation: conversation.key };
}

export function isSubagent(sessionKey: string): boolean {
  return /^agent:[^:]+:(subagent|acp):/.test(sessionKey);
}

/** A sub-agent keeps its parent's agent id, so only its session key tells them apart. */
export function agentOf(sessionKey: string): string {
  return isSubagent(sessionKey) ? sessionKey : (/^agent:([^:]+):/.exec(sessionKey)?.[1] ?? sessionKey);
}
