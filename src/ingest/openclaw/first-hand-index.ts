import type { Id } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { blocksIn, numberIn, objectIn, textIn, timeIn } from '../fields.js';
import type { FirstHandIdsOf, ImportRecord, SourceKey } from '../record.js';
import type { TranscriptLine } from './events.js';
import type { FirstHandIds } from './first-hand.js';
import { delegationKey, eventKey, handoffKey, type MessagePosition } from './keys.js';
import { runIdOf } from './prompts.js';

/** Longer than OpenClaw lets a hook wait, during which the calls behind it have not reached the plugin. */
const LONGEST_WAIT_MS = 15 * 60_000;

/** For each record of a folder, the ids under which the plugin may have recorded the same thing. */
export class FirstHandIndex {
  readonly #ids: FirstHandIds;
  readonly #byKey = new Map<string, readonly Id[]>();

  constructor(ids: FirstHandIds) {
    this.#ids = ids;
  }

  readonly of: FirstHandIdsOf = (key) => {
    const [text, name = ''] = [JSON.stringify(key), key[1]];
    if (text === JSON.stringify(delegationKey(name))) return [this.#ids.delegation(name)];
    if (text === JSON.stringify(handoffKey(name))) return [this.#ids.handoff(name)];
    return this.#byKey.get(text) ?? [];
  };

  /** Returns a function that indexes one transcript's messages. Call it with each, in order. */
  reader(): (
    message: JsonObject,
    position: MessagePosition,
    runId: string | undefined,
    records: ImportRecord[],
  ) => void {
    const calls = new Map<string, (callId: string) => Id>();
    let unanswered: MessagePosition | undefined;
    return (message, position, runId, records) => {
      if (message.role === 'user') {
        unanswered = position;
        this.#noteStart(position, runIdOf(message));
      }
      if (!runId) return;
      if (message.role === 'assistant') {
        // A chat's message does not always name the run that it started, and a run may have no message at all.
        this.#noteStart(unanswered ?? position, runId);
        unanswered = undefined;
      }
      const idOfCall = calls.get(runId) ?? this.#ids.calls(runId);
      calls.set(runId, idOfCall);
      for (const { kind, key, source } of records) {
        if (kind === 'action' && source) this.#note(key, idOfCall(source.id));
        else if (kind === 'decision' || kind === 'reply') {
          this.#note(key, this.#ids.answer(kind, runId, numberIn(message.timestamp)));
        }
      }
    };
  }

  #noteStart(position: MessagePosition, runId: string | undefined): void {
    if (!runId) return;
    this.#note(eventKey(position, 'trigger'), this.#ids.trigger(runId));
    this.#note(eventKey(position, 'handoff'), this.#ids.handoff(runId));
  }

  #note(key: SourceKey, id: Id): void {
    const text = JSON.stringify(key);
    this.#byKey.set(text, [...new Set(this.#byKey.get(text)).add(id)]);
  }
}

/**
 * OpenClaw stores a prompt or a call before it tells the plugin. So this leaves out a transcript's last prompt until
 * it is answered, and its last calls until they have ended, unless they are too old for the plugin to hear of.
 */
export function settledLines(lines: TranscriptLine[], now: number): TranscriptLine[] {
  const open = new Set<unknown>();
  let unsettled: number | undefined;
  let latest = 0;
  for (const [index, line] of lines.entries()) {
    const event = 'event' in line ? line.event : {};
    const { role, content, toolCallId } = objectIn(event.message);
    if (role === 'user') unsettled ??= index;
    else if (role === 'toolResult' && open.delete(toolCallId) && open.size === 0) unsettled = undefined;
    else if (role === 'assistant') {
      open.clear();
      for (const { id } of blocksIn(content, 'toolCall')) open.add(textIn(id));
      unsettled = open.size > 0 ? index : undefined;
    }
    latest = timeIn(event.timestamp) ?? latest;
  }
  return now - latest < LONGEST_WAIT_MS ? lines.slice(0, unsettled) : lines;
}
