import type { GatedCall } from '../../client/gated-call.js';
import type { ClientSession, Scope } from '../../client/scope.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import { newId } from '../../model/ids.js';
import { isObject } from '../../model/json.js';
import { proposeRead } from '../../operations/reads.js';
import { whoAmI } from '../../operations/runs.js';
import { denial, unknownOutcomeAdvice } from '../framework/refusal.js';
import {
  CODES,
  failure,
  fieldsOf,
  isId,
  lookalikeKey,
  type Message,
  metaOf,
  notification,
  PROGRESS,
  paramsOf,
  withParams,
} from './messages.js';
import { committed, outcomeOfAnswer, refusal, withAdvice } from './results.js';
import { Tasks } from './tasks.js';
import { inexactNumberIn } from './wire.js';
import type { Requester, WrappedServer } from './wrapped-server.js';

const HEARTBEAT_MS = 1000;
/** Progress must rise, so the wait counts in steps that stay below whatever the server reports afterwards. */
const HEARTBEATS_PER_UNIT = 1e9;

export interface GatedRequester extends Requester {
  /** Told when the call begins to wait for a person or for the committer. */
  readonly onHeld: () => void;
}

/** Answers a client's requests within one run: it gates calls, records reads, narrows lists and passes on the rest. */
export class Gatekeeper {
  readonly scope: Scope;
  readonly #session: ClientSession;
  readonly #server: WrappedServer;
  readonly tasks = new Tasks();

  constructor(session: ClientSession, scope: Scope, server: WrappedServer) {
    this.scope = scope;
    this.#session = session;
    this.#server = server;
  }

  /** It throws only if the request was not passed on. */
  async answer(request: Message, requester: GatedRequester): Promise<Message> {
    if (request.method === 'tools/call') return this.#call(request, requester);
    if (request.method === 'resources/read') return this.#read(request, requester);
    const answer = await passOn(this.#server, request, requester);
    if (request.method === 'tools/list') return this.#narrowList(answer);
    await this.tasks.observe(request, answer);
    return answer;
  }

  async #call(request: Message, requester: GatedRequester): Promise<Message> {
    const { name, arguments: given } = paramsOf(request);
    const args = given ?? {};
    if (typeof name !== 'string' || !isObject(args) || lookalikeKey(paramsOf(request), ['name', 'arguments'])) {
      return failure(request.id, CODES.invalidParams, 'A tool call needs one "name", and one object as "arguments".');
    }
    const inexact = inexactNumberIn([name, args])?.slice(0, 40);
    if (inexact) {
      return refusal(
        request,
        `Custody cannot judge the number ${inexact} exactly, so nothing was run. Send it as a string.`,
      );
    }
    // Only asking uses an approval up, and the asking stops when the client leaves. So its retry can rejoin the call.
    const { call } = this.scope.prepare(name, args, { rejoin: true });
    return this.#carryOut(call, withParams(request, { arguments: args }), requester);
  }

  async #read(request: Message, requester: GatedRequester): Promise<Message> {
    const { uri } = paramsOf(request);
    if (typeof uri !== 'string' || inexactNumberIn(uri) || lookalikeKey(paramsOf(request), ['uri'])) {
      return failure(request.id, CODES.invalidParams, 'A read needs one "uri".');
    }
    const id = newId();
    const call = this.scope.gatedCall(id, () => this.scope.send(proposeRead, { id, uri }));
    return this.#carryOut(call, request, requester);
  }

  async #carryOut(call: GatedCall, request: Message, requester: GatedRequester): Promise<Message> {
    let heartbeat: NodeJS.Timeout | undefined;
    const verdict = await call
      .answer(requester.signal, ({ id, message }) => {
        this.#session.warn(`The call of "${paramsOf(request).name}" is held as action ${id}. ${message}`);
        heartbeat = startHeartbeat(request, `Custody is holding this call as action ${id}. ${message}`, requester);
        requester.onHeld();
      })
      .finally(() => clearInterval(heartbeat));
    const unknown = (cause: string): Message => refusal(request, `${cause} ${unknownOutcomeAdvice(call.id)}`);
    if (verdict.status === 'denied') return refusal(request, denial(verdict).message);
    if (verdict.status === 'unknown') return unknown('The committer cannot tell how it ended.');
    if (verdict.status !== 'admitted') return committed(request, verdict.status === 'error', verdict.result);

    const { threw, status, result } = await call.run(
      () =>
        this.#server
          .ask(request, requester)
          .catch((error) => Promise.reject(new CustodyError('unknown-outcome', noAnswer(error)))),
      { outcomeOf: (answer) => (this.tasks.adopt(call, request, answer) ? undefined : outcomeOfAnswer(answer)) },
    );
    if (threw) return unknown(messageOf(result));
    return status === 'unknown' ? withAdvice(result as Message, unknownOutcomeAdvice(call.id)) : (result as Message);
  }

  async #narrowList(answer: Message): Promise<Message> {
    const { result } = answer;
    if (!isObject(result) || !Array.isArray(result.tools)) return answer;
    // Asked each time, since a change of contract narrows a grant.
    const { tools: granted } = await this.#session.transport.call(whoAmI, {}, this.scope.token);
    const names = granted && new Set<unknown>(granted);
    const tools = result.tools.filter((tool) => names?.has(fieldsOf(tool).name) ?? true);
    // The list is now this grant's own, and no shared cache may serve it to another.
    return { ...answer, result: { ...result, tools, cacheScope: result.cacheScope && 'private' } };
  }
}

export function passOn(server: WrappedServer, request: Message, requester: Requester): Promise<Message> {
  return server.ask(request, requester).catch((error) => failure(request.id, CODES.internalError, noAnswer(error)));
}

function noAnswer(error: unknown): string {
  return `The MCP server did not answer. ${messageOf(error).replace(/\.?$/, '.')}`;
}

/** A client that gave a progress token can restart its timeout on each of these. */
function startHeartbeat(request: Message, message: string, { send }: Requester): NodeJS.Timeout | undefined {
  const { progressToken } = metaOf(request);
  if (!isId(progressToken)) return undefined;
  let beats = 0;
  const beat = (): void =>
    send(notification(PROGRESS, { progressToken, progress: beats++ / HEARTBEATS_PER_UNIT, message }));
  beat();
  return setInterval(beat, HEARTBEAT_MS);
}
