import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Constraint, Endpoint } from 'agent-custody';

/** Stands in for a language model, on loopback. To it, a restatement asserts the constraints that it quotes. */
export async function startJudge(): Promise<{ readonly model: Endpoint; close(): Promise<void> }> {
  const server = createServer((request, response) => {
    json(request)
      .then((body) => response.end(JSON.stringify({ choices: [{ message: { content: compare(body) } }] })))
      .catch(() => response.writeHead(400).end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    model: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, model: 'scripted-judge' },
    close: async () => server.close().closeAllConnections(),
  };
}

function compare(body: unknown): string {
  const { messages } = body as { messages: { content: string }[] };
  const asked: { constraints: Constraint[]; restatement: string } = JSON.parse(messages.at(-1)?.content ?? '');
  const ids = (isQuoted: boolean): string[] =>
    asked.constraints.filter(({ text }) => asked.restatement.includes(text) === isQuoted).map(({ id }) => id);
  return JSON.stringify({ asserts: ids(true), contradicts: [], omits: ids(false) });
}
