import { type OptionNames, refuseUnknownOptions } from '../contract/known-options.js';
import { recordable } from '../ledger/content.js';
import { extractConstraints } from '../memory/model/extraction.js';
import { CustodyError } from '../model/errors.js';
import { newId } from '../model/ids.js';
import { getCommit } from '../operations/actions.js';
import { acknowledgeFinding, markOutput } from '../operations/findings.js';
import { reviseSource } from '../operations/memory.js';
import type { Transport } from '../operations/operation.js';
import { openRun, whoAmI } from '../operations/runs.js';
import type { Finding, FindingFilter } from '../watch/listing.js';
import type { Polling } from './belief-poll.js';
import { DeniedError, unlessDenied } from './denied-error.js';
import { embedWithContract, warnByDefault } from './embedded.js';
import { type IncomingHeaders, readHeaders, traceIn } from './headers.js';
import { overHttp } from './http.js';
import { type ConnectOptions, type CustodyOptions, connectionFrom, embeddingFrom } from './opening.js';
import { findingsThrough, type Mark, type Oversight, type Revised } from './oversight.js';
import type { Proposed, Run, Tool, ToolCode } from './run.js';
import { type ClientSession, Scope, sessionOver } from './scope.js';
import { asProposed, pollWhilePending } from './waiting.js';

/** One interface, whether the ledger is embedded or behind a server. */
export interface Custody extends Oversight {
  /**
   * Opens a run, and does `work` as its first agent. The context follows `work` through `async` calls.
   * The run's authority ends when `work` does, except for what is paused or was handed on with `run.headers()`.
   */
  run<T>(options: RunOptions, work: (run: Run) => T | Promise<T>): Promise<T>;
  /** Carries on in another process, as the agent whose `run.headers()` these are. */
  join<T>(options: JoinOptions, work: (run: Run) => T | Promise<T>): Promise<T>;
  /** Like `run.tool`, for whichever agent is calling. Outside a run, the call is denied. */
  tool<Arguments, Result>(name: string, code: ToolCode<Arguments, Result>): Tool<Arguments, Result>;
  /**
   * How one of this agent's actions ended, as after a restart or an abandoned wait. It waits for the committer's.
   * The token is that of the grant under which it was proposed, or of a grant above it for the same agent.
   */
  outcomeOf(id: string, options?: { readonly token?: string; readonly signal?: AbortSignal }): Promise<Proposed>;
  /** The calling agent's run, if it has one. */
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
  /**
   * What the work must respect, stored word for word: by id, or as a list, whose ids are `c1`, `c2` and so on.
   * With `extract`, this Custody's `model` finds them in the trigger's content.
   */
  readonly constraints?: readonly string[] | Readonly<Record<string, string>> | 'extract';
  /** The W3C header of the request that brought the trigger, so that the run shares its trace id. */
  readonly traceparent?: string;
}

export interface JoinOptions {
  readonly headers: IncomingHeaders;
  /** The sender's `run.token`. Under a contract nothing is admitted without it, since headers confer nothing. */
  readonly token?: string;
}

const RUN_OPTIONS: OptionNames<RunOptions> = {
  ...{ person: true, agent: true, token: true },
  ...{ trigger: true, constraints: true, traceparent: true },
};

/** Opens the ledger in this process. Unless a token says that it exists, it is created if need be. */
export async function openCustody(options: CustodyOptions = {}): Promise<Custody> {
  const embedding = embeddingFrom(options);
  return new Client(await embedWithContract(embedding), embedding);
}

/** Reaches a running `custody serve`, which an agent that holds only its token cannot get round. */
export async function connect(options: ConnectOptions = {}): Promise<Custody> {
  const connection = connectionFrom(options);
  return new Client(overHttp(connection), connection);
}

/** The library's `Custody`. What it has beyond that interface is for the adapters, and is not public. */
export class Client implements Custody {
  readonly session: ClientSession;
  readonly #token: string | undefined;

  constructor(transport: Transport, options: Pick<CustodyOptions, 'token' | 'onWarning'> & Polling) {
    this.session = sessionOver(transport, options.onWarning ?? warnByDefault, options);
    this.#token = options.token;
  }

  async run<T>(options: RunOptions, work: (run: Run) => T | Promise<T>): Promise<T> {
    refuseUnknownOptions('run()', options, RUN_OPTIONS);
    const scope = await this.open(options);
    let result: T;
    try {
      result = await scope.work(work);
    } catch (error) {
      await scope.end('error', error);
      throw error;
    }
    await scope.end('ok');
    return result;
  }

  async join<T>(options: JoinOptions, work: (run: Run) => T | Promise<T>): Promise<T> {
    refuseUnknownOptions('join()', options, { headers: true, token: true });
    const { headers, token = this.#token } = options;
    const carried = readHeaders(headers);
    const found = await this.session.transport.call(whoAmI, { run: carried.run, parent: carried.parent }, token);
    const { agent, parent = carried.parent, grant, objectives } = found;
    const context = { ...carried, parent, agent, grant, objectives, token: grant && (found.token ?? token) };
    return new Scope(this.session, context).work(work);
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

  async outcomeOf(action: string, options: Parameters<Custody['outcomeOf']>[1] = {}): Promise<Proposed> {
    refuseUnknownOptions('outcomeOf()', options, { token: true, signal: true });
    const { token = this.#token, signal } = options;
    const { transport, warn } = this.session;
    const ask = () => transport.call(getCommit, { action }, token);
    return asProposed(await pollWhilePending(await ask(), ask, { signal, warn }));
  }

  async findings(filter: FindingFilter = {}): Promise<Finding[]> {
    const findings: Finding[] = [];
    for await (const finding of findingsThrough(this.session.transport, filter, this.#token)) findings.push(finding);
    return findings;
  }

  acknowledge(finding: string, options?: { as?: string; note?: string }): Promise<Finding> {
    return this.session.transport.call(acknowledgeFinding, { ...options, finding }, this.#token);
  }

  async mark(output: string, mark: Mark): Promise<{ id: string }> {
    return { id: (await this.session.transport.call(markOutput, { ...mark, output }, this.#token)).id };
  }

  async reviseSource(document: string, version: string | null, options?: { as?: string }): Promise<Revised> {
    const { id, facts, decisions } = await this.session.transport.call(
      reviseSource,
      { ...options, document, version },
      this.#token,
    );
    return { id, facts, decisions: decisions.map((decision) => decision.id) };
  }

  current(): Scope | undefined {
    return this.session.current.getStore();
  }

  close(): Promise<void> {
    return this.session.transport.close();
  }

  async open(options: RunOptions, id = newId()): Promise<Scope> {
    const { person, agent, token = this.#token, trigger, traceparent, constraints } = options;
    const listed = constraints === 'extract' ? await this.#extract(trigger.content) : { constraints };
    const trace = traceIn(traceparent);
    const opened = unlessDenied(
      await this.session.transport.call(openRun, { id, person, agent, trigger, trace, ...listed }, token),
    );
    const grant = (opened.grant ?? opened.standing)?.id;
    const context = { run: id, parent: id, trace, grant, token: opened.token, objectives: opened.objectives };
    return new Scope(this.session, { ...context, agent: agent ?? opened.standing?.agent ?? '' });
  }

  /** The model sees the request as the ledger will hold it, without its credentials. */
  async #extract(request: unknown) {
    const { model } = this.session.poll;
    const { content } = await recordable({ content: request });
    if (content === undefined)
      throw new CustodyError('invalid-input', 'The trigger has no content to extract constraints from.');
    const { constraints, call } = await extractConstraints(model, content);
    return { constraints, extraction: call };
  }
}
