import type { JsonObject } from '../../model/json.js';
import type { ImportRecord, Place, Reading, SourceKey } from '../record.js';
import { answerRecords } from './answers.js';
import { Calls } from './calls.js';
import type { Children, Context } from './context.js';
import { inheritedFrom, rewrittenEvents } from './copies.js';
import type { Line, Transcript } from './events.js';
import { objectIn, proseIn, textIn, timeIn } from './fields.js';
import { agentOf, type Conversation, delegationKey, eventKey, isSubagent, type Position } from './keys.js';
import { type Mail, type Spawned, spawnedKey } from './mail.js';
import { isTask, promptRecords, runIdOf } from './prompts.js';
import { runAt, type Trajectory } from './trajectory.js';
import { Turns } from './turns.js';
import type { Twins } from './twins.js';

const STEP_ROLES = ['user', 'assistant', 'toolResult', 'custom'];
const OTHER_ROLES = ['system', 'hookMessage', 'bashExecution', 'branchSummary', 'compactionSummary'];
const ROLES = new Set<unknown>([...STEP_ROLES, ...OTHER_ROLES]);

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
  twins: Twins | undefined,
): { readings: Reading[]; mail: Mail } {
  const context = { conversation, children, turns: new Turns(), mail: noMail() };
  const calls = new Calls(context);
  const events = eventsOf(lines);
  const header = events.find(({ type }) => type === 'session') ?? {};
  const session = textIn(header.id) ?? transcript.session;
  const copies = rewrittenEvents(events);
  const noteTwins = twins?.reader();
  let previous: unknown;
  let lostLines = 0;

  const readings = lines.map(checkMessage).map((line): Reading => {
    if ('problem' in line) {
      lostLines++;
      return { ...line.place, problem: line.problem };
    }
    const { place, event } = line;
    const lost = lostLines > 0 && event.parentId !== previous ? textIn(event.parentId) : undefined;
    if (lost) context.turns.lose(lostPromptKey(conversation, { session, event: lost }), lostLines);
    [previous, lostLines] = [event.id, 0];
    if (event.type !== 'message' || copies.has(event)) return { ...place, records: [] };

    const message = objectIn(event.message);
    const at = timeIn(event.timestamp) ?? timeIn(message.timestamp);
    const runId = textIn(objectIn(message.__openclaw).runId ?? objectIn(message.details).runId);
    const origin = inheritedFrom(header, at);
    const position = { session: origin ?? session, event: String(event.id), at, hasRunId: runId !== undefined };
    const records = messageRecords(context, calls, message, position, place, runId ?? runAt(trajectory, at));
    noteTwins?.(message, position, runId, records);
    // An inherited message still sets the turn, but is recorded from the parent's transcript alone.
    if (origin) context.mail = noMail();
    return { ...place, records: origin ? [] : records, twinsOf: twins?.of };
  });
  return { readings, mail: context.mail };
}

/** A prompt that was passed over in silence would leave its steps to the person before. */
function checkMessage(line: Line): Line {
  if (!('event' in line)) return line;
  const { place, event } = line;
  const { role } = objectIn(event.message);
  if (event.type !== 'message') return role ? { place, problem: 'The "type" of this message is not "message".' } : line;
  if (!textIn(event.id)) return { place, problem: 'This message has no "id".' };
  return ROLES.has(role) ? line : { place, problem: 'This message has no "role" that Custody knows.' };
}

function lostPromptKey({ key }: Conversation, position: Position): SourceKey {
  return key && isSubagent(key) ? delegationKey(key) : eventKey(position, 'trigger');
}

function noMail(): Mail {
  return { sent: [], received: [], spawned: [] };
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

function isPromptOfTask(message: JsonObject): boolean {
  return message.role === 'user' && isTask(message, undefined);
}

function eventsOf(lines: readonly Line[]): JsonObject[] {
  return lines.flatMap((line) => ('event' in line ? [line.event] : []));
}
