import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pairs, readingsOf, request, span, spanId, stepsOf, TRACE, toolSpan } from './fixtures.js';

const text = JSON.stringify;
const run = ['otlp', TRACE];
const event = (name, attributes) => ({ name, attributes: pairs(attributes) });
const said = (role, content) => ({ role, parts: [{ type: 'text', content }] });

describe('a tool span', () => {
  it('is an action and its outcome, after the trigger of its trace', () => {
    const item = toolSpan(2, {
      'gen_ai.tool.call.id': 'call_1',
      'gen_ai.tool.call.arguments': '{"cents":500}',
      'gen_ai.tool.call.result': 'paid',
    });
    const key = [...run, spanId(2)];
    expect(readingsOf(request(item))[0].records).toEqual([
      { kind: 'trigger', key: run, implied: true, at: 1767225600123.456, source: { format: 'otlp', id: TRACE } },
      {
        kind: 'action',
        key,
        run,
        parent: [...run, spanId(1)],
        at: 1767225600123.456,
        tool: 'pay',
        source: { format: 'otlp', id: spanId(2), aliases: ['call_1'], conversation: TRACE },
        payloads: { arguments: { cents: 500 } },
      },
      {
        kind: 'outcome',
        key: [...key, 'outcome'],
        run,
        parent: key,
        at: 1767225601000,
        status: 'ok',
        payloads: { result: 'paid' },
      },
    ]);
  });

  it.each([
    [
      'OpenInference',
      { 'openinference.span.kind': 'TOOL', 'tool.name': 'pay', 'input.value': '[1]', 'output.value': '2' },
    ],
    [
      'the AI SDK',
      {
        'ai.operationId': 'ai.toolCall',
        'ai.toolCall.name': 'pay',
        'ai.toolCall.args': '[1]',
        'ai.toolCall.result': '2',
      },
    ],
  ])('is read in %s', (_, attributes) => {
    expect(stepsOf(span(2, attributes))).toMatchObject([
      { tool: 'pay', payloads: { arguments: [1] } },
      { payloads: { result: 2 } },
    ]);
  });

  it.each([
    [{ status: { code: 2, message: 'declined' } }, {}],
    [{ status: { code: 2 }, events: [event('exception', { 'exception.message': 'declined' })] }, {}],
    [{}, { 'error.type': 'declined' }],
  ])('fails with its reason, given %j %j', (fields, attributes) => {
    expect(stepsOf(toolSpan(2, attributes, fields))[1]).toMatchObject({
      status: 'error',
      payloads: { result: 'declined' },
    });
  });

  const argumentsOf = (given) => stepsOf(toolSpan(2, { 'gen_ai.tool.call.arguments': given }))[0].payloads.arguments;

  it.each([
    [
      '{"account":12345678901234567891,"note":"\\" 12345678901234567891"}',
      { account: '12345678901234567891', note: '" 12345678901234567891' },
    ],
    ['[9007199254740991,-9007199254740993]', [9007199254740991, '-9007199254740993']],
    [
      '[12.50,0.1,1e2,0.10000000000000000001,1e999,1e-999]',
      [12.5, 0.1, 100, '0.10000000000000000001', '1e999', '1e-999'],
    ],
    ['1.10', '1.10'],
    ['007', '007'],
    [
      "{'id': 12345678901234567891, 'to': ('Zo\\xeb', \"it's (True)\"), 'due': None}",
      { id: '12345678901234567891', to: ['Zoë', "it's (True)"], due: null },
    ],
    ["{'when': datetime(2026, 1, 1)}", "{'when': datetime(2026, 1, 1)}"],
  ])('loses no digit of %s', (given, expected) => {
    expect(argumentsOf(given)).toEqual(expected);
  });

  it('keeps any integer and any fraction', () => {
    const fraction = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((number) => !Number.isInteger(number));
    fc.assert(
      fc.property(fc.bigInt(), fraction, (integer, double) => {
        const [first, second] = argumentsOf(`[${integer}, ${double}]`);
        expect([String(first), second]).toEqual([String(integer), double]);
      }),
    );
  });
});

