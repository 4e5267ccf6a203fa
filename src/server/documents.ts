import { authenticate } from '../authority/tokens.js';
import { type Document, documents } from '../operations/documents.js';
import { checked, readers } from '../operations/operation.js';
import { recordVisit } from './disclosing.js';
import { describeInput, inputOf } from './operation-routes.js';
import { respond } from './responses.js';
import type { Route } from './route.js';

export function documentRoutes(): Route[] {
  return Object.entries(documents).map(([name, document]) => route(name, document));
}

function route(name: string, document: Document): Route {
  const { method, path, summary, type, input, roles = readers } = document;
  return {
    ...{ name, method, path, summary, roles },
    describe: () => ({
      ...describeInput(document),
      responses: { 200: { description: 'The file.', content: { [type]: {} } } },
    }),
    async answer(visit) {
      const { ledger } = visit.host;
      await authenticate(ledger, visit.token);
      const asked = checked(input, await inputOf(document, visit));
      const parts = document.write(ledger, asked);
      // Until the first part is made, a fault can still be answered as one.
      const first = await parts.next();
      await recordVisit(visit, { form: 'export', via: name }, asked).catch(async (error: unknown) => {
        await parts.return(undefined);
        throw error;
      });
      const response = respond(200, streamOf(first, parts), `${type}; charset=utf-8`);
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
