import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

interface Script {
  /** Gets the user message, parsed, and the whole request. A string is the reply as it is; anything else goes as JSON. */
  chat?: (input: any, request: any) => unknown;
  embed?: (text: string) => number[];
}

/**
 * An OpenAI-compatible server on loopback, for one test. A script that throws gives status 500. Every chat call uses
 * 100 tokens of input and 10 of output.
 */
export async function scriptedModel({ chat, embed }: Script) {
  const requests: any[] = [];
  const routes = {
    async '/v1/chat/completions'(request) {
      const reply = await chat?.(JSON.parse(request.messages.at(-1).content), request);
      const message = {
        role: 'assistant',
        content: typeof reply === 'string' ? reply : (JSON.stringify(reply) ?? null),
      };
      return {
        model: request.model,
        choices: [{ index: 0, message, finish_reason: 'stop' }],
        usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
      };
    },
    // In reverse, since only `index` says which text a vector is for.
    '/v1/embeddings': ({ input }) => ({
      data: input.map((text, index) => ({ index, embedding: embed?.(text) })).reverse(),
    }),
  };
  const server = createServer(async (incoming, response) => {
    const request: any = await json(incoming);
    requests.push({ ...request, authorization: incoming.headers.authorization });
    const route = routes[incoming.url as string];
    try {
      const body = JSON.stringify(await route(request));
      response.writeHead(200, { 'content-type': 'application/json' }).end(body);
    } catch {
      response.writeHead(route ? 500 : 404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const endpoint = { url: `http://127.0.0.1:${(server.address() as any).port}/v1`, model: 'scripted-1' };
  return { endpoint, requests };
}
