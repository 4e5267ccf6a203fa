// The calls that a trace's models asked for, each with the result that a later prompt holds.

import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { textIn } from '../fields.js';
import { isSameTool, isSameValue, isUnique, type Sighting } from '../sighting.js';
import { asList } from '../spans/messages.js';
import { readResult } from '../spans/results.js';
import { NOT_TOOLS } from '../spans/vocabularies.js';
import { enclosing, type Trace, type TraceStep } from './step.js';

export interface Asked {
  readonly decision: TraceStep;
  /** Its place among the decision's calls. */
  readonly index: number;
  seen: Sighting;
  /** Another span of the same model call has it too. */
  readonly isRepeat: boolean;
}

/** What frameworks tell a model when a person refuses its call. */
const REFUSED = /^(?:Tool execution was not approved\.|The tool call was denied\.|User rejected the tool call for )/;
/** A result follows its call closely, so only so many unanswered calls are kept in mind. */
const OPEN_CALLS = 500;

export function askedIn(trace: Trace): Asked[] {
  const all: Asked[] = [];
  const open: Asked[] = [];
  for (const decision of trace.values()) {
    if (decision.record.kind !== 'decision') continue;
    const calls = callsOf(decision);
    const originals = calls.map((seen) => open.findLast((earlier) => repeats(trace, decision, seen, earlier)));
    // A second span of one model call has the first one's prompt, which answers nothing that it went on to ask.
    const isNew = open.length > 0 && !originals.some(Boolean);
    for (const answer of isNew ? answersIn(decision) : []) settle(open, answer, decision);
    for (const [index, seen] of calls.entries()) {
      if (seen.tool === undefined || NOT_TOOLS.test(seen.tool)) continue;
      const original = originals[index];
      const asked = { decision, index, seen, isRepeat: original !== undefined };
      all.push(asked);
      if (original) original.seen = { ...original.seen, id: original.seen.id ?? seen.id };
      else if (open.push(asked) > OPEN_CALLS) open.shift();
    }
  }
  return all;
}

function callsOf({ payloads }: TraceStep): Sighting[] {
  return objectsIn(payloads.chosen)
    .flatMap(({ toolCalls }) => objectsIn(toolCalls))
    .map(({ id, name, arguments: given }) => ({ as: 'model', id: textIn(id), tool: textIn(name), arguments: given }));
}

function objectsIn(list: Json | undefined): JsonObject[] {
  return asList(list).filter(isObject);
}

/** A framework and the model's client library may each write a span of one model call, one inside the other or not. */
function repeats(trace: Trace, decision: TraceStep, seen: Sighting, earlier: Asked): boolean {
  const { id, tool, arguments: given } = earlier.seen;
  if (tool !== seen.tool || !isSameValue(given, seen.arguments)) return false;
  if (enclosing(trace, decision) === earlier.decision || enclosing(trace, earlier.decision) === decision) return true;
  if (id !== undefined && seen.id !== undefined && (id !== seen.id || isUnique(id))) return id === seen.id;
  const turns = ({ payloads }: TraceStep): number =>
    objectsIn(payloads.prompt).filter(({ role }) => role === 'assistant').length;
  return turns(decision) === turns(earlier.decision);
}

interface Answer {
  readonly id?: string;
  readonly tool?: string;
  readonly result?: Json;
  readonly failed: boolean;
}

/** Results from before the model's last turn are history, and count only where their ids are unique. */
function answersIn({ payloads }: TraceStep): Answer[] {
  const prompt = objectsIn(payloads.prompt);
  const lastTurn = prompt.findLastIndex(({ role }) => role === 'assistant');
  return prompt.flatMap((message, at) => {
    const parts = objectsIn(message.parts);
    const inParts = parts.map(resultPart).filter(isObject);
    const isResult = (message.role === 'tool' || message.role === 'function') && inParts.length === 0;
    const holders: JsonObject[] = isResult
      ? [{ ...message, content: message.content || (parts.length > 1 ? parts : (parts[0] ?? '')) }]
      : inParts;
    return holders.map(toAnswer).filter(({ id }) => at >= lastTurn || isUnique(id));
  });
}

function resultPart(part: JsonObject): JsonObject | undefined {
  if (['tool_call_response', 'tool_result', 'tool-result'].includes(part.type as string)) return part;
  return [part.function_response, part.functionResponse, part.toolResult].find(isObject);
}

function toAnswer(holder: JsonObject): Answer {
  return {
    id: textIn(holder.tool_call_id ?? holder.toolCallId ?? holder.tool_use_id ?? holder.toolUseId ?? holder.id),
    tool: textIn(holder.name ?? holder.toolName),
    result: holder.response ?? holder.result ?? holder.output ?? holder.content,
    failed: holder.is_error === true || holder.isError === true || holder.status === 'error',
  };
}

function settle(open: Asked[], answer: Answer, { links }: TraceStep): void {
  const { id, tool } = answer;
  const byId = id === undefined ? -1 : open.findLastIndex(({ seen }) => seen.id === id);
  const isByName = ({ seen }: Asked): boolean =>
    (id === undefined || seen.id === undefined) && isSameTool(seen.tool, tool);
  const at = byId >= 0 ? byId : open.findIndex(isByName);
  const asked = open[at];
  if (!asked) return;
  const { result, says } = readResult(answer.result);
  if (says === 'waiting') return;
  const isRefused = typeof result === 'string' && REFUSED.test(result);
  const status = isRefused ? 'denied' : (says ?? (answer.failed ? 'error' : 'ok'));
  asked.seen = { ...asked.seen, status, result, end: links.at };
  open.splice(at, 1);
}
