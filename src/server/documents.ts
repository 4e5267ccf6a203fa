import { authenticate } from '../authority/tokens.js';
import { checked } from '../sdk/operation.js';
import { type Document, documents } from '../sdk/report/documents.js';
import { describeInput, inputOf } from './operation-routes.js';
import { respond } from './responses.js';
import type { Route } from './route.js';

export function documentRoutes(): Route[] {
  return Object.entries(documents).map(([name, document]) => route(name, document));
}

function route(name: string, document: Document): Route {
  const { method, path, summary, type, input } = document;
  return {
    ...{ name, method, path, summary },
    roles: ['viewer', 'approver', 'admin'],
    describe: () => ({
      ...describeInput(document),
      responses: { 200: { description: 'The file.', content: { [type]: {} } } },
    }),
    async answer(visit) {
      const { ledger } = visit.host;
      await authenticate(ledger, visit.token);
      const parts = document.write(ledger, checked(input, await inputOf(document, visit)));
      // Until the first part is made, a fault can still be answered as one.
      const response = respond(200, streamOf(await parts.next(), parts), `${type}; charset=utf-8`);
      response.headers.set('content-disposition', 'attachment');
      return response;
    },
  };
}

function streamOf(first: IteratorResult<unknown>, rest: AsyncGenerator<unknown>): ReadableStream<Uint8Array> {
  const pass = ({ done, value }: IteratorResult<unknown>, stream: ReadableStreamDefaultController<Uint8Array>): void =>
    done ? stream.close() : stream.enqueue(Buffer.from(String(value)));
  return new ReadableStream({
    start: (stream) => pass(first, stream),
    pull: async (stream) => pass(await rest.next(), stream),
    cancel: async () => void (await rest.return(undefined)),
  });
}
