import type { Json } from '../../model/json.js';
import { unreadCount } from '../fields.js';
import type { Span } from '../otlp/span.js';
import type { ImportRecord, SourceKey } from '../record.js';
import {
  answerOf,
  inputMessagesOf,
  inputOf,
  nonEmpty,
  outputMessagesOf,
  outputOf,
  requestOf,
  toolNamesOf,
} from './content.js';
import { decisionOf } from './model-call.js';
import { sightingIn } from './tool-call.js';
import type { SpanKind } from './vocabularies.js';
import { invokedAgentOf, SpanFacts } from './vocabulary.js';

/** Whatever file held it, so that a span which was exported in two ways is one entry. */
const FORMAT = 'otlp';

type SpanLinks = Pick<ImportRecord, 'key' | 'run' | 'parent' | 'at'>;

interface SpanReading {
  readonly records: ImportRecord[];
  readonly unrecognised?: string;
}

/** Depends on nothing but the span, because its relatives may come later, twice or never. `trace/` reads them together. */
export function readSpan(span: Span): SpanReading {
  const facts = new SpanFacts(span);
  const kind = facts.kind();
  const steps = span.isLogEvent ? logSteps(facts, kind) : stepsOf(facts, kind);
  if (!steps) return { records: [], unrecognised: `log event "${span.name}"` };
  if (steps.length === 0) return { records: [] };
  const source = { format: FORMAT, id: span.traceId };
  return {
    records: [{ kind: 'trigger', key: runKey(span), implied: true, at: span.start, source }, ...steps],
    unrecognised: unrecognisedIn(facts, kind),
  };
}

function unrecognisedIn(facts: SpanFacts, kind: SpanKind | undefined): string | undefined {
  if (kind === 'model') return unreadCount([facts.value('inputTokens'), facts.value('outputTokens')]);
  return kind || facts.span.isLogEvent ? undefined : `span "${facts.span.name}"`;
}

// No literal below starts with a spread, because V8 is slow to add members to such a copy.

function stepsOf(facts: SpanFacts, kind: SpanKind | undefined): ImportRecord[] {
  const { span } = facts;
  if (kind === 'tool' || kind === 'relay') return toolCall(facts, kind);
  if (kind === 'part' || kind === 'execution') {
    return [{ kind: 'span', payloads: { name: span.name, call: sightingIn(facts, kind) }, ...placed(facts) }];
  }
  if (kind === 'model') return [Object.assign(decisionOf(facts), placed(facts))];
  if (kind === 'handoff') {
    return [
      { kind: 'handoff', agent: facts.name('receiver'), payloads: { content: inputOf(facts) }, ...placed(facts) },
    ];
  }
  if (span.parentId === undefined) return root(facts, kind === 'agent');
  if (kind === 'agent') return delegation(facts);
  const error = span.failed ? (facts.value('failure') ?? true) : undefined;
  const payloads = { name: span.name, content: inputOf(facts), output: outputOf(facts), error };
  return [{ kind: 'span', payloads, ...placed(facts) }];
}

/** A log event adds to its span. It stands for a step itself only where the source sends no spans. */
function logSteps(facts: SpanFacts, kind: SpanKind | undefined): ImportRecord[] | undefined {
  const { span } = facts;
  if (kind === 'part' || (kind === 'agent' && span.parentId === undefined)) return stepsOf(facts, kind);
  const messages = { prompt: nonEmpty(inputMessagesOf(facts)), output: nonEmpty(outputMessagesOf(facts)) };
  if (!messages.prompt && !messages.output) return kind || span.name.startsWith('gen_ai.') ? [] : undefined;
  return [{ kind: 'span', payloads: { name: span.name, messages }, ...placed(facts) }];
}

function toolCall(facts: SpanFacts, as: 'tool' | 'relay'): ImportRecord[] {
  const { span } = facts;
  const { id, tool, arguments: given, delegate, status, result } = sightingIn(facts, as);
  const place = placed(facts, id);
  const call = as === 'tool' && delegate === undefined ? undefined : { as, delegate };
  // A call is never what set its own run off, so one with no parent is left under a gap.
  const parent = span.parentId === undefined ? undefined : place.parent;
  const action: ImportRecord = {
    kind: 'action',
    tool: tool as string,
    payloads: { arguments: given, call },
    ...place,
    parent,
  };
  return status ? [action, { kind: 'outcome', status, payloads: { result }, ...ending(span, 'outcome') }] : [action];
}

function root(facts: SpanFacts, isAgent: boolean): ImportRecord[] {
  const place = placed(facts);
  const actor = isAgent ? invokedAgentOf(facts) : place.actor;
  const output = outputOf(facts);
  const payloads = { name: facts.span.name, content: requestOf(facts), output };
  const replies = (isAgent && !facts.span.isLogEvent) || output !== undefined ? [reply(facts, actor, output)] : [];
  return [{ kind: 'span', payloads, ...place, actor }, ...replies];
}

/** The agent that the span names received the task. Who gave it is for the ancestors to say. */
function delegation(facts: SpanFacts): ImportRecord[] {
  const agent = invokedAgentOf(facts);
  const output = outputOf(facts);
  const payloads = { task: requestOf(facts), output };
  const replies = output === undefined ? [] : [reply(facts, agent, output)];
  return [
    { kind: 'delegation', agent, tools: toolNamesOf(facts), payloads, ...placed(facts), actor: undefined },
    ...replies,
  ];
}

function reply(facts: SpanFacts, actor: string | undefined, output: Json | undefined): ImportRecord {
  const { span } = facts;
  const source = { format: FORMAT, id: `${span.id}:reply`, conversation: span.traceId };
  return { kind: 'reply', actor, source, payloads: { content: answerOf(facts, output) }, ...ending(span, 'reply') };
}

function placed(facts: SpanFacts, alias?: string): SpanLinks & Pick<ImportRecord, 'actor' | 'person' | 'source'> {
  const { span } = facts;
  const run = runKey(span);
  return {
    key: [...run, span.id],
    run,
    parent: span.parentId === undefined ? run : [...run, span.parentId],
    at: span.start,
    actor: facts.name('agent'),
    person: facts.person(),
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
