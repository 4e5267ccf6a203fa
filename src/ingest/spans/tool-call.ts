import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { parseIfJson } from '../otlp/attributes.js';
import type { Sighting } from '../sighting.js';
import { parseIfLiteral } from './python-literal.js';
import { readResult } from './results.js';
import type { SpanFacts } from './vocabulary.js';

/** What one span or log event says of a tool call. */
export function sightingIn(facts: SpanFacts, as: Sighting['as']): Sighting {
  const { span } = facts;
  const isOwn = as === 'tool' || as === 'relay';
  const { result, callId, says } = readResult(facts.value('result') ?? facts.value('output'));
  const failed = span.failed || says === 'error' || facts.says('failed');
  const isOpen = span.start !== undefined && span.end === undefined && result === undefined;
  const ended = failed ? 'error' : (isOwn && !isOpen) || facts.says('succeeded') ? 'ok' : undefined;
  const isWaiting = says === 'waiting' || facts.says('waiting');
  const status = isWaiting ? undefined : says === 'denied' || facts.says('denied') ? 'denied' : ended;
  return {
    as,
    id: facts.name('callId') ?? callId,
    tool: facts.name('tool') ?? (isOwn ? span.name.trim() || 'unnamed' : undefined),
    arguments: argumentsOf(facts),
    delegate: facts.name('receiver'),
    status,
    result: status && (result === undefined && failed ? facts.value('failure') : result),
    end: status && (span.end ?? span.start),
  };
}

function argumentsOf(facts: SpanFacts): Json | undefined {
  const recorded = facts.value('arguments') ?? facts.value('input');
  if (recorded === undefined) return facts.looseArguments();
  // Monocle lists a call's Python arguments, each as it prints, and a keyword's after its name.
  const [only, ...others] = Array.isArray(recorded) ? recorded : [];
  const printed = typeof only === 'string' && others.length === 0 ? only.replace(/^\w+: /, '') : recorded;
  const parsed = parseIfLiteral(printed);
  if (!isObject(parsed)) return parseIfJson(recorded);
  return facts.value('arguments') === undefined ? withoutWrapper(parsed) : parsed;
}

/** What tracing decorators record of a Python call. The last is smolagents' own switch. */
const CALL_MEMBERS = ['args', 'kwargs', 'sanitize_inputs_outputs'];

/** A span's input may be the whole Python call. Arguments given by position have no names, so those keep their wrapper. */
function withoutWrapper(input: JsonObject): Json {
  const { args = [], kwargs } = input;
  const isCall = isObject(kwargs) && Object.keys(input).every((member) => CALL_MEMBERS.includes(member));
  return isCall && Array.isArray(args) && args.length === 0 ? kwargs : input;
}
