import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * Anthropic's Messages API and OpenAI's Responses API on loopback. `scripts` maps a word to the steps that follow a
 * prompt with that word in it, each of which is given once. A step is a reply, a list of calls, or a function of the
 * request that gives either. A call is `{ id, tool, input }`, with a `namespace` if Codex gives the tool one.
 */
export async function scriptedModel(scripts) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const stream = STREAMS[new URL(request.url, 'http://model').pathname];
    if (request.method !== 'POST' || !stream) return response.writeHead(404).end();
    const body = await json(request);
    const number = requests.push(body);
    const next = scripts[wordFor(body, scripts)]?.shift() ?? 'Nothing more.';
    const step = typeof next === 'function' ? await next(body) : next;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of stream(step, `${server.address().port}_${number}`, body.model)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close: () => server.close() };
}

/** The word in the latest prompt that has steps left. What a tool returned is no prompt. */
function wordFor({ messages, input }, scripts) {
  const prompts = (messages ?? input)
    .filter(({ role, type }) => role === 'user' || type === 'agent_message')
    .flatMap(({ content }) => content)
    .filter((block) => block.type !== 'tool_result')
    .map((block) => JSON.stringify(block));
  const words = Object.keys(scripts).filter((word) => scripts[word].length > 0);
  return prompts.reverse().flatMap((prompt) => words.filter((word) => prompt.includes(word)))[0];
}

const STREAMS = {
  *'/v1/messages'(step, number, model) {
    const usage = { input_tokens: 100, cache_read_input_tokens: 20, output_tokens: 1 };
    const message = { id: `msg_${number}`, type: 'message', role: 'assistant', model, content: [], usage };
    yield { type: 'message_start', message };
    const isReply = typeof step === 'string';
    for (const [index, call] of (isReply ? [step] : step).entries()) {
      const [block, delta] = isReply
        ? [
            { type: 'text', text: '' },
            { type: 'text_delta', text: step },
          ]
        : [
            { type: 'tool_use', id: call.id, name: call.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
          ];
      yield { type: 'content_block_start', index, content_block: block };
      yield { type: 'content_block_delta', index, delta };
      yield { type: 'content_block_stop', index };
    }
    const delta = { stop_reason: isReply ? 'end_turn' : 'tool_use' };
    yield { type: 'message_delta', delta, usage: { output_tokens: 10 } };
    yield { type: 'message_stop' };
  },

  *'/v1/responses'(step, number) {
    const id = `resp_${number}`;
    yield { type: 'response.created', response: { id } };
    const content = [{ type: 'output_text', text: step }];
    const reply = { type: 'message', id: `msg_${number}`, role: 'assistant', content };
    for (const item of typeof step === 'string' ? [reply] : step.map(responseCall)) {
      yield { type: 'response.output_item.done', item };
    }
    const usage = { input_tokens: 120, output_tokens: 10, total_tokens: 130 };
    yield { type: 'response.completed', response: { id, usage } };
  },
};

function responseCall({ id, tool, input, namespace }) {
  const call = { call_id: id, name: tool, namespace };
  if (typeof input === 'string') return { type: 'custom_tool_call', ...call, input };
  return { type: 'function_call', ...call, arguments: JSON.stringify(input) };
}
