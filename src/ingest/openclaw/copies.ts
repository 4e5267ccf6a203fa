import type { JsonObject } from '../../model/json.js';
import { blocksIn, numberIn, objectIn, proseIn, textIn, timeIn } from './fields.js';

/** A forked session starts with a copy of its parent's messages. This gives the session that holds the original. */
export function inheritedFrom(header: JsonObject, at: number | undefined): string | undefined {
  const parent = /([^/\\]+?)(\.jsonl)?$/.exec(textIn(header.parentSession) ?? '')?.[1];
  return at !== undefined && at < (timeIn(header.timestamp) ?? 0) ? parent : undefined;
}

/** To shorten an old tool result, OpenClaw branches off before it and appends all that followed again, under new ids. */
export function rewrittenEvents(events: readonly JsonObject[]): Set<JsonObject> {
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

/** What a rewrite leaves alone, the message's own time above all. */
function identityOf(message: JsonObject): string | undefined {
  if (numberIn(message.timestamp) === undefined) return undefined;
  const calls = blocksIn(message.content, 'toolCall').map(({ id }) => id);
  const subject = message.toolCallId ?? objectIn(message.details).toolCallId ?? proseIn(message.content);
  return [message.role, message.timestamp, subject, ...calls].map((part) => textIn(part) ?? numberIn(part)).join('\n');
}
