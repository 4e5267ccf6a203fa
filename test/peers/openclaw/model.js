import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * A streaming chat-completions server on loopback. `scripts` maps a word to the steps that follow a prompt with that
 * word in it, each of which is given once. A step is a reply, a call as `[tool, arguments]`, or a function that gives one.
 */
export async function scriptedModel(scripts) {
  const asked = [];
  let calls = 0;
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const prompts = messages.filter(({ role }) => role === 'user').map(({ content }) => JSON.stringify(content));
    const [word] = prompts
      .filter((prompt) => !listsTasks(prompt))
      .reverse()
      .flatMap((prompt) => Object.keys(scripts).filter((one) => prompt.includes(one) && scripts[one].length > 0));
    const next = scripts[word]?.shift() ?? 'NO_REPLY';
    asked.push(word);
    const step = typeof next === 'function' ? await next() : next;
    const isReply = typeof step === 'string';
    const delta = isReply ? { content: step } : { tool_calls: [toolCall(`call_${++calls}`, ...step)] };
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
    const chunks = [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: isReply ? 'stop' : 'tool_calls' }], usage },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const chunk of chunks) response.write(`data: ${JSON.stringify({ model: 'scripted', ...chunk })}\n\n`);
    response.end('data: [DONE]\n\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/v1`, asked };
}

function toolCall(id, name, args) {
  return { index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(args) } };
}

/** OpenClaw adds messages of its own, in which it tells a parent what its sub-agents were asked. */
function listsTasks(prompt) {
  return prompt.includes('BEGIN_OPENCLAW_INTERNAL_CONTEXT') && !prompt.includes('Child result');
}
