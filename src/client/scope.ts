import type { z } from 'zod';
import { type OptionNames, refuseMistypedOptions, refuseUnknownOptions } from '../contract/known-options.js';
import type { Brief } from '../memory/objectives.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { type Id, newId } from '../model/ids.js';
import { exactJson, nearestJson } from '../model/json.js';
import { proposeAction } from '../operations/actions.js';
import { proposeHostedAction } from '../operations/hosted.js';
import type { Operation, Transport } from '../operations/operation.js';
import * as runs from '../operations/runs.js';
import { BeliefPoll, type Polling } from './belief-poll.js';
import { CauseTracker, type SendOperation } from './causes.js';
import { Current } from './current.js';
import { unlessDenied } from './denied-error.js';
import { GatedCall, type RunningOptions } from './gated-call.js';
import { type HeaderContext, writeHeaders } from './headers.js';
import { type Memory, memoryOf } from './memory.js';
import { type Objectives, objectivesOf } from './objectives.js';
import type { CallOptions, Caused, Decision, Delegation, Handoff, Proposed, Run, Tool, ToolCode } from './run.js';
import { SharedState, type State } from './state.js';
import { Unfinished } from './unfinished.js';
import { asProposed, type FinalAnswer, type GateAnswer } from './waiting.js';

/** What all the scopes of one Custody share. */
export interface ClientSession {
  readonly transport: Transport;
  readonly current: Current<Scope>;
  readonly warn: (message: string) => void;
  readonly poll: BeliefPoll;
}

export function sessionOver(transport: Transport, warn: ClientSession['warn'], polling: Polling = {}): ClientSession {
  return { transport, current: new Current(), warn, poll: new BeliefPoll(polling, warn) };
}

/** Which agent is acting, beneath which entry of which run, and under which grant. */
export interface RunContext extends HeaderContext {
  readonly agent: string;
  readonly grant?: Id;
  readonly token?: string;
  /** The agent that delegated or handed off to this one, if it did so in this process. */
  readonly above?: Scope;
  readonly objectives?: Brief;
}

const CALL_OPTIONS: OptionNames<CallOptions> = {
  causes: true,
  confidence: true,
  attempt: true,
  rejoin: true,
  onPending: true,
  signal: true,
};

/** The library's `Run`. What it has beyond that interface is for the adapters, and is not public. */
export class Scope implements Run {
  readonly id: Id;
  readonly agent: string;
  readonly grant: Id | undefined;
  readonly state: State;
  readonly memory: Memory;
  readonly objectives: Objectives;
  readonly unfinished: Unfinished;
  readonly #causes: CauseTracker;
  readonly #send: SendOperation = (operation, input) => this.send(operation, input);
  readonly #session: ClientSession;
  readonly #context: RunContext;
  #decision: Id | undefined;

