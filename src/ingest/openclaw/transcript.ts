import type { JsonObject } from '../../model/json.js';
import { blocksIn, numberIn, objectIn, proseIn, textIn, timeIn, timeProblem, unreadCount } from '../fields.js';
import type { ImportRecord, InputLocation, ReadResult, SourceKey } from '../record.js';
import { answerRecords } from './answers.js';
import { TranscriptCalls } from './calls.js';
import type { Transcript, TranscriptLine } from './events.js';
import { runAt, type Trajectory } from './files.js';
import type { FirstHandIndex } from './first-hand-index.js';
import { agentOf, type Conversation, delegationKey, eventKey, isSubagent, type MessagePosition } from './keys.js';
import { type Mail, type Spawned, spawnedKey } from './mail.js';
import { isTask, promptRecords, runIdOf } from './prompts.js';
import { type SubagentFacts, type TranscriptContext, Turns } from './turns.js';

const NESTED_CALL = 'openclaw.nested-tool.v1';
const STEP_ROLES = ['user', 'assistant', 'toolResult', 'custom'];
const OTHER_ROLES = ['system', 'hookMessage', 'bashExecution', 'branchSummary', 'compactionSummary'];
const ROLES = new Set<unknown>([...STEP_ROLES, ...OTHER_ROLES]);

/** A transcript's lines, and what the rest of the folder says about it. */
export interface LoadedTranscript {
  readonly transcript: Transcript;
  readonly lines: readonly TranscriptLine[];
  readonly trajectory: Trajectory;
}

export function conversationOf(
  { transcript, lines, trajectory }: LoadedTranscript,
  spawns: readonly Spawned[],
): Conversation {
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

/** One result for each line, in order, and the messages between agents, which are later paired across transcripts. */
export function readTranscript(
  { transcript, lines, trajectory }: LoadedTranscript,
  conversation: Conversation,
  children: SubagentFacts,
  firstHand: FirstHandIndex | undefined,
): { results: ReadResult[]; mail: Mail } {
  const events = eventsOf(lines);
  const context = { conversation, children, turns: new Turns(), mail: noMail(), discarded: failedResponses(events) };
  const calls = new TranscriptCalls(context);
  const header = events.find(({ type }) => type === 'session') ?? {};
  const session = textIn(header.id) ?? transcript.session;
  const copies = rewrittenEvents(events);
  const noteFirstHand = firstHand?.reader();
  let previous: unknown;
  let lostLines = 0;

  const results = lines.map(checkMessage).map((line): ReadResult => {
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
    noteFirstHand?.(message, position, runId, records);
    // An inherited message still sets the turn, but is recorded from the parent's transcript alone.
    if (origin) context.mail = noMail();
    const unrecognised = unreadCount(Object.values(objectIn(message.usage)));
    return { ...place, records: origin ? [] : records, firstHandIdsOf: firstHand?.of, unrecognised };
  });
  return { results, mail: context.mail };
}

/** A malformed message must be reported: if it was a prompt, its steps would be credited to the previous sender. */
function checkMessage(line: TranscriptLine): TranscriptLine {
  if (!('event' in line)) return line;
  const { place, event } = line;
  const { role, timestamp } = objectIn(event.message);
  const problem = timeProblem(event.timestamp, timestamp);
  if (problem) return { place, problem };
  if (event.type !== 'message') return role ? { place, problem: 'The "type" of this message is not "message".' } : line;
  if (!textIn(event.id)) return { place, problem: 'This message has no "id".' };
  return ROLES.has(role) ? line : { place, problem: 'This message has no "role" that Custody knows.' };
}

function lostPromptKey({ key }: Conversation, position: MessagePosition): SourceKey {
  return key && isSubagent(key) ? delegationKey(key) : eventKey(position, 'trigger');
}

function noMail(): Mail {
  return { sent: [], received: [], spawned: [] };
}

function messageRecords(
  context: TranscriptContext,
  calls: TranscriptCalls,
  message: JsonObject,
  position: MessagePosition,
  place: InputLocation,
  runId: string | undefined,
): ImportRecord[] {
  if (message.role === 'user') return promptRecords(context, message, position, place);
  if (message.role === 'assistant') return answerRecords(context, calls, message, position, runId);
  if (message.role === 'toolResult') return calls.end(message, position);
  return message.customType === NESTED_CALL ? calls.nested(objectIn(message.details), position) : [];
}

function isPromptOfTask(message: JsonObject): boolean {
  return message.role === 'user' && isTask(message, undefined);
}

function eventsOf(lines: readonly TranscriptLine[]): JsonObject[] {
  return lines.flatMap((line) => ('event' in line ? [line.event] : []));
}

/** The responses that broke off or were aborted, unless a result follows to show that their calls ran even so. */
function failedResponses(events: readonly JsonObject[]): Set<JsonObject> {
  const messages = events.filter(({ type }) => type === 'message').map(({ message }) => objectIn(message));
  const hasFailed = ({ stopReason }: JsonObject): boolean => stopReason === 'error' || stopReason === 'aborted';
  const isResult = ({ role, customType }: JsonObject = {}): boolean =>
    role === 'toolResult' || customType === NESTED_CALL;
  return new Set(messages.filter((message, index) => hasFailed(message) && !isResult(messages[index + 1])));
}

/** A forked session starts with a copy of its parent's messages. This gives the session that holds the original. */
function inheritedFrom(header: JsonObject, at: number | undefined): string | undefined {
  const parent = /([^/\\]+?)(\.jsonl)?$/.exec(textIn(header.parentSession) ?? '')?.[1];
  return at !== undefined && at < (timeIn(header.timestamp) ?? 0) ? parent : undefined;
}

/** To shorten an old tool result, OpenClaw branches off before it and appends all that followed again, under new ids. */
function rewrittenEvents(events: readonly JsonObject[]): Set<JsonObject> {
  const copies = new Set<JsonObject>();
  const known = new Set<string>();
  let hasBranched = false;
  for (const [index, event] of events.entries()) {
    hasBranched ||= known.size > 0 && event.parentId !== undefined && event.parentId !== events[index - 1]?.id;
    const identity = identityOf(objectIn(event.message));
    if (!identity) continue;
    if (hasBranched && known.has(identity)) copies.add(event);
    known.add(identity);
  }
  return copies;
}

/** Identifies a message by the fields that a rewrite does not change. */
function identityOf(message: JsonObject): string | undefined {
  if (numberIn(message.timestamp) === undefined) return undefined;
  const calls = blocksIn(message.content, 'toolCall').map(({ id }) => id);
  const subject = message.toolCallId ?? objectIn(message.details).toolCallId ?? proseIn(message.content);
  return [message.role, message.timestamp, subject, ...calls].map((part) => textIn(part) ?? numberIn(part)).join('\n');
}
