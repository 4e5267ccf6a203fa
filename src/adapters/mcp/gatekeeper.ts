import type { Scope, Session } from '../../client/scope.js';
import { messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { isObject, type JsonObject } from '../../model/json.js';
import type { Transport } from '../../operations/operation.js';
import { proposeRead } from '../../operations/reads.js';
import { whoAmI } from '../../operations/runs.js';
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
import { committed, denial, endingOf, refusal, unknownOutcome } from './results.js';
import { Tasks } from './tasks.js';
import { inexactNumberIn } from './wire.js';
import type { Asker, WrappedServer } from './wrapped-server.js';

const HEARTBEAT_MS = 1000;
/** Progress must rise, so the wait counts in steps that stay below whatever the server reports afterwards. */
const HEARTBEATS_PER_UNIT = 1e9;

type Verdict = Awaited<ReturnType<Scope['ask']>>;

export interface Asking extends Asker {
  /** Told when the call begins to wait for a person or for the committer. */
  readonly onHeld: () => void;
}

/** Answers a client's requests within one run: it gates calls, records reads, narrows lists and passes on the rest. */
export class Gatekeeper {
  readonly scope: Scope;
  readonly #transport: Transport;
  readonly #warn: Session['warn'];
  readonly #server: WrappedServer;
  readonly #tasks = new Tasks();

  constructor({ transport, warn }: Session, scope: Scope, server: WrappedServer) {
    this.scope = scope;
    this.#transport = transport;
    this.#warn = warn;
    this.#server = server;
  }

  /** It throws only if the request was not passed on. */
  async answer(request: Message, asking: Asking): Promise<Message> {
    if (request.method === 'tools/call') return this.#call(request, asking);
    if (request.method === 'resources/read') return this.#read(request, asking);
    const answer = await passOn(this.#server, request, asking);
    if (request.method === 'tools/list') return this.#narrowList(answer);
    const ended = this.#tasks.endedBy(request, answer);
    if (ended) await this.scope.finish(ended);
    return answer;
  }

  async abandonTasks(): Promise<void> {
    await Promise.all(this.#tasks.unfinished().map((ended) => this.scope.finish(ended)));
  }

  async #call(request: Message, asking: Asking): Promise<Message> {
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
    const verdict = await this.#awaitVerdict(request, name, args, asking);
    return this.#act(verdict, withParams(request, { arguments: args }), asking);
  }

  async #read(request: Message, asker: Asker): Promise<Message> {
    const { uri } = paramsOf(request);
    if (typeof uri !== 'string' || inexactNumberIn(uri) || lookalikeKey(paramsOf(request), ['uri'])) {
      return failure(request.id, CODES.invalidParams, 'A read needs one "uri".');
    }
    return this.#act((await this.scope.send(proposeRead, { uri })) as Verdict, request, asker);
  }

  /** The approval is used up only by asking, and the asking stops with the client. So it is left for a retry. */
  async #awaitVerdict(request: Message, tool: string, args: JsonObject, asking: Asking): Promise<Verdict> {
    let heartbeat: NodeJS.Timeout | undefined;
    const onPending = ({ id, message }: { id: Id; message: string }): void => {
      const words = `Custody is holding this call as action ${id}. ${message}`;
      this.#warn(`The call of "${tool}" is held as action ${id}. ${message}`);
      heartbeat = startHeartbeat(request, words, asking);
      asking.onHeld();
    };
    try {
      return await this.scope.ask(tool, args, { rejoin: true, signal: asking.signal, onPending });
    } finally {
      clearInterval(heartbeat);
    }
  }

  #act(verdict: Verdict, request: Message, asker: Asker): Message | Promise<Message> {
    if (verdict.status === 'denied') return denial(request, verdict);
    if (verdict.status === 'admitted') return this.#run(verdict.id, request, asker);
    if (verdict.status === 'unknown') return unknownOutcome(request, verdict.id, 'The committer reported no outcome.');
    return committed(request, verdict.status === 'error', verdict.result);
  }

  async #run(action: Id, request: Message, asker: Asker): Promise<Message> {
    if (asker.signal.aborted) {
      await this.scope.finish({ action, status: 'error', result: 'The client gave up first, so nothing was run.' });
      asker.signal.throwIfAborted();
    }
    let answer: Message;
    try {
      answer = await this.#server.ask(request, asker);
    } catch (error) {
      await this.scope.finish({ action, status: 'unknown', result: noAnswer(error) });
      return unknownOutcome(request, action, noAnswer(error));
    }
    if (!this.#tasks.adopt(action, request, answer)) await this.scope.finish({ action, ...endingOf(answer) });
    return answer;
  }

  async #narrowList(answer: Message): Promise<Message> {
    const { result } = answer;
    if (!isObject(result) || !Array.isArray(result.tools)) return answer;
    // Asked each time, since a change of contract narrows a grant.
    const { tools: granted } = await this.#transport.call(whoAmI, {}, this.scope.token);
    const names = granted && new Set<unknown>(granted);
    const tools = result.tools.filter((tool) => names?.has(fieldsOf(tool).name) ?? true);
    // The list is now this grant's own, and no shared cache may serve it to another.
    return { ...answer, result: { ...result, tools, cacheScope: result.cacheScope && 'private' } };
  }
}

export function passOn(server: WrappedServer, request: Message, asker: Asker): Promise<Message> {
  return server.ask(request, asker).catch((error) => failure(request.id, CODES.internalError, noAnswer(error)));
}

function noAnswer(error: unknown): string {
  return `The MCP server did not answer. ${messageOf(error).replace(/\.?$/, '.')}`;
}

/** A client that gave a progress token can restart its timeout on each of these. */
function startHeartbeat(request: Message, message: string, { send }: Asker): NodeJS.Timeout | undefined {
  const { progressToken } = metaOf(request);
  if (!isId(progressToken)) return undefined;
  let beats = 0;
  const beat = (): void =>
    send(notification(PROGRESS, { progressToken, progress: beats++ / HEARTBEATS_PER_UNIT, message }));
  beat();
  return setInterval(beat, HEARTBEAT_MS);
}
