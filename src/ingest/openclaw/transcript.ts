import { isObject, type JsonObject } from '../../model/json.js';
import type { ImportRecord, Place, Reading } from '../record.js';
import { answerRecords } from './answers.js';
import { Calls } from './calls.js';
import type { Children, Context } from './context.js';
import type { Line, Transcript } from './events.js';
import { objectIn, proseIn, textIn, timeIn } from './fields.js';
import { agentOf, type Conversation, type Position } from './keys.js';
import { type Mail, type Spawned, spawnedKey } from './mail.js';
import { isTask, promptRecords, runIdOf } from './prompts.js';
import { runAt, type Trajectory } from './trajectory.js';
import { Turns } from './turns.js';

/** A transcript's lines, and what the rest of the folder says about it. */
export interface Loaded {
  readonly transcript: Transcript;
  readonly lines: readonly Line[];
  readonly trajectory: Trajectory;
}

export function conversationOf({ transcript, lines, trajectory }: Loaded, spawns: readonly Spawned[]): Conversation {
  const { agent } = transcript;
  let key = transcript.key ?? trajectory.sessionKey;
  const task = key ? undefined : eventsOf(lines).find(({ message }) => isPromptOfTask(objectIn(message)));
  if (task) {
    const prompt = objectIn(task.message);
    const at = timeIn(prompt.timestamp ?? task.timestamp);
    key = spawnedKey(spawns, { text: proseIn(prompt.content), at, runId: runIdOf(prompt) });
    if (!key) return { agent };
  }
  return { agent, key, actor: key?.startsWith('agent:') ? agentOf(key) : agent };
}

/** One reading for each line, in order, and the halves of messages that other transcripts complete. */
export function readTranscript(
  { transcript, lines, trajectory }: Loaded,
  conversation: Conversation,
  children: Children,
): { readings: Reading[]; mail: Mail } {
  const context = { conversation, children, turns: new Turns(), mail: { sent: [], received: [], spawned: [] } };
  const calls = new Calls(context);
  const header = eventsOf(lines).find(({ type }) => type === 'session') ?? {};
  const session = textIn(header.id) ?? transcript.session;
  let previous: unknown;
  let followsDamage = false;

  const readings = lines.map((line): Reading => {
    if ('problem' in line) {
      followsDamage = true;
      return { ...line.place, problem: line.problem };
    }
    const { place, event } = line;
    const [id, message] = [textIn(event.id), event.message];
    // The lost line may have been someone else's prompt, so the turn before it cannot claim what comes after.
    const lost = followsDamage && event.parentId !== previous ? textIn(event.parentId) : undefined;
    if (lost) context.turns.lose({ session, event: lost });
    [previous, followsDamage] = [id, false];
    if (event.type !== 'message') return { ...place, records: [] };
    if (!id || !isObject(message)) {
      [previous, followsDamage] = [undefined, true];
      return { ...place, problem: `This message event has no "${id ? 'message' : 'id'}".` };
    }
    const at = timeIn(event.timestamp) ?? timeIn(message.timestamp);
    const runId = textIn(objectIn(message.__openclaw).runId ?? objectIn(message.details).runId);
    const origin = inheritedFrom(header, at);
    const position = { session: origin ?? session, event: id, at, hasRunId: runId !== undefined };
    const reader = origin ? { ...context, mail: { sent: [], received: [], spawned: [] } } : context;
    const records = messageRecords(reader, calls, message, position, place, runId ?? runAt(trajectory, at));
    return { ...place, records: origin ? [] : records };
  });
  return { readings, mail: context.mail };
}

function messageRecords(
  context: Context,
  calls: Calls,
  message: JsonObject,
  position: Position,
  place: Place,
  runId: string | undefined,
): ImportRecord[] {
  if (message.role === 'user') return promptRecords(context, message, position, place);
  if (message.role === 'assistant') return answerRecords(context, calls, message, position, runId);
  if (message.role === 'toolResult') return calls.end(message, position);
  return message.customType === 'openclaw.nested-tool.v1' ? calls.nested(objectIn(message.details), position) : [];
}

/** A forked session starts with a copy of its parent's messages, which are recorded from the parent alone. */
function inheritedFrom(header: JsonObject, at: number | undefined): string | undefined {
  const parent = /([^/\\]+?)(\.jsonl)?$/.exec(textIn(header.parentSession) ?? '')?.[1];
  return at !== undefined && at < (timeIn(header.timestamp) ?? 0) ? parent : undefined;
}

function isPromptOfTask(message: JsonObject): boolean {
  return message.role === 'user' && isTask(message, undefined);
}

function eventsOf(lines: readonly Line[]): JsonObject[] {
  return lines.flatMap((line) => ('event' in line ? [line.event] : []));
}
