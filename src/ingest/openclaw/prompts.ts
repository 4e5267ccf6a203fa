import type { JsonObject } from '../../model/json.js';
import { objectIn, proseIn, textIn, timeIn } from '../fields.js';
import type { ImportRecord, InputLocation, SourceKey } from '../record.js';
import { agentOf, delegationKey, eventKey, handoffKey, isSubagent, type MessagePosition, sourceOf } from './keys.js';
import { senderOf } from './sender.js';
import type { TranscriptContext } from './turns.js';

const ROUTING_NOTICE = /^(\[[^\]\n]+\] )?\[Inter-session message\].*\n(This content was routed by OpenClaw.*\n)?/;
const TASK_NOTICE = /^(\[[^\]\n]+\] )?\[Subagent Context\]/;

/** A user message starts a turn. Only one that comes from outside the agents is a trigger. */
export function promptRecords(
  context: TranscriptContext,
  message: JsonObject,
  position: MessagePosition,
  place: InputLocation,
): ImportRecord[] {
  const { conversation, turns } = context;
  const provenance = objectIn(message.provenance);
  const from = textIn(provenance.sourceSessionKey);
  const content = proseIn(message.content);
  const common = { at: position.at, source: sourceOf(conversation, position.event), payloads: { content } };
  const received = (parent: SourceKey): ImportRecord[] => [
    { ...common, kind: 'span', key: eventKey(position, 'span'), parent, actor: conversation.actor },
  ];

  if (from && provenance.kind === 'inter_session' && provenance.sourceTool === 'subagent_announce') {
    const [key, parent] = [eventKey(position, 'handoff'), turns.reportFrom(from)];
    turns.prompt({ parent: key, causes: [parent] });
    return [{ ...common, kind: 'handoff', key, parent, actor: agentOf(from), agent: conversation.actor }];
  }
  if (isTask(message, conversation.key)) {
    // Without the session key the steps hang from this message, which is recorded once the key is found.
    const parent = conversation.key ? delegationKey(conversation.key) : eventKey(position, 'span');
    turns.prompt({ parent });
    return conversation.key ? received(parent) : [];
  }
  if (provenance.kind === 'inter_session') {
    const runId = runIdOf(message);
    const key = runId ? handoffKey(runId) : eventKey(position, 'handoff');
    const at = timeIn(message.timestamp) ?? position.at;
    const [text, agent] = [content.replace(ROUTING_NOTICE, ''), conversation.actor ?? conversation.agent];
    if (from) context.mail.received.push({ place, key, from, to: conversation.key, agent, text, at, runId });
    turns.prompt({ parent: key, replyTo: provenance.sourceTool === 'sessions_send' ? from : undefined });
    return received(key);
  }
  const key = eventKey(position, 'trigger');
  turns.prompt({ parent: key });
  return [{ ...common, ...senderOf(message, conversation.key), kind: 'trigger', key, agent: conversation.actor }];
}

export function runIdOf(prompt: JsonObject): string | undefined {
  return /^(.+):user$/.exec(textIn(prompt.idempotencyKey) ?? '')?.[1];
}

/** A person can write in a sub-agent's session or type the notice, so a prompt with a known sender must show both. */
export function isTask(prompt: JsonObject, sessionKey: string | undefined): boolean {
  if (objectIn(prompt.provenance).sourceTool === 'sessions_send') return false;
  const signs = [isSubagent(sessionKey ?? ''), TASK_NOTICE.test(proseIn(prompt.content))];
  return senderOf(prompt, sessionKey).person ? signs.every(Boolean) : signs.some(Boolean);
}