  constructor(session: ClientSession, context: RunContext) {
    this.id = context.run;
    this.agent = context.agent;
    this.grant = context.grant;
    this.unfinished = context.above?.unfinished ?? new Unfinished();
    this.#session = session;
    this.#context = context;
    this.#decision = context.decision;
    this.#causes = new CauseTracker(context.decision);
    const channel = { send: this.#send, causes: this.#causes, warn: session.warn };
    this.state = new SharedState(channel);
    this.memory = memoryOf(channel);
    this.objectives = objectivesOf(this.#send, session.poll, context);
  }

  /** A getter, so that logging a run does not print it. */
  get token(): string | undefined {
    return this.#context.token;
  }

  tool<Arguments, Result>(name: string, code: ToolCode<Arguments, Result>): Tool<Arguments, Result> {
    return (args, options) => this.#acting().callTool(name, code, args, options);
  }

  async propose(tool: string, args: unknown, options: CallOptions = {}): Promise<Proposed> {
    refuseUnknownOptions('propose()', options, CALL_OPTIONS);
    const acting = this.#acting();
    const { call } = acting.prepare(tool, args, { ...options, committerOnly: true });
    return asProposed(await acting.#answer(call, options));
  }

  async decide(decision: Decision): Promise<{ id: Id }> {
    const id = await this.#causes.deciding(
      decision.causes,
      async (causes) => unlessDenied(await this.send(runs.decide, Object.assign({}, decision, { causes }))).id,
    );
    this.#decision = id;
    return { id };
  }

  async delegate<T>(delegation: Delegation, work: (child: Run) => T | Promise<T>): Promise<T> {
    return (await this.child(delegation)).work(work);
  }

  handoff(handoff: Handoff): Promise<{ id: Id }>;
  handoff<T>(handoff: Handoff, work: (next: Run) => T | Promise<T>): Promise<T>;
  async handoff<T>(handoff: Handoff, work?: (next: Run) => T | Promise<T>): Promise<T | { id: Id }> {
    if (work) return (await this.successor(handoff)).work(work);
    return { id: unlessDenied(await this.#handOff(handoff)).id };
  }

  async reply(content: unknown, options: Caused = {}): Promise<{ id: Id }> {
    refuseUnknownOptions('reply()', options, { causes: true });
    const { causes } = options;
    return { id: (await this.send(runs.reply, { content, causes })).id };
  }

  headers(): Record<string, string> {
    this.unfinished.handedOn.add(this.#context.parent);
    return writeHeaders({ ...this.#context, decision: this.#decision }, this.agent);
  }

  /** Makes this the context of `work`, and of all that `work` awaits. */
  async enter<T>(work: (scope: Scope) => T | Promise<T>): Promise<T> {
    return this.#session.current.run(this, () => work(this));
  }

  /** Like `enter`, for the whole of this agent's work. After it, the agent cannot be polled. */
  async work<T>(work: (scope: Scope) => T | Promise<T>): Promise<T> {
    try {
      return await this.enter(work);
    } finally {
      this.#session.poll.leave(this.id, this.#context.parent);
    }
  }

  /** Ends the run. It never throws, since the run's work is done. */
  async end(status: 'ok' | 'error', error?: unknown): Promise<void> {
    const { transport, warn } = this.#session;
    const ending = { id: newId(), run: this.id, status, error: error === undefined ? undefined : messageOf(error) };
    await transport
      .call(runs.endRun, { ...ending, continues: this.unfinished.steps(this.id) }, this.token)
      .catch((failure) => warn(`The end of run ${this.id} was not recorded. ${messageOf(failure)}`));
  }

  /** Sent again with the same `id`, a delegation or handoff gives the same grant. */
  async child(delegation: Delegation & { id?: Id }): Promise<Scope> {
    return this.#beneath(delegation.agent, await this.send(runs.delegate, delegation));
  }

  async successor(handoff: Handoff & { id?: Id }): Promise<Scope> {
    return this.#beneath(handoff.agent, await this.#handOff({ ...handoff, continues: true }));
  }

  /** Sends an operation as this agent in this run, with a fresh idempotency key unless the input has one. */
  send<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    input: z.input<Input>,
  ): Promise<z.output<Output>> {
    const { run, parent, token } = this.#context;
    return this.#session.transport.call(operation, { id: newId(), ...input, run, parent }, token);
  }

  /** A call by this agent. Nothing is sent until it is asked for. */
  gatedCall(id: Id, propose?: () => Promise<GateAnswer>, mayExist?: boolean): GatedCall {
    const { transport, warn } = this.#session;
    return new GatedCall({ transport, warn, token: this.token }, id, propose, mayExist);
  }

  /** Under a grant, `args` is the copy that is judged. The tool gets it, whatever becomes of the caller's object. */
  prepare<Arguments>(
    tool: string,
    given: Arguments,
    options: CallOptions & { id?: Id; mayExist?: boolean; committerOnly?: boolean; callId?: string },
  ): { call: GatedCall; args: Arguments } {
    const { id = newId(), mayExist, causes, confidence, attempt, rejoin, committerOnly, callId } = options;
    const isJudged = this.token !== undefined;
    const copy = isJudged ? exactJson(given ?? null, 'arguments') : nearestJson(given ?? null, 'arguments');
    const proposal = { id, tool, arguments: copy, causes, confidence, attempt, rejoin, committerOnly };
    // By the model's id for the call, an import of the host's trace knows it again.
    const propose = () =>
      callId
        ? this.send(proposeHostedAction, { ...proposal, source: { format: 'model', id: callId } })
        : this.send(proposeAction, proposal);
    const call = this.gatedCall(id, propose, isJudged && mayExist);
    return { call, args: isJudged && given !== undefined ? (copy as Arguments) : given };
  }

  /** Runs an admitted call's code as this agent. */
  execute<Result>(
    call: GatedCall,
    code: () => Result | Promise<Result>,
    options: RunningOptions<Result>,
  ): ReturnType<GatedCall['run']> {
    return call.run(() => this.enter(code), options);
  }

  async callTool<Arguments, Result>(
    name: string,
    code: ToolCode<Arguments, Result>,
    given: Arguments,
    options: CallOptions = {},
  ): Promise<Result> {
    refuseMistypedOptions(`A call of "${name}"`, options, CALL_OPTIONS);
    const { causes, confidence, attempt, rejoin, onPending, signal } = options;
    const { call, args } = this.prepare(name, given, { causes, confidence, attempt, rejoin });
    const answer = unlessDenied(await this.#answer(call, { onPending, signal }));
    if (answer.status !== 'admitted') return committed(answer) as Result;
    const { threw, result } = await this.execute(call, () => code(args, { id: answer.id }), { signal });
    if (threw) throw result;
    return result as Result;
  }

  async #answer(call: GatedCall, { signal, onPending }: CallOptions): Promise<FinalAnswer> {
    const answer = await call.answer(signal, ({ id, message }) => onPending?.({ id, message }));
    if (answer.status !== 'denied') this.#causes.latest = answer.id;
    return answer;
  }

  async #handOff(handoff: Handoff & { continues?: true }): Promise<z.output<typeof runs.handOff.output>> {
    const answer = await this.send(runs.handOff, handoff);
    if (answer.status === 'opened') await this.#session.poll.take(this.id, this.#send);
    return answer;
  }

  /** A delegate that was handed this agent's tool calls it with its own authority, not with this agent's. */
  #acting(): Scope {
    const current = this.#session.current.getStore();
    for (let scope = current; scope; scope = scope.#context.above) if (scope === this) return current as Scope;
    return this;
  }

  #beneath(agent: string, answer: z.output<typeof runs.delegate.output>): Scope {
    const { id, grant, objectives } = unlessDenied(answer);
    const { run, trace } = this.#context;
    return new Scope(this.#session, {
      run,
      trace,
      parent: id,
      agent,
      grant: grant?.id,
      token: grant?.token,
      above: this,
      objectives,
    });
  }
}

function committed({ id, status, result }: { id: Id; status: 'ok' | 'error' | 'unknown'; result?: unknown }): unknown {
  if (status === 'ok') return result;
  if (status === 'error')
    throw new CustodyError('tool-failed', `The committer ran action ${id}, and it failed: ${JSON.stringify(result)}`);
  throw new CustodyError(
    'unknown-outcome',
    `Action ${id} may or may not have had its effect. A person must find out, and run \`custody settle\`.`,
  );
}
