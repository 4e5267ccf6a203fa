import { AsyncLocalStorage } from 'node:async_hooks';
import { messageOf } from '../model/errors.js';
import { newId } from '../model/ids.js';
import { DeniedError, unlessDenied } from './denied-error.js';
import { type Embedding, embedWithContract, warnByDefault } from './embedded.js';
import { type IncomingHeaders, readHeaders, traceIn } from './headers.js';
import { type Connection, overHttp } from './http.js';
import type { Transport } from './operation.js';
import { endRun, openRun, whoAmI } from './operations/runs.js';
import type { Run, Tool, ToolCode } from './run.js';
import { Scope, type Session } from './scope.js';

/** One interface, whether the ledger is embedded or behind a server. */
export interface Custody {
  /** Opens a run, and does `work` as its first agent. The context follows `work` through `async` calls. */
  run<T>(options: RunOptions, work: (run: Run) => T | Promise<T>): Promise<T>;
  /** Carries on in another process, at the place in a run that `run.headers()` described. */
  join<T>(options: JoinOptions, work: (run: Run) => T | Promise<T>): Promise<T>;
  /** Like `run.tool`, for whichever agent is calling. Outside a run, the call is denied. */
  tool<Arguments, Result>(name: string, code: ToolCode<Arguments, Result>): Tool<Arguments, Result>;
  /** The calling agent's place in its run, if it has one. */
  current(): Run | undefined;
  /** Waits for what is being written, and leaves a checkpoint over it. */
  close(): Promise<void>;
}

export interface RunOptions {
  /** On whose behalf, and which agent. A grant's token says both. */
  readonly person?: string;
  readonly agent?: string;
  /** A standing grant's token, in place of the one that this Custody was given. */
  readonly token?: string;
  readonly trigger: { readonly channel?: string; readonly content?: unknown };
  /** The W3C header of the request that brought the trigger, so that the run shares its trace id. */
  readonly traceparent?: string;
}

export interface JoinOptions {
  readonly headers: IncomingHeaders;
  /** The sender's `run.token`. Under a contract nothing is admitted without it, since headers confer nothing. */
  readonly token?: string;
}

export interface CustodyOptions extends Embedding {
  /** A standing grant's token, under which runs are opened. Without one, each run names its person and agent. */
  readonly token?: string;
}

/** Opens the ledger in this process, creating it if need be. */
export async function openCustody(options: CustodyOptions = {}): Promise<Custody> {
  return new Client(await embedWithContract(options), options);
}

export interface ConnectOptions extends Connection, Pick<Embedding, 'onWarning'> {}

/** Reaches a running `custody serve`, which an agent that holds only its token cannot get round. */
export async function connect(options: ConnectOptions): Promise<Custody> {
  return new Client(overHttp(options), options);
}

/** The library's `Custody`. What it has beyond that interface is for the adapters, and is not public. */
export class Client implements Custody {
  readonly session: Session;
  readonly #token: string | undefined;

  constructor(transport: Transport, { token, onWarning = warnByDefault }: Pick<CustodyOptions, 'token' | 'onWarning'>) {
    this.session = { transport, current: new AsyncLocalStorage(), warn: onWarning };
    this.#token = token;
  }

  async run<T>(options: RunOptions, work: (run: Run) => T | Promise<T>): Promise<T> {
    const scope = await this.open(options);
    let result: T;
    try {
      result = await scope.enter(work);
    } catch (error) {
      await this.end(scope, 'error', error);
      throw error;
    }
    await this.end(scope, 'ok');
    return result;
  }

  async join<T>({ headers, token = this.#token }: JoinOptions, work: (run: Run) => T | Promise<T>): Promise<T> {
    const carried = readHeaders(headers);
    const {
      agent,
      parent = carried.parent,
      grant,
    } = await this.session.transport.call(whoAmI, { run: carried.run, parent: carried.parent }, token);
    return new Scope(this.session, { ...carried, parent, agent, grant, token: grant && token }).enter(work);
  }

  tool<Arguments, Result>(name: string, code: ToolCode<Arguments, Result>): Tool<Arguments, Result> {
    return async (args, options) => {
      const scope = this.current();
      if (scope) return scope.callTool(name, code, args, options);
      throw new DeniedError({
        reason: 'no-context',
        message: `"${name}" was called outside a run. Call it inside custody.run().`,
      });
    };
  }

  current(): Scope | undefined {
    return this.session.current.getStore();
  }

  close(): Promise<void> {
    return this.session.transport.close();
  }

  async open({ person, agent, token = this.#token, trigger, traceparent }: RunOptions, id = newId()): Promise<Scope> {
    const trace = traceIn(traceparent);
    const opened = unlessDenied(
      await this.session.transport.call(openRun, { id, person, agent, trigger, trace }, token),
    );
    const held = opened.grant ?? (opened.standing && { id: opened.standing.id, token });
    const place = { run: id, parent: id, trace, grant: held?.id, token: held?.token };
    return new Scope(this.session, { ...place, agent: agent ?? opened.standing?.agent ?? '' });
  }

  /** It never throws, since the run's work is done. */
  async end(scope: Scope, status: 'ok' | 'error', error?: unknown): Promise<void> {
    const ending = { id: newId(), run: scope.id, status, error: error === undefined ? undefined : messageOf(error) };
    await this.session.transport
      .call(endRun, ending, scope.token)
      .catch((failure) => this.session.warn(`The end of run ${scope.id} was not recorded. ${messageOf(failure)}`));
  }
}
