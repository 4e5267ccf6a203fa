import { firstName } from './attributes.js';
import type { Span } from './span.js';

/** Where each fact stands, best first: GenAI, OpenInference, the AI SDK, then OpenLLMetry and Google's ADK. */
export const keys = {
  person: [
    'user.id',
    'enduser.id',
    'user.email',
    'enduser.pseudo.id',
    'ai.telemetry.metadata.userId',
    'traceloop.association.properties.user_id',
  ],
  agent: ['gen_ai.agent.name', 'agent.name', 'gen_ai.agent.id', 'ai.telemetry.functionId'],
  tool: ['gen_ai.tool.name', 'tool.name', 'ai.toolCall.name', 'traceloop.entity.name'],
  callId: ['gen_ai.tool.call.id', 'tool_call.id', 'tool.id', 'ai.toolCall.id'],
  arguments: ['gen_ai.tool.call.arguments', 'ai.toolCall.args', 'gcp.vertex.agent.tool_call_args'],
  result: ['gen_ai.tool.call.result', 'ai.toolCall.result', 'gcp.vertex.agent.tool_response'],
  input: ['input.value', 'traceloop.entity.input', 'gen_ai.retrieval.query.text'],
  output: ['output.value', 'traceloop.entity.output', 'gen_ai.retrieval.documents'],
  inputMessages: ['gen_ai.input.messages', 'gen_ai.prompt', 'ai.prompt.messages', 'ai.prompt'],
  outputMessages: ['gen_ai.output.messages', 'gen_ai.completion'],
  toolDefinitions: ['gen_ai.tool.definitions', 'gen_ai.agent.tools', 'ai.prompt.tools'],
  model: ['gen_ai.response.model', 'gen_ai.request.model', 'llm.model_name', 'ai.response.model', 'ai.model.id'],
  promptVersion: ['gen_ai.prompt.version', 'llm.prompt_template.version', 'traceloop.prompt.version'],
  temperature: ['gen_ai.request.temperature', 'ai.settings.temperature'],
  seed: ['gen_ai.request.seed', 'gen_ai.openai.request.seed', 'ai.settings.seed'],
  inputTokens: [
    'gen_ai.usage.input_tokens',
    'gen_ai.usage.prompt_tokens',
    'llm.token_count.prompt',
    'ai.usage.inputTokens',
    'ai.usage.promptTokens',
  ],
  outputTokens: [
    'gen_ai.usage.output_tokens',
    'gen_ai.usage.completion_tokens',
    'llm.token_count.completion',
    'ai.usage.outputTokens',
    'ai.usage.completionTokens',
  ],
  cost: ['gen_ai.usage.cost', 'llm.cost.total'],
} as const;

type SpanRole = 'tool' | 'model' | 'agent' | 'handoff' | 'other';

/** Attributes in which a span says what it is, with the values that matter here. */
const declaredRoles: readonly (readonly [key: string, roles: readonly (readonly [RegExp, SpanRole])[]])[] = [
  [
    'gen_ai.operation.name',
    [
      [/^execute_tool$/, 'tool'],
      [/^(chat|generate_content|text_completion)$/, 'model'],
      [/^invoke_agent$/, 'agent'],
    ],
  ],
  [
    'openinference.span.kind',
    [
      [/^TOOL$/i, 'tool'],
      [/^LLM$/i, 'model'],
      [/^AGENT$/i, 'agent'],
    ],
  ],
  [
    'ai.operationId',
    [
      [/^ai\.toolCall$/, 'tool'],
      [/^ai\.\w+\.do(Generate|Stream)$/, 'model'],
      [/^ai\.(generate|stream)(Text|Object)$/, 'agent'],
    ],
  ],
  [
    'traceloop.span.kind',
    [
      [/^tool$/, 'tool'],
      [/^agent$/, 'agent'],
    ],
  ],
  ['llm.request.type', [[/^(chat|completion)$/, 'model']]],
];

/** OpenInference marks any LangChain step with "agent" in its name as an agent, parsers and glue included. */
const LANGCHAIN_GLUE = /^Runnable[A-Z]|Parser$/;

/** OpenInference records a handoff of the OpenAI Agents SDK as a tool span with this name and no tool. */
const HANDOFF = /^handoff to (.+)/;

/** ADK sums up parallel calls, each of which has its own span, in one more span under this tool name. */
const MERGED_TOOLS = '(merged tools)';

export function roleOf(span: Span): SpanRole {
  const role = declaredRole(span) ?? impliedRole(span);
  if (role === 'agent' && LANGCHAIN_GLUE.test(span.name) && !firstName(span.attributes, keys.agent)) return 'other';
  if (role !== 'tool') return role;
  const tool = firstName(span.attributes, keys.tool);
  if (tool === MERGED_TOOLS) return 'other';
  return tool === undefined && HANDOFF.test(span.name) ? 'handoff' : 'tool';
}

function declaredRole({ attributes }: Span): SpanRole | undefined {
  let declared: SpanRole | undefined;
  for (const [key, roles] of declaredRoles) {
    const value = attributes.get(key);
    if (typeof value !== 'string') continue;
    declared = roles.find(([pattern]) => pattern.test(value))?.[1] ?? 'other';
    if (declared !== 'other') break;
  }
  return declared;
}

function impliedRole({ attributes, name }: Span): SpanRole {
  if (attributes.has('gen_ai.tool.name') || attributes.has('ai.toolCall.name')) return 'tool';
  if (name.startsWith('execute_tool ')) return 'tool';
  if (name.startsWith('invoke_agent ')) return 'agent';
  return attributes.has('gen_ai.request.model') && !/embed/i.test(name) ? 'model' : 'other';
}

export function toolOf(span: Span): string {
  return firstName(span.attributes, keys.tool) ?? (span.name.replace(/^execute_tool /, '').trim() || 'unnamed');
}

export function handoffTargetOf(span: Span): string | undefined {
  return HANDOFF.exec(span.name)?.[1];
}

/** The agent that an agent span runs. Failing an attribute, the conventions put it in the span's name. */
export function invokedAgentOf({ attributes, name }: Span): string | undefined {
  const stated = firstName(attributes, [...keys.agent, 'graph.node.id', 'traceloop.entity.name']);
  if (stated !== undefined || attributes.has('ai.operationId')) return stated;
  const named = name.replace(/^invoke_agent\b/, '').trim();
  // The AI SDK names the span of a nameless agent after its model.
  return named === '' || named === attributes.get('gen_ai.request.model') ? undefined : named;
}
