import { fileUnder } from '../../model/lists.js';
import type { ImportRecord, InputLocation, ReadResult, SourceKey } from '../record.js';
import { agentOf } from './keys.js';

// A message between agents has two halves in two transcripts, and often no id in common. The receiver's steps name
// a handoff as their parent from their own half. The handoff itself is made here, once both halves have been read.

/** The arguments of a `sessions_send`, or a reply that OpenClaw may carry back to the agent that asked. */
export interface SentMessage {
  readonly from: string;
  readonly text: string;
  readonly at?: number;
  readonly parent: SourceKey;
  readonly causes?: readonly SourceKey[];
  to?: string;
  /** The run that it started in the receiver. */
  runId?: string;
  failed?: boolean;
  /** The sender's half was enough to make the handoff. */
  hasHandoff?: boolean;
}

export interface ReceivedMessage {
  readonly place: InputLocation;
  readonly key: SourceKey;
  readonly from: string;
  readonly to?: string;
  readonly agent: string;
  readonly text: string;
  readonly at?: number;
  readonly runId?: string;
}

export interface Spawned {
  readonly child: string;
  readonly task: string;
  readonly at?: number;
  readonly runId?: string;
}

/** What one transcript says about other conversations. */
export interface Mail {
  readonly sent: SentMessage[];
  readonly received: ReceivedMessage[];
  readonly spawned: Spawned[];
}

export function handoffOf(sent: SentMessage, key: SourceKey, agent: string): ImportRecord {
  const { from, text, at, parent, causes } = sent;
  return { kind: 'handoff', key, parent, causes, at, actor: agentOf(from), agent, payloads: { content: text } };
}

/** Pairs each received message with the last one like it that its sender had sent by then. Each is used once. */
export function pairHandoffs(mail: readonly Mail[]): (ReadResult & { readonly key: SourceKey })[] {
  const waiting = new Map<string, SentMessage[]>();
  const likeness = ({ from, text }: SentMessage | ReceivedMessage): string => `${from}\n${text.trim()}`;
  for (const sent of inOrder(mail.flatMap((box) => box.sent))) {
    if (!sent.failed) fileUnder(waiting, likeness(sent), sent);
  }
  return inOrder(mail.flatMap((box) => box.received)).flatMap((received) => {
    const alike = waiting.get(likeness(received)) ?? [];
    const byRun = received.runId ? alike.findIndex((sent) => sent.runId === received.runId) : -1;
    const index = byRun >= 0 ? byRun : alike.findLastIndex((sent) => couldBe(sent, received));
    const [sent] = index >= 0 ? alike.splice(index, 1) : [];
    const { place, key, agent } = received;
    const isMade = sent?.hasHandoff && sent.runId === received.runId;
    return sent && !isMade ? [{ ...place, key, records: [handoffOf(sent, key, agent)] }] : [];
  });
}

/** The session key of a sub-agent that OpenClaw has forgotten: that of the only spawn that fits its first prompt. */
export function spawnedKey(
  spawns: readonly Spawned[],
  prompt: Pick<ReceivedMessage, 'text' | 'at' | 'runId'>,
): string | undefined {
  const fitting = spawns.filter(({ task, at, runId }) =>
    prompt.runId ? runId === prompt.runId : prompt.text.includes(`\n\n${task.trim()}\n\n`) && isRecent(at, prompt.at),
  );
  const children = new Set(fitting.map(({ child }) => child));
  return children.size === 1 ? fitting[0]?.child : undefined;
}

const LONGEST_SPAWN_MS = 60_000;

function isRecent(spawnAt = 0, promptAt = 0): boolean {
  return spawnAt <= promptAt && promptAt - spawnAt <= LONGEST_SPAWN_MS;
}

function couldBe(sent: SentMessage, received: ReceivedMessage): boolean {
  const agree = (one?: string, other?: string): boolean => !one || !other || one === other;
  return agree(sent.to, received.to) && agree(sent.runId, received.runId) && (sent.at ?? 0) <= (received.at ?? 0);
}

function inOrder<Message extends SentMessage | ReceivedMessage>(messages: Message[]): Message[] {
  return messages.sort((one, other) => (one.at ?? 0) - (other.at ?? 0));
}
