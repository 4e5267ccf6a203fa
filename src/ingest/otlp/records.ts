import type { Json } from '../../model/json.js';
import type { ImportRecord, SourceKey } from '../record.js';
import { firstName } from './attributes.js';
import { answerOf, contentAt, inputOf, outputOf, requestOf, toolNamesOf } from './content.js';
import { parseIfJson } from './json-text.js';
import { decisionOf } from './model-call.js';
import type { Span } from './span.js';
import { handoffTargetOf, invokedAgentOf, keys, roleOf, toolOf } from './vocabulary.js';

const FORMAT = 'otlp';

/** Depends on nothing but the span, because its relatives may come later, twice or never. */
export function recordsOf(span: Span): ImportRecord[] {
  const source = { format: FORMAT, id: span.traceId };
  return [{ kind: 'trigger', key: runKey(span), implied: true, at: span.start, source }, ...stepsOf(span)];
}

function stepsOf(span: Span): ImportRecord[] {
  const role = roleOf(span);
  if (role === 'tool') return toolCall(span);
  if (role === 'model') return [{ ...placed(span), ...decisionOf(span) }];
  if (role === 'handoff') {
    return [{ ...placed(span), kind: 'handoff', agent: handoffTargetOf(span), payloads: { content: inputOf(span) } }];
  }
  if (span.parentId === undefined) return root(span, role === 'agent');
  if (role === 'agent') return delegation(span);
  const payloads = { name: span.name, content: inputOf(span), output: outputOf(span) };
  return [{ ...placed(span), kind: 'span', payloads }];
}

function toolCall(span: Span): ImportRecord[] {
  const step = placed(span);
  const callId = firstName(span.attributes, keys.callId);
  const failed = span.failed || firstName(span.attributes, ['error.type']) !== undefined;
  const given =
    contentAt(span, [...keys.arguments, ...keys.input]) ?? eventValue(span, 'gen_ai.tool.message', 'content');
  const result = contentAt(span, [...keys.result, ...keys.output]) ?? eventValue(span, 'gen_ai.choice', 'message');
  return [
    {
      ...step,
      kind: 'action',
      tool: toolOf(span),
      source: { ...step.source, ...(callId !== undefined && { aliases: [callId] }) },
      payloads: { arguments: parseIfJson(given) },
    },
    {
      ...ending(span, 'outcome'),
      kind: 'outcome',
      status: failed ? 'error' : 'ok',
      payloads: { result: result === undefined && failed ? failureOf(span) : parseIfJson(result) },
    },
  ];
}

function root(span: Span, isAgent: boolean): ImportRecord[] {
  const step = placed(span);
  const actor = isAgent ? invokedAgentOf(span) : step.actor;
  const output = outputOf(span);
  const payloads = { name: span.name, content: requestOf(span), output };
  const replies = isAgent || output !== undefined ? [reply(span, actor, output)] : [];
  return [{ ...step, kind: 'span', actor, payloads }, ...replies];
}

/** The agent that the span names received the task. Who gave it is for the ancestors to say. */
function delegation(span: Span): ImportRecord[] {
  const agent = invokedAgentOf(span);
  const output = outputOf(span);
  const payloads = { task: requestOf(span), output };
  const replies = output === undefined ? [] : [reply(span, agent, output)];
  return [
    { ...placed(span), kind: 'delegation', actor: undefined, agent, tools: toolNamesOf(span), payloads },
    ...replies,
  ];
}

function reply(span: Span, actor: string | undefined, output: Json | undefined): ImportRecord {
  const source = { format: FORMAT, id: `${span.id}:reply`, conversation: span.traceId };
  return { ...ending(span, 'reply'), kind: 'reply', actor, source, payloads: { content: answerOf(span, output) } };
}

function placed(span: Span) {
  const run = runKey(span);
  return {
    key: [...run, span.id] as SourceKey,
    run,
    parent: span.parentId === undefined ? run : ([...run, span.parentId] as SourceKey),
    at: span.start,
    actor: firstName(span.attributes, keys.agent),
    person: firstName(span.attributes, keys.person) ?? firstName(span.resource, keys.person),
    source: { format: FORMAT, id: span.id, conversation: span.traceId },
  };
}

function ending(span: Span, kind: 'outcome' | 'reply'): Pick<ImportRecord, 'key' | 'run' | 'parent' | 'at'> {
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
