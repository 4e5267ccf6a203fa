import type { JsonObject } from '../../model/json.js';
import { blocksIn, numberIn, objectIn, proseIn, textIn, tokensIn } from '../fields.js';
import type { ImportRecord } from '../record.js';
import type { TranscriptCalls } from './calls.js';
import { eventKey, type MessagePosition, sourceOf } from './keys.js';
import type { TranscriptContext } from './turns.js';

/** Copies of what was delivered to a chat, and the gateway's notices, which no model wrote in this turn. */
const NOT_MODELS = new Set<unknown>(['delivery-mirror', 'gateway-injected']);

/** An assistant message is a decision, with the tool calls or the reply that it chose. */
export function answerRecords(
  { conversation, turns, mail, discarded }: TranscriptContext,
  calls: TranscriptCalls,
  message: JsonObject,
  position: MessagePosition,
  runId: string | undefined,
): ImportRecord[] {
  const answer = answerIn(message);
  if (!answer) return [];
  const { blocks, reply: text, use, payloads } = answer;
  const turn = turns.turnOf(position, runId, blocks.length === 0 && message.stopReason !== 'error');
  const common = { parent: turn.parent, at: position.at, actor: conversation.actor };
  const decisionKey = eventKey(position, 'decision');
  const records: ImportRecord[] = [
    { ...common, ...use, kind: 'decision', key: decisionKey, causes: turn.causes, payloads },
    ...blocks.map((block, index) => {
      const id = textIn(block.id) ?? `${index}`;
      return discarded.has(message) ? calls.discard(id, position) : calls.begin(block, id, position, turn);
    }),
  ];
  if (text === undefined) return records;

  const key = eventKey(position, 'reply');
  if (turn.replyTo && conversation.key) {
    mail.sent.push({
      from: conversation.key,
      to: turn.replyTo,
      text,
      at: position.at,
      parent: turn.parent,
      causes: [key],
    });
  }
  const [causes, source] = [[decisionKey, ...(turn.causes ?? [])], sourceOf(conversation, position.event)];
  return [...records, { ...common, kind: 'reply', key, causes, source, payloads: { content: text } }];
}

interface ModelOutput {
  /** Its tool calls. */
  readonly blocks: readonly JsonObject[];
  /** Its text, if it called no tool. */
  readonly reply?: string;
  readonly use: { model?: string; inputTokens?: number; outputTokens?: number; cost?: number };
  readonly payloads: { readonly chosen?: string | string[]; readonly reasoning?: string };
}

/** What a model chose in an assistant message, if a model wrote it. */
export function answerIn(message: JsonObject): ModelOutput | undefined {
  if (NOT_MODELS.has(message.model)) return undefined;
  const blocks = blocksIn(message.content, 'toolCall');
  const text = proseIn(message.content);
  const isReply = blocks.length === 0 && text !== '';
  const chosen = isReply ? 'reply' : blocks.flatMap((block) => textIn(block.name) ?? []);
  const reasoning = [proseIn(message.content, 'thinking'), isReply ? '' : text].filter(Boolean).join('\n') || undefined;
  const payloads = { chosen: chosen.length > 0 ? chosen : undefined, reasoning };
  return { blocks, reply: isReply ? text : undefined, use: modelUse(message), payloads };
}

function modelUse(message: JsonObject): ModelOutput['use'] {
  const usage = objectIn(message.usage);
  return {
    model: textIn(message.model),
    // OpenClaw counts cached tokens apart from the rest of the input.
    inputTokens: tokensIn(usage.input, usage.cacheRead, usage.cacheWrite),
    outputTokens: tokensIn(usage.output),
    cost: amountIn(objectIn(usage.cost).total),
  };
}

/** Some providers report an unknown price as a negative one. */
function amountIn(value: unknown): number | undefined {
  const amount = numberIn(value);
  return amount !== undefined && amount >= 0 ? amount : undefined;
}
