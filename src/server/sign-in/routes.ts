// The routes of a company sign-in. They need no token, and set no cookie.
import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { z } from 'zod';
import { signIn } from '../../authority/sign-in.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import { digest } from '../../model/kinds/fields.js';
import { checked } from '../../operations/operation.js';
import { raiseKeyChange } from '../../watch/key-changes.js';
import { readBody } from '../body.js';
import { parseRequest } from '../request-json.js';
import { note } from '../request-log.js';
import { respond } from '../responses.js';
import { ANYONE, InFlight } from '../room.js';
import type { HttpContext } from '../route.js';
import type { Finished, Started } from './answers.js';
import { attemptOf, newTicket, portIn, TICKET } from './attempt.js';
import type { Provider } from './provider.js';

export interface SignIn {
  readonly provider: Provider;
  ledger(): Promise<Ledger>;
  /** Where people reach this server. */
  serverUrl(): string;
}

const REQUEST_BYTES = 1024 * 1024;
/** Strangers can call these routes, so they have room of their own, which no holder of a token needs. */
const IN_FLIGHT = { requests: 256, inFlightBytes: 16 * REQUEST_BYTES };

const starting = z.strictObject({ port: z.int().min(1).max(65_535).optional() });

const finishing = z.strictObject({
  ticket: z.string().regex(TICKET),
  /** The query that the callback passed on. */
  answer: z.string(),
  heldKeys: z.array(digest).max(1000).default([]),
  newKey: digest.optional(),
});

export function signInRoutes(given: SignIn | undefined): Hono<{ Bindings: HttpBindings }> {
  const load = new InFlight(IN_FLIGHT);
  const step =
    <Input extends z.ZodObject>(
      operation: string,
      input: Input,
      work: (given: SignIn, input: z.output<Input>) => Promise<object>,
    ) =>
    (http: HttpContext): Promise<Response> =>
      load.carry(ANYONE, async (room) => {
        note(http, { operation });
        if (!given)
          throw new CustodyError('not-found', 'This server has no company sign-in. Ask an admin for a token.');
        const body = parseRequest(await readBody(http.env.incoming, REQUEST_BYTES, room));
        return respond(200, JSON.stringify(await work(given, checked(input, body))));
      });
  return new Hono<{ Bindings: HttpBindings }>()
    .get('/', () => respond(200, JSON.stringify({ provider: given?.provider.name, serverUrl: given?.serverUrl() })))
    .post('/start', step('startSignIn', starting, start))
    .get('/callback', (http) => (given ? passOn(given, new URL(http.req.url).searchParams) : http.notFound()))
    .post('/finish', step('finishSignIn', finishing, finish));
}

function callbackOf({ serverUrl }: SignIn): string {
  return `${serverUrl()}/v1/sign-in/callback`;
}

async function start(given: SignIn, { port }: z.output<typeof starting>): Promise<Started> {
  const ledger = await given.ledger();
  const ticket = newTicket(ledger, port);
  return { page: await given.provider.pageFor(attemptOf(ledger, ticket), callbackOf(given)), ticket };
}

/** Hands the provider's answer to whoever holds the ticket: this server's console, or a port of the person's machine. */
function passOn({ serverUrl }: SignIn, query: URLSearchParams): Response {
  const answer = new URLSearchParams([...query].filter(([name]) => ['code', 'state', 'iss', 'error'].includes(name)));
  const port = portIn(answer.get('state') ?? '');
  const location = port ? `http://127.0.0.1:${port}/signed-in?${answer}` : `${serverUrl()}/#/signed-in?${answer}`;
  const headers = { location, 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' };
  return new Response(null, { status: 303, headers });
}

async function finish(given: SignIn, { ticket, answer, ...offered }: z.output<typeof finishing>): Promise<Finished> {
  const ledger = await given.ledger();
  const returned = Object.assign(new URL(callbackOf(given)), { search: answer });
  const vouched = await given.provider.vouch(attemptOf(ledger, ticket), returned);
  const signedIn = await ledger.transact(async (transaction) => {
    const { signedIn, enrolled } = await signIn(transaction, vouched, offered);
    if (enrolled) await raiseKeyChange(transaction, enrolled);
    return signedIn;
  });
  if (signedIn) return { ...signedIn, origin: ledger.genesis.origin };
  throw new CustodyError('forbidden', `The provider puts "${vouched.name}" in no group that may use Custody.`);
}