describe('a model call', () => {
  const call = { type: 'function', id: 'c1', function: { name: 'pay', arguments: '{"cents":5}' } };
  const settings = {
    'gen_ai.request.model': 'm1',
    'gen_ai.request.temperature': 0,
    'gen_ai.request.seed': 2n ** 63n - 1n,
    'gen_ai.usage.prompt_tokens': 3,
    'gen_ai.usage.output_tokens': 4,
  };
  const vocabularies = {
    GenAI: span(2, {
      ...settings,
      'gen_ai.operation.name': 'chat',
      'gen_ai.system_instructions': text([{ type: 'text', content: 'Be brief' }]),
      'gen_ai.input.messages': [said('user', 'Pay')],
      'gen_ai.output.messages': text([
        { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'pay', arguments: { cents: 5 } }] },
      ]),
    }),
    'indexed prompts': span(2, {
      ...settings,
      'gen_ai.prompt.10.content': 'Pay',
      'gen_ai.prompt.9.role': 'system',
      'gen_ai.prompt.9.content': 'Be brief',
      'gen_ai.prompt.name': 'clerk',
      'gen_ai.completion.0.tool_calls.0.id': 'c1',
      'gen_ai.completion.0.tool_calls.0.name': 'pay',
      'gen_ai.completion.0.tool_calls.0.arguments': '{"cents":5}',
    }),
    'content events': span(2, settings, {
      events: [
        event('gen_ai.content.prompt', {
          'gen_ai.prompt': text([
            { role: 'system', content: 'Be brief' },
            { role: 'user', content: 'Pay' },
          ]),
        }),
        event('gen_ai.content.completion', { 'gen_ai.completion': text([{ role: 'assistant', tool_calls: [call] }]) }),
      ],
    }),
    'message events': span(2, settings, {
      events: [
        event('gen_ai.system.message', { 'gen_ai.system': 'openai', content: 'Be brief' }),
        event('gen_ai.user.message', { content: text([{ text: 'Pay' }]) }),
        event('gen_ai.choice', { message: text({ tool_calls: [call] }) }),
      ],
    }),
    OpenInference: span(2, {
      'openinference.span.kind': 'LLM',
      'llm.model_name': 'm1',
      'llm.invocation_parameters': '{"temperature": 0.0, "seed": 9223372036854775807}',
      'llm.token_count.prompt': 3,
      'llm.token_count.completion': 4,
      'llm.input_messages.0.message.role': 'system',
      'llm.input_messages.0.message.content': 'Be brief',
      'llm.input_messages.1.message.role': 'user',
      'llm.input_messages.1.message.contents.0.message_content.type': 'text',
      'llm.input_messages.1.message.contents.0.message_content.text': 'Pay',
      'llm.output_messages.0.message.tool_calls.0.tool_call.id': 'c1',
      'llm.output_messages.0.message.tool_calls.0.tool_call.function.name': 'pay',
      'llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments': '{"cents":5}',
    }),
    'the AI SDK': span(2, {
      'ai.operationId': 'ai.generateText.doGenerate',
      'ai.model.id': 'm1',
      'ai.settings.temperature': 0,
      'ai.settings.seed': 2n ** 63n - 1n,
      'ai.usage.promptTokens': 3,
      'ai.usage.completionTokens': 4,
      'ai.prompt.messages': text([
        { role: 'system', content: 'Be brief' },
        { role: 'user', content: [{ type: 'text', text: 'Pay' }] },
      ]),
      'ai.response.toolCalls': text([{ toolCallId: 'c1', toolName: 'pay', input: '{"cents":5}' }]),
    }),
  };

  it.each(Object.entries(vocabularies))('is the same decision in %s', (_, item) => {
    const [decision] = stepsOf(item);
    expect(decision).toMatchObject({ kind: 'decision', model: 'm1', temperature: 0, seed: '9223372036854775807' });
    expect(decision).toMatchObject({ inputTokens: 3, outputTokens: 4 });
    expect(decision.payloads).toEqual({
      prompt: [
        { role: 'system', content: 'Be brief' },
        { role: 'user', content: 'Pay' },
      ],
      chosen: [{ role: 'assistant', content: '', toolCalls: [{ id: 'c1', name: 'pay', arguments: { cents: 5 } }] }],
    });
  });

  it('keeps prompt version, cost, reasoning and parts that are not text, and drops impossible figures', () => {
    const image = { type: 'uri', modality: 'image', uri: 'file:scan.png' };
    const parts = [{ type: 'reasoning', content: 'It is due' }, { type: 'text', content: 'Paid' }, image];
    const attributes = { 'gen_ai.prompt.version': 7, 'llm.cost.total': 0.02, 'gen_ai.usage.input_tokens': -1 };
    const [decision] = stepsOf(span(2, { ...settings, ...attributes, 'gen_ai.output.messages': text([{ parts }]) }));
    expect(decision).toMatchObject({ promptVersion: '7', cost: 0.02, inputTokens: undefined });
    expect(decision.payloads).toEqual({
      reasoning: 'It is due',
      chosen: [{ role: 'assistant', content: 'Paid', parts: [image] }],
    });
  });

  it.each(['{"prompt":"a cat","size":2}', '[{"type":"debit","cents":5}]'])('keeps the answer %s as text', (answer) => {
    const [decision] = stepsOf(span(2, { ...settings, 'gen_ai.completion': answer }));
    expect(decision.payloads.chosen).toEqual([{ role: 'assistant', content: answer }]);
  });
});

