import type { Conversation } from './keys.js';
import type { Mail } from './mail.js';
import type { Ownership } from './registry.js';
import type { Turns } from './turns.js';

/** What OpenClaw knows of sub-agents outside their transcripts, until it sweeps them away. */
export interface Children {
  /** By run id. */
  readonly ownership: ReadonlyMap<string, Ownership>;
  /** The tools allowed, by session key. */
  readonly tools: ReadonlyMap<string, readonly string[]>;
}

/** What the messages of one transcript share while it is read from start to end. */
export interface Context {
  readonly conversation: Conversation;
  readonly children: Children;
  readonly turns: Turns;
  readonly mail: Mail;
}
