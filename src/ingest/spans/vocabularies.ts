// Where each instrumentation puts each fact. To support another, add a row; `vocabulary.ts` applies them.
// Earlier rows win. After a change that reads a known span differently, raise `READING` in `trace/stored.ts`.

/** An attribute's key, or a value within an attribute, an event or the span's name. */
export type Place =
  | string
  | {
      /** Without it, the span's name. */
      readonly key?: string;
      readonly event?: string;
      /** Members to follow, with dots between them, in a value that is JSON. */
      readonly path?: string;
      /** The value must match. If the pattern has a group, that is the value. */
      readonly match?: RegExp;
    }
  | { readonly always: string };

/** It holds if the place has a value, or has none, or has the span's own name. */
export type Test = Place | { readonly absent: Place } | { readonly isSpanName: Place };

/**
 * A `relay` is a tool call that may be another span's call on its way, as over MCP. A `part` tells of a call that is
 * another span's, and an `execution` is the part under which the tool's work hangs. `plain` is any other known work.
 */
export type SpanKind = 'tool' | 'relay' | 'part' | 'execution' | 'model' | 'agent' | 'handoff' | 'plain';

/** A span is of the kind if all the tests hold. */
export type KindRule = readonly [SpanKind, ...Test[]];

export type Fact =
  | 'person'
  | 'agent'
  /** On an agent's own span: further places for its name. */
  | 'invokedAgent'
  /** On a handoff, the receiver. On a tool call, the agent that it starts. */
  | 'receiver'
  | 'request'
  | 'input'
  | 'output'
  | 'tool'
  | 'callId'
  | 'arguments'
  | 'result'
  | 'failure'
  | 'failed'
  | 'denied'
  | 'succeeded'
  /** The call has not ended, as when it waits for a person. */
  | 'waiting'
  | 'toolDefinitions'
  | 'inputMessages'
  | 'outputMessages'
  /** Message events, as a JSON list in one attribute. */
  | 'events'
  | 'model'
  | 'parameters'
  | 'promptVersion'
  | 'temperature'
  | 'seed'
  | 'inputTokens'
  | 'outputTokens'
  | 'cost';

export type Vocabulary = { readonly [F in Fact]?: readonly Place[] } & {
  readonly name: string;
  /** For keys too common to trust elsewhere: the row counts only for spans of which all this holds. */
  readonly when?: readonly Test[];
  readonly kinds?: readonly KindRule[];
  /** Tried once no row's `kinds` has told the kind. */
  readonly weakKinds?: readonly KindRule[];
  /** Arguments that stand in attributes of their own. */
  readonly looseArguments?: readonly (readonly [name: string, Place])[];
};

const is = (key: string, match: RegExp): Place => ({ key, match });
const named = (match: RegExp): Place => ({ match });
const within = (key: string, path: string): Place => ({ key, path });

const OPERATION = 'gen_ai.operation.name';
const OPENINFERENCE = 'openinference.span.kind';
const LANGFUSE = 'langfuse.observation';
const ADK = 'gcp.vertex.agent';
/** With its content turned off, ADK writes `{}` in the content's place. */
const NOT_BLANK = /^(?!\{\}$)/;
const OF_OPENAI_AGENTS = is('otel.scope.name', /^openinference\.instrumentation\.openai_agents/);
const LANGCHAIN_AGENT = [within('metadata', 'lc_agent_name'), within(`${LANGFUSE}.metadata`, 'lc_agent_name')];

