import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { CustodyError, messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { parseNote } from '../proof/note.js';
import { parseSubmission, SIZE_TYPE } from '../proof/submission.js';
import type { WitnessMemory } from '../witness/memory.js';
import { Witness, type WitnessReply } from '../witness/witness.js';
import { serverLimits } from './limits.js';
import { type Listener, listen } from './listener.js';

/** The calls of c2sp.org/tlog-witness, but for the optional `sign-subtree`, and Custody's own `rotate-key`. */
export function serveWitness(
  memory: WitnessMemory,
  binding: Parameters<typeof listen>[1],
  warn: (message: string) => void,
): Promise<Listener> {
  const witness = new Witness(memory, ({ origin, kind }) =>
    warn(`Refused a checkpoint of ${origin} (${kind}). \`custody witness forks\` shows both heads.`),
  );
  const maxSize = limits.witnessMessageBytes;
  // The rest of the body goes unread, so the connection cannot carry another request.
  const onError = (http: Context): Response =>
    http.text(`A request may have at most ${maxSize} bytes.\n`, 413, { connection: 'close' });
  const app = new Hono()
    .use(bodyLimit({ maxSize, onError }))
    .post('/add-checkpoint', async (http) => reply(http, witness.addCheckpoint(parseSubmission(await textOf(http)))))
    .post('/rotate-key', async (http) => reply(http, witness.rotateKey(parseNote(await textOf(http)))))
    .get('/:hash/checkpoint', (http) => {
      const head = memory.ledger(http.req.param('hash'))?.head;
      return head ? http.text(head) : http.text('This witness has cosigned nothing for that ledger.\n', 404);
    })
    .onError((error, http) => {
      if (error instanceof CustodyError && error.code === 'invalid-input') return http.text(`${error.message}\n`, 400);
      warn(`A request failed, and nothing was cosigned. ${messageOf(error)}`);
      return http.text('The witness failed. Try again later.\n', 500);
    });
  return listen(app.fetch, binding, serverLimits);
}

function reply(http: Context, { status, body }: WitnessReply): Response {
  return status === 409 ? http.body(body, status, { 'content-type': SIZE_TYPE }) : http.text(body, status);
}

async function textOf(http: Context): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await http.req.arrayBuffer());
  } catch (cause) {
    throw new CustodyError('invalid-input', 'The body could not be read as UTF-8.', { cause });
  }
}