describe('an agent span', () => {
  const agents = {
    GenAI: {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': 'clerk',
      'gen_ai.input.messages': text([said('user', 'Hello'), said('assistant', 'Hi'), said('user', 'Pay')]),
      'gen_ai.output.messages': text([said('assistant', 'Paid')]),
    },
    OpenInference: {
      'openinference.span.kind': 'AGENT',
      'graph.node.id': 'clerk',
      'input.value': text({ messages: [{ type: 'human', content: 'Pay' }] }),
      'output.value': text({ output: 'Paid' }),
    },
    'the AI SDK': {
      'ai.operationId': 'ai.generateText',
      'ai.telemetry.functionId': 'clerk',
      'ai.prompt': text({ system: 'Be brief', prompt: 'Pay' }),
      'ai.response.text': 'Paid',
    },
  };

  it.each(Object.entries(agents))('is a delegation below the root, and not at it, in %s', (_, attributes) => {
    const reply = (number) => ({
      kind: 'reply',
      actor: 'clerk',
      parent: [...run, spanId(number)],
      source: { id: `${spanId(number)}:reply` },
      payloads: { content: 'Paid' },
    });
    expect(stepsOf(span(2, attributes))).toMatchObject([
      { kind: 'delegation', agent: 'clerk', actor: undefined, payloads: { task: 'Pay' } },
      reply(2),
    ]);
    expect(stepsOf(span(1, attributes))).toMatchObject([
      { kind: 'span', actor: 'clerk', parent: run, payloads: { content: 'Pay' } },
      reply(1),
    ]);
  });

  it('lists its tools', () => {
    const tools = text([{ name: 'pay' }, { type: 'function', function: { name: 'read' } }]);
    expect(stepsOf(span(2, { ...agents.GenAI, 'gen_ai.tool.definitions': tools }))[0].tools).toEqual(['pay', 'read']);
  });

  it('is not named after its model', () => {
    const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.request.model': 'm1' };
    const agentOf = (name) => stepsOf(span(2, attributes, { name }))[0].agent;
    expect([agentOf('invoke_agent m1'), agentOf('invoke_agent clerk')]).toEqual([undefined, 'clerk']);
  });
});

describe('other spans', () => {
  it.each([
    ['handoff to billing', { 'openinference.span.kind': 'TOOL' }, { kind: 'handoff', agent: 'billing' }],
    ['RunnableAssign<agent_scratchpad>', { 'openinference.span.kind': 'AGENT' }, { kind: 'span' }],
    ['embeddings m1', { 'gen_ai.operation.name': 'embeddings', 'gen_ai.request.model': 'm1' }, { kind: 'span' }],
    ['GET /', { 'http.request.method': 'GET' }, { kind: 'span', payloads: { name: 'GET /', content: undefined } }],
    [
      'search',
      { 'openinference.span.kind': 'RETRIEVER', 'input.value': 'fees', 'retrieval.documents.0.document.content': '2%' },
      { kind: 'span', payloads: { content: 'fees', output: [{ document: { content: '2%' } }] } },
    ],
  ])('such as %s are neither actions nor delegations', (name, attributes, expected) => {
    expect(stepsOf(span(2, attributes, { name }))).toMatchObject([expected]);
  });

  it('take the person from the span, else from its resource', () => {
    const spans = [span(2, { 'enduser.id': 42 }), span(3, { 'user.id': '' })];
    const resource = { attributes: pairs({ 'user.id': 'ada' }) };
    const readings = readingsOf({ resourceSpans: [{ resource, scopeSpans: [{ spans }] }] });
    expect(readings.map(({ records }) => records[1].person)).toEqual(['42', 'ada']);
  });
});