export const VOCABULARIES: readonly Vocabulary[] = [
  {
    name: 'Claude Code',
    when: [named(/^claude_code\./)],
    kinds: [
      ['agent', named(/\.(?:interaction|user_prompt)$/)],
      ['tool', named(/\.tool$/)],
      ['execution', named(/\.tool\.execution$/)],
      ['part', named(/\.(?:tool\.blocked_on_user|tool_decision|tool_result)$/)],
      ['model', named(/\.llm_request$/)],
    ],
    person: ['user.email'],
    invokedAgent: [{ always: 'claude-code' }],
    receiver: ['subagent_type'],
    request: [is('user_prompt', /^(?!<REDACTED>$)/), is('prompt', /^(?!<REDACTED>$)/)],
    tool: ['tool_name'],
    callId: ['tool_use_id'],
    arguments: ['tool_input'],
    looseArguments: [
      ['command', 'full_command'],
      ['command', within('tool_parameters', 'full_command')],
      ['file_path', 'file_path'],
      ['subagent_type', 'subagent_type'],
    ],
    result: [
      { event: 'tool.output', key: 'output' },
      { event: 'tool.output', key: 'content' },
    ],
    failure: ['error'],
    failed: [is('success', /^false$/)],
    denied: [is('decision', /^reject$/)],
    succeeded: [is('success', /^true$/)],
    model: ['model'],
    cost: ['cost_usd'],
  },
  { name: "Claude Code's log events", when: [named(/^claude_code\.tool_/)], agent: ['agent_id'] },
  {
    name: 'Monocle',
    when: [is('span.type', /^(?:agentic\.|inference|workflow$|retrieval|embedding|generic$|http\.)/)],
    kinds: [
      ['tool', is('span.type', /^agentic\.tool\.invocation$/)],
      ['relay', is('span.type', /^agentic\.mcp\.invocation$/)],
      ['agent', is('span.type', /^agentic\.invocation$/)],
      ['model', is('span.type', /^inference(?:\.framework)?$/)],
      ['plain'],
    ],
    invokedAgent: ['entity.1.name'],
    tool: ['entity.1.name'],
    model: ['entity.2.name'],
    input: [{ event: 'data.input', key: 'input' }],
    output: [{ event: 'data.output', key: 'response' }],
    inputTokens: [{ event: 'metadata', key: 'prompt_tokens' }],
    outputTokens: [{ event: 'metadata', key: 'completion_tokens' }],
  },
  {
    name: "Monocle's tool calls",
    when: [is('span.type', /^agentic\.tool\./), is('entity.2.type', /^agent\./)],
    agent: ['entity.2.name'],
  },
  {
    name: 'BeeAI, which writes a span for each event',
    when: [OPENINFERENCE, is('target', /^(?:tool|agent)\./)],
    kinds: [
      ['tool', is('target', /^tool\..*\.start$/)],
      ['part', is('target', /^tool\..*\.(?:success|error)$/)],
      ['plain'],
    ],
    tool: [is('target', /([^.]+)\.\w+$/)],
    arguments: ['tool.parameters'],
    waiting: [is('target', /\.start$/)],
    succeeded: [is('target', /\.success$/)],
    failed: [is('target', /\.error$/)],
  },
  { name: "BeeAI's runs", when: ['beeai.version'], invokedAgent: ['source'] },
  {
    name: 'OpenAI Agents, with OpenInference',
    when: [OF_OPENAI_AGENTS],
    // The span of the whole trace is marked as an agent's.
    kinds: [
      [
        'plain',
        is(OPENINFERENCE, /^AGENT$/),
        { absent: 'graph.node.id' },
        { absent: 'agent.name' },
        named(/workflow/i),
      ],
    ],
  },
  {
    name: 'A call of OpenAI Agents that needs approval, whose span ends well with no output',
    when: [
      OF_OPENAI_AGENTS,
      'input.value',
      { absent: 'output.value' },
      { absent: `${LANGFUSE}.output` },
      { absent: 'otel.status_description' },
    ],
    waiting: ['tool.name'],
  },
  {
    name: 'OpenAI Agents, with Logfire',
    when: [is('logfire.msg_template', /^(?:Function|Agent run): /)],
    kinds: [['tool', is('logfire.msg_template', /^Function/)], ['agent']],
    invokedAgent: ['name'],
    tool: ['name'],
    arguments: ['input'],
    result: ['output'],
  },
  {
    name: 'CrewAI',
    when: ['task_key'],
    invokedAgent: [
      'graph.node.id',
      within('output.value', 'agent'),
      within(`${LANGFUSE}.output`, 'agent'),
      within('input.value', 'agent.role'),
      is('input.value', /\brole='([^']+)'/),
      is(`${LANGFUSE}.input`, /\brole='([^']+)'/),
    ],
    request: [within('output.value', 'description'), within(`${LANGFUSE}.output`, 'description')],
  },
  {
    name: "CrewAI's older tool spans, whose input is a dump of the call",
    when: [is('input.value', /"calling": ?"tool_name=/)],
    arguments: [{ key: 'input.value', path: 'calling', match: / arguments=(\{.*\})$/s }],
  },
  {
    name: 'LangChain and LangGraph',
    kinds: [
      ...LANGCHAIN_AGENT.map(
        (place): KindRule => [
          'agent',
          { isSpanName: place },
          { absent: 'tool.name' },
          { absent: is(`${LANGFUSE}.type`, /^tool$/i) },
        ],
      ),
      // OpenInference marks any step with "agent" in its name as an agent, parsers and glue included.
      [
        'plain',
        named(/^Runnable[A-Z]|Parser$|^agent$|\.(?:before|after)_agent$/),
        is(OPENINFERENCE, /^AGENT$/i),
        { absent: 'agent.name' },
        { absent: 'gen_ai.agent.name' },
      ],
    ],
    weakKinds: [['tool', within(`${LANGFUSE}.output`, 'tool_call_id')]],
    agent: LANGCHAIN_AGENT,
    waiting: [
      { event: 'exception', key: 'exception.type', match: /(?:Graph|Node)Interrupt$/ },
      is('otel.status_description', /^(?:\(|Graph|Node)Interrupt\b/),
      is('error.type', /(?:Graph|Node)Interrupt$/),
    ],
  },
  {
    name: 'Pydantic AI',
    kinds: [['agent', 'agent_name', named(/ run$/)]],
    invokedAgent: ['agent_name'],
    arguments: ['tool_arguments'],
    result: ['tool_response'],
    output: ['final_result'],
    inputMessages: ['pydantic_ai.all_messages', 'all_messages_events'],
    events: [is('events', /"gen_ai\./)],
    waiting: [
      'pydantic_ai.tool.deferral.name',
      { event: 'exception', key: 'exception.type', match: /\b(?:ApprovalRequired|CallDeferred)$/ },
    ],
  },
  {
    name: 'MCP',
    kinds: [['relay', is('mcp.method.name', /^tools\/call$/)]],
    weakKinds: [['plain', 'mcp.method.name']],
  },
  {
    name: 'GenAI conventions',
    kinds: [
      // ADK sums up parallel calls, each of which has its own span, in one more span.
      ['plain', is('gen_ai.tool.name', /^\(merged(?: tools)?\)$/)],
      ['tool', is(OPERATION, /^execute_tool$/)],
      ['model', is(OPERATION, /^(?:chat|generate_content|text_completion|call_llm)$/)],
      ['agent', is(OPERATION, /^invoke_agent$/)],
    ],
    weakKinds: [
      [
        'plain',
        is(
          OPERATION,
          /^(?:embeddings|retrieval|rerank|create_agent|invoke_workflow|agent_step|execute_event_loop_cycle)$/,
        ),
      ],
    ],
    person: ['user.id', 'enduser.id', 'user.email', 'enduser.pseudo.id'],
    agent: ['gen_ai.agent.name', 'agent.name', 'gen_ai.agent.id'],
    tool: ['gen_ai.tool.name'],
    // ADK writes these words where a call has no id.
    callId: [is('gen_ai.tool.call.id', /^(?!<not specified>$)/)],
    arguments: ['gen_ai.tool.call.arguments'],
    result: ['gen_ai.tool.call.result'],
    input: ['gen_ai.retrieval.query.text'],
    output: ['gen_ai.retrieval.documents'],
    failed: ['error.type', is('gen_ai.tool.status', /^error$/), is('tool.status', /^error$/)],
    failure: ['otel.status_description', 'exception.message', 'error.type'],
    inputMessages: ['gen_ai.input.messages', 'gen_ai.prompt'],
    outputMessages: ['gen_ai.output.messages', 'gen_ai.completion'],
    toolDefinitions: ['gen_ai.tool.definitions', 'gen_ai.agent.tools'],
    model: ['gen_ai.response.model', 'gen_ai.request.model'],
    promptVersion: ['gen_ai.prompt.version'],
    temperature: ['gen_ai.request.temperature'],
    seed: ['gen_ai.request.seed', 'gen_ai.openai.request.seed'],
    inputTokens: ['gen_ai.usage.input_tokens', 'gen_ai.usage.prompt_tokens'],
    outputTokens: ['gen_ai.usage.output_tokens', 'gen_ai.usage.completion_tokens'],
    cost: ['gen_ai.usage.cost'],
  },
  { name: 'any-agent', arguments: ['gen_ai.tool.args'], output: ['gen_ai.output'] },
  {
    name: 'OpenInference',
    kinds: [
      ['handoff', is(OPENINFERENCE, /^TOOL$/i), named(/^handoff to /), { absent: 'tool.name' }],
      ['tool', is(OPENINFERENCE, /^TOOL$/i)],
      ['model', is(OPENINFERENCE, /^LLM$/i)],
      ['agent', is(OPENINFERENCE, /^AGENT$/i)],
    ],
    weakKinds: [['plain', is(OPENINFERENCE, /^(?!UNKNOWN$)/)]],
    invokedAgent: ['graph.node.id'],
    receiver: [named(/^handoff to (.+)/)],
    tool: ['tool.name'],
    callId: ['tool_call.id', 'tool.id'],
    input: ['input.value'],
    output: ['output.value'],
    model: ['llm.model_name'],
    parameters: ['llm.invocation_parameters'],
    promptVersion: ['llm.prompt_template.version'],
    inputTokens: ['llm.token_count.prompt'],
    outputTokens: ['llm.token_count.completion'],
    cost: ['llm.cost.total'],
  },
  {
    name: 'AI SDK',
    kinds: [
      ['tool', is('ai.operationId', /^ai\.toolCall$/)],
      ['model', is('ai.operationId', /^ai\.\w+\.do(?:Generate|Stream)$/)],
      ['agent', is('ai.operationId', /^ai\.(?:generate|stream)(?:Text|Object)$/)],
    ],
    weakKinds: [['plain', 'ai.operationId']],
    person: ['ai.telemetry.metadata.userId'],
    agent: ['ai.telemetry.functionId'],
    tool: ['ai.toolCall.name'],
    callId: ['ai.toolCall.id'],
    arguments: ['ai.toolCall.args', 'ai.toolCall.input'],
    result: ['ai.toolCall.result', 'ai.toolCall.output'],
    inputMessages: ['ai.prompt.messages', 'ai.prompt'],
    toolDefinitions: ['ai.prompt.tools'],
    model: ['ai.response.model', 'ai.model.id'],
    temperature: ['ai.settings.temperature'],
    seed: ['ai.settings.seed'],
    inputTokens: ['ai.usage.inputTokens', 'ai.usage.promptTokens'],
    outputTokens: ['ai.usage.outputTokens', 'ai.usage.completionTokens'],
  },
  {
    name: 'OpenLLMetry',
    kinds: [
      ['tool', is('traceloop.span.kind', /^tool$/)],
      ['agent', is('traceloop.span.kind', /^agent$/)],
      ['model', is('llm.request.type', /^(?:chat|completion)$/)],
    ],
    weakKinds: [
      ['plain', 'traceloop.span.kind'],
      ['plain', 'llm.request.type'],
    ],
    person: ['traceloop.association.properties.user_id'],
    invokedAgent: ['traceloop.entity.name'],
    tool: ['traceloop.entity.name'],
    input: ['traceloop.entity.input'],
    output: ['traceloop.entity.output'],
    promptVersion: ['traceloop.prompt.version'],
  },
  {
    name: 'Google ADK',
    invokedAgent: [named(/^agent_run \[(.+)\]$/)],
    person: ['kagent.user_id'],
    arguments: [is(`${ADK}.tool_call_args`, NOT_BLANK)],
    result: [is(`${ADK}.tool_response`, NOT_BLANK)],
    input: [is(`${ADK}.llm_request`, NOT_BLANK)],
    output: [is(`${ADK}.llm_response`, NOT_BLANK)],
    weakKinds: [
      ['agent', named(/^agent_run \[/)],
      ['plain', named(/^invocation(?: \[|$)/)],
    ],
  },
  {
    name: "Google ADK's calls that take no arguments",
    when: [is(`${ADK}.tool_response`, NOT_BLANK)],
    arguments: [`${ADK}.tool_call_args`],
  },
  {
    name: 'LangSmith',
    kinds: [
      ['tool', is('langsmith.span.kind', /^tool$/i)],
      ['model', is('langsmith.span.kind', /^llm$/i)],
    ],
    weakKinds: [['plain', 'langsmith.span.kind']],
  },
  {
    name: "LangSmith's tool calls",
    when: [is('langsmith.span.kind', /^tool$/i)],
    arguments: ['gen_ai.prompt'],
    result: ['gen_ai.completion'],
  },
  {
    name: 'Langfuse',
    weakKinds: [
      ['tool', is(`${LANGFUSE}.type`, /^tool$/i)],
      ['model', is(`${LANGFUSE}.type`, /^generation$/i)],
      ['agent', is(`${LANGFUSE}.type`, /^agent$/i), { absent: named(/^Runnable[A-Z]|Parser$|^agent$/) }],
      ['plain', is(`${LANGFUSE}.type`, /^(?!span$)/i)],
    ],
    person: ['langfuse.user.id'],
    input: [`${LANGFUSE}.input`, 'langfuse.trace.input'],
    output: [`${LANGFUSE}.output`, 'langfuse.trace.output'],
    waiting: [`${LANGFUSE}.unfinished`],
    model: [`${LANGFUSE}.model.name`],
    parameters: [`${LANGFUSE}.model.parameters`],
    promptVersion: [`${LANGFUSE}.prompt.version`],
    inputTokens: [within(`${LANGFUSE}.usage_details`, 'input')],
    outputTokens: [within(`${LANGFUSE}.usage_details`, 'output')],
    cost: [within(`${LANGFUSE}.cost_details`, 'total')],
  },
  {
    name: 'Spans that state no kind',
    weakKinds: [
      ['tool', 'gen_ai.tool.name'],
      ['tool', 'ai.toolCall.name'],
      ['tool', named(/^execute_tool /)],
      ['relay', named(/^tools\/call /)],
      ['agent', named(/^invoke_agent /)],
      ['model', 'gen_ai.request.model', { absent: named(/embed/i) }],
      ...['http.method', 'http.request.method', 'db.system', 'db.system.name', 'rpc.system', 'messaging.system'].map(
        (key): KindRule => ['plain', key],
      ),
    ],
    tool: [named(/^(?:execute_tool|tools\/call|running tool:) +(\S.*)/)],
    arguments: [{ event: 'gen_ai.tool.message', key: 'content' }],
    result: [{ event: 'gen_ai.choice', key: 'message' }],
  },
];

/** Log events that are sent with no trace: the attribute that ties those of one request, and the event that opens it. */
export const UNTRACED_LOGS = { request: 'prompt.id', opening: 'claude_code.user_prompt' };

/** A model's "calls" of these are how a framework takes its answer or passes the turn. No tool runs. */
export const NOT_TOOLS = /^(?:final_result(?:_|$)|transfer_(?:back_)?to_)/;
