import type { Client } from '../../client/custody.js';
import { DeniedError } from '../../client/denied-error.js';
import { objectIn } from '../../ingest/fields.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { denial } from '../framework/refusal.js';
import { type GatedRequester, Gatekeeper, passOn } from './gatekeeper.js';
import type { ListedTools, ShownTools } from './listed-tools.js';
import {
  CANCELLED,
  CODES,
  failure,
  faultIn,
  isSessionless,
  type Message,
  paramsOf,
  type SendMessage,
} from './messages.js';
import { enterRun, type ProxiedAgent } from './proxied-agent.js';
import { refusal } from './results.js';
import type { OpenLink } from './wrapped-server.js';
import { WrappedServer } from './wrapped-server.js';

/** What all the connections of one proxy share. */
export interface Proxying {
  readonly custody: Client;
  readonly openLink: OpenLink;
  readonly shown: ShownTools;
}

interface InFlight {
  readonly id: Json | undefined;
  readonly controller: AbortController;
  isHeld: boolean;
}

/** One client, its run and its own wrapped server, whichever transport the client came by. */
export class McpConnection {
  /** Resolves if the connection cannot go on. Its owner must then close it. */
  readonly broken: Promise<CustodyError>;
  readonly #custody: Client;
  readonly #tools: ListedTools;
  readonly #agent: ProxiedAgent;
  readonly #inFlight = new Map<InFlight, Promise<unknown>>();
  #server!: WrappedServer;
  #gatekeeper: Promise<Gatekeeper> | undefined;
  #break!: (fault: CustodyError) => void;
  #fault: CustodyError | undefined;
  #isLeaving = false;

  private constructor({ custody, shown }: Proxying, agent: ProxiedAgent) {
    this.#tools = shown.to(agent);
    this.#custody = custody;
    this.#agent = agent;
    this.broken = new Promise((resolve) => {
      this.#break = (fault) => {
        this.#fault ??= fault;
        resolve(fault);
      };
    });
  }

  /** `onMessage` takes what the server says outside any request. */
  static async open(proxying: Proxying, agent: ProxiedAgent, onMessage: SendMessage): Promise<McpConnection> {
    const { custody, openLink } = proxying;
    const connection = new McpConnection(proxying, agent);
    connection.#server = await WrappedServer.open(openLink, {
      onMessage,
      onGone: (reason) => connection.#break(new CustodyError('unavailable', `The MCP server has gone. ${reason}`)),
      warn: custody.session.warn,
    });
    return connection;
  }

  /** Takes a message or a batch, and gives what is owed in return, if anything. It never rejects. */
  async receive(parsed: Json, send: SendMessage, gone?: AbortSignal): Promise<Json | undefined> {
    if (!Array.isArray(parsed) || parsed.length === 0) return this.#receiveOne(parsed, send, gone);
    const answers = await Promise.all(parsed.map((message) => this.#receiveOne(message, send, gone)));
    const owed = answers.filter((answer) => answer !== undefined);
    return owed.length > 0 ? owed : undefined;
  }

  /** The client will send no more. Held calls are given up, and this resolves when the others have been answered. */
  async drain(): Promise<void> {
    this.#isLeaving = true;
    for (const { isHeld, controller } of this.#inFlight.keys()) if (isHeld) controller.abort();
    await Promise.all(this.#inFlight.values());
  }

  async close(): Promise<void> {
    // After a break, each request in flight is about to be told why, unless it is held.
    if (!this.#fault) for (const { controller } of this.#inFlight.keys()) controller.abort();
    await Promise.all([this.#server.close(), this.drain().then(() => this.#endRun())]);
  }

  async #receiveOne(parsed: Json, send: SendMessage, gone: AbortSignal | undefined): Promise<Message | undefined> {
    const message = objectIn(parsed);
    const fault = faultIn(parsed);
    if (fault) return failure(message.id, CODES.invalidRequest, fault);
    if (message.method !== undefined && message.id !== undefined) return this.#track(message, send, gone);

    if (message.method === 'tools/call' || message.method === 'resources/read') {
      this.#custody.session.warn(
        `A ${message.method} without an id was dropped, since nobody could be told its result.`,
      );
    } else if (message.method === CANCELLED) {
      const { requestId } = paramsOf(message);
      for (const { id, controller } of this.#inFlight.keys()) if (id === requestId) controller.abort(message);
    } else {
      // It must not overtake the request that is waiting for the run to open.
      const gatekeeper = await this.#gatekeeper?.then(
        (opened) => opened,
        () => undefined,
      );
      if (gatekeeper && message.method === undefined) void gatekeeper.relayAnswer(message);
      else this.#server.tell(message);
    }
    return undefined;
  }

  async #track(request: Message, send: SendMessage, gone: AbortSignal | undefined): Promise<Message | undefined> {
    if (this.#isLeaving) return refusal(request, 'This connection has ended, and nothing was run.');
    const controller = new AbortController();
    const flight: InFlight = { id: request.id, controller, isHeld: false };
    // Before protocol 2026-07-28, a dropped connection cancels nothing. But no call is started that nobody waits for.
    const onChange = (): void => {
      const isUnheard = this.#isLeaving || gone?.aborted;
      if ((flight.isHeld && isUnheard) || (gone?.aborted && isSessionless(request))) controller.abort();
    };
    const onHeld = (isHeld: boolean): void => {
      flight.isHeld = isHeld;
      onChange();
    };
    if (gone?.aborted) return undefined;
    gone?.addEventListener('abort', onChange);
    const answering = this.#answer(request, { send, signal: controller.signal, onHeld });
    this.#inFlight.set(flight, answering);
    const answer = await answering;
    this.#inFlight.delete(flight);
    gone?.removeEventListener('abort', onChange);
    return controller.signal.aborted && !this.#fault ? undefined : answer;
  }

  async #answer(request: Message, requester: GatedRequester): Promise<Message> {
    // A client may ask this on a throwaway connection, to learn which protocol to speak. That is no run.
    if (request.method === 'server/discover') return passOn(this.#server, request, requester);
    try {
      return await (await this.#enter(request)).answer(request, requester);
    } catch (error) {
      if (error instanceof DeniedError) {
        this.#break(error);
        return refusal(request, denial(error).message);
      }
      if (requester.signal.aborted) return refusal(request, `Nothing was run. ${this.#fault?.message ?? ''}`);
      return refusal(request, `Custody's gate gave no verdict, so the answer is no. ${messageOf(error)}`);
    }
  }

  #enter(first: Message): Promise<Gatekeeper> {
    this.#gatekeeper ??= enterRun(this.#custody, this.#agent, first).then(
      (scope) => new Gatekeeper(this.#custody.session, scope, this.#server, this.#tools),
      (error) => {
        this.#gatekeeper = undefined;
        throw error;
      },
    );
    return this.#gatekeeper;
  }

  async #endRun(): Promise<void> {
    const gatekeeper = await this.#gatekeeper;
    if (!gatekeeper) return;
    await gatekeeper.tasks.abandon();
    // A run that was joined is its opener's to end.
    if (this.#agent.run !== undefined) return;
    await gatekeeper.scope.end(this.#fault ? 'error' : 'ok', this.#fault);
  }
}
