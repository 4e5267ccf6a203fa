import type { Json } from '../../model/json.js';
import type { ImportRecord, SourceKey } from '../record.js';
import { firstName, parseIfJson } from './attributes.js';
import { answerOf, contentAt, inputOf, outputOf, requestOf, toolNamesOf } from './content.js';
import { decisionOf } from './model-call.js';
import type { Span } from './span.js';
import { handoffTargetOf, invokedAgentOf, keys, roleOf, toolOf } from './vocabulary.js';

const FORMAT = 'otlp';

type SpanLinks = Pick<ImportRecord, 'key' | 'run' | 'parent' | 'at'>;

/** Depends on nothing but the span, because its relatives may come later, twice or never. */
export function recordsOf(span: Span): ImportRecord[] {
  const source = { format: FORMAT, id: span.traceId };
  return [{ kind: 'trigger', key: runKey(span), implied: true, at: span.start, source }, ...stepsOf(span)];
}

// No literal below starts with a spread, because V8 is slow to add members to such a copy.

function stepsOf(span: Span): ImportRecord[] {
  const role = roleOf(span);
  if (role === 'tool') return toolCall(span);
  if (role === 'model') return [Object.assign(decisionOf(span), placed(span))];
  if (role === 'handoff') {
    return [{ kind: 'handoff', agent: handoffTargetOf(span), payloads: { content: inputOf(span) }, ...placed(span) }];
  }
  if (span.parentId === undefined) return root(span, role === 'agent');
  if (role === 'agent') return delegation(span);
  const payloads = { name: span.name, content: inputOf(span), output: outputOf(span) };
  return [{ kind: 'span', payloads, ...placed(span) }];
}

function toolCall(span: Span): ImportRecord[] {
  const failed = span.failed || firstName(span.attributes, ['error.type']) !== undefined;
  const given =
    contentAt(span, [...keys.arguments, ...keys.input]) ?? eventValue(span, 'gen_ai.tool.message', 'content');
  const returned = contentAt(span, [...keys.result, ...keys.output]) ?? eventValue(span, 'gen_ai.choice', 'message');
  const result = returned === undefined && failed ? failureOf(span) : parseIfJson(returned);
  const place = placed(span, firstName(span.attributes, keys.callId));
  return [
    { kind: 'action', tool: toolOf(span), payloads: { arguments: parseIfJson(given) }, ...place },
    { kind: 'outcome', status: failed ? 'error' : 'ok', payloads: { result }, ...ending(span, 'outcome') },
  ];
}

function root(span: Span, isAgent: boolean): ImportRecord[] {
  const place = placed(span);
  const actor = isAgent ? invokedAgentOf(span) : place.actor;
  const output = outputOf(span);
  const payloads = { name: span.name, content: requestOf(span), output };
  const replies = isAgent || output !== undefined ? [reply(span, actor, output)] : [];
  return [{ kind: 'span', payloads, ...place, actor }, ...replies];
}

/** The agent that the span names received the task. Who gave it is for the ancestors to say. */
function delegation(span: Span): ImportRecord[] {
  const agent = invokedAgentOf(span);
  const output = outputOf(span);
  const payloads = { task: requestOf(span), output };
  const replies = output === undefined ? [] : [reply(span, agent, output)];
  return [
    { kind: 'delegation', agent, tools: toolNamesOf(span), payloads, ...placed(span), actor: undefined },
    ...replies,
  ];
}

function reply(span: Span, actor: string | undefined, output: Json | undefined): ImportRecord {
  const source = { format: FORMAT, id: `${span.id}:reply`, conversation: span.traceId };
  return { kind: 'reply', actor, source, payloads: { content: answerOf(span, output) }, ...ending(span, 'reply') };
}

function placed(span: Span, alias?: string): SpanLinks & Pick<ImportRecord, 'actor' | 'person' | 'source'> {
  const run = runKey(span);
  return {
    key: [...run, span.id],
    run,
    parent: span.parentId === undefined ? run : [...run, span.parentId],
    at: span.start,
    actor: firstName(span.attributes, keys.agent),
    person: firstName(span.attributes, keys.person) ?? firstName(span.resource, keys.person),
    source: { format: FORMAT, id: span.id, conversation: span.traceId, aliases: alias ? [alias] : undefined },
  };
}

function ending(span: Span, kind: 'outcome' | 'reply'): SpanLinks {
  const run = runKey(span);
  return { key: [...run, span.id, kind], run, parent: [...run, span.id], at: span.end };
}

function runKey(span: Span): SourceKey {
  return [FORMAT, span.traceId];
}

function failureOf(span: Span): Json | undefined {
  return span.statusMessage ?? contentAt(span, ['exception.message', 'error.type']);
}

function eventValue(span: Span, event: string, key: string): Json | undefined {
  return span.events.find(({ name }) => name === event)?.attributes.get(key);
}
