import type { AsyncLocalStorage } from 'node:async_hooks';
import type { z } from 'zod';
import type { Brief } from '../memory/objectives.js';
import { CustodyError } from '../model/errors.js';
import { type Id, newId } from '../model/ids.js';
import { exactJson, nearestJson } from '../model/json.js';
import { admitAction, proposeAction } from '../operations/actions.js';
import type { Operation, Transport } from '../operations/operation.js';
import * as runs from '../operations/runs.js';
import type { BeliefPoll } from './belief-poll.js';
import { unlessDenied } from './denied-error.js';
import { Footprints, type Send } from './footprints.js';
import { type Carried, writeHeaders } from './headers.js';
import { type Memory, memoryOf } from './memory.js';
import { type Objectives, objectivesOf } from './objectives.js';
import { type Ended, reportOutcome, statusOfThrow } from './outcome.js';
import type { CallOptions, Caused, Decision, Delegation, Handoff, Proposed, Run, Tool, ToolCode } from './run.js';
import { SharedState, type State } from './state.js';
import { type Answer, answerAfter, asProposed } from './waiting.js';

/** What all the scopes of one Custody share. */
export interface Session {
  readonly transport: Transport;
  readonly current: AsyncLocalStorage<Scope>;
  readonly warn: (message: string) => void;
  readonly poll: BeliefPoll;
}

export interface Place extends Carried {
  readonly agent: string;
  readonly grant?: Id;
  readonly token?: string;
  readonly above?: Scope;
  readonly objectives?: Brief;
}

/** The library's `Run`. What it has beyond that interface is for the adapters, and is not public. */
export class Scope implements Run {
  readonly id: Id;
  readonly agent: string;
  readonly grant: Id | undefined;
  readonly state: State;
  readonly memory: Memory;
  readonly objectives: Objectives;
  readonly #footprints: Footprints;
  readonly #send: Send = (operation, input) => this.send(operation, input);
  readonly #session: Session;
  readonly #place: Place;
  #decision: Id | undefined;

  constructor(session: Session, place: Place) {
    this.id = place.run;
    this.agent = place.agent;
    this.grant = place.grant;
    this.#session = session;
    this.#place = place;
    this.#decision = place.decision;
    this.#footprints = new Footprints(place.decision);
    const send = this.#send;
    this.state = new SharedState({ send, footprints: this.#footprints, warn: session.warn });
    this.memory = memoryOf(send, this.#footprints);
    this.objectives = objectivesOf({ run: place.run, place: place.parent, send, poll: session.poll }, place.objectives);
  }

  /** A getter, so that logging a run does not print it. */
  get token(): string | undefined {
    return this.#place.token;
  }

  tool<Arguments, Result>(name: string, code: ToolCode<Arguments, Result>): Tool<Arguments, Result> {
    return (args, options) => this.#acting().callTool(name, code, args, options);
  }

  async propose(tool: string, args: unknown, options?: CallOptions): Promise<Proposed> {
    return asProposed(await this.#acting().ask(tool, args, { ...options, committerOnly: true }));
  }

  async decide(decision: Decision): Promise<{ id: Id }> {
    const id = await this.#footprints.deciding(
      decision.causes,
      async (causes) => unlessDenied(await this.send(runs.decide, { ...decision, causes })).id,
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

  async reply(content: unknown, { causes }: Caused = {}): Promise<{ id: Id }> {
    return { id: (await this.send(runs.reply, { content, causes })).id };
  }

  headers(): Record<string, string> {
    return writeHeaders({ ...this.#place, decision: this.#decision }, this.agent);
  }

  /** Makes this the context of `work`, and of all that `work` awaits. */
  async enter<T>(work: (scope: Scope) => T | Promise<T>): Promise<T> {
    return this.#session.current.run(this, work, this);
  }

  /** Like `enter`, for the whole of this agent's work. After it, the agent cannot be polled. */
  async work<T>(work: (scope: Scope) => T | Promise<T>): Promise<T> {
    try {
      return await this.enter(work);
    } finally {
      this.#session.poll.leave(this.id, this.#place.parent);
    }
  }

  async child(delegation: Delegation): Promise<Scope> {
    return this.#beneath(delegation.agent, await this.send(runs.delegate, delegation));
  }

  async successor(handoff: Handoff): Promise<Scope> {
    return this.#beneath(handoff.agent, await this.#handOff({ ...handoff, continues: true }));
  }

  /** Sends an operation from this place in the run, with a fresh idempotency key unless the input has one. */
  send<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Input, Output>,
    input: z.input<Input>,
  ): Promise<z.output<Output>> {
    const { run, parent, token } = this.#place;
    return this.#session.transport.call(operation, { id: newId(), ...input, run, parent }, token);
  }

  /** Proposes a call and waits until there is an answer. After `admitted`, run the tool and `finish`. */
  async ask(
    tool: string,
    args: unknown,
    options: CallOptions & { id?: Id; committerOnly?: boolean } = {},
  ): Promise<Answer> {
    const { id = newId(), causes, confidence, attempt, rejoin, committerOnly, onPending, signal } = options;
    signal?.throwIfAborted();
    const proposal = { id, tool, arguments: this.#snapshot(args), causes, confidence, attempt, rejoin, committerOnly };
    const first = await this.send(proposeAction, proposal);
    if (first.status === 'pending') onPending?.({ id: first.id, message: first.message });
    const { transport, warn } = this.#session;
    const claim = { id: newId(), action: first.id };
    const answer = await answerAfter(first, {
      ask: () => transport.call(admitAction, claim, this.token),
      signal,
      warn,
    });
    if (answer.status !== 'denied') this.#footprints.grounds = answer.id;
    return answer;
  }

  finish(ended: Ended): Promise<void> {
    return reportOutcome(this.#session.transport, ended, this.token, this.#session.warn);
  }

  async callTool<Arguments, Result>(
    name: string,
    code: ToolCode<Arguments, Result>,
    given: Arguments,
    options: CallOptions = {},
  ): Promise<Result> {
    // Under a grant the tool gets the copy that was judged, whatever becomes of the caller's object meanwhile.
    const args = this.token === undefined || given === undefined ? given : (exactJson(given, 'arguments') as Arguments);
    const { causes, confidence, attempt, rejoin, onPending, signal } = options;
    const answer = unlessDenied(await this.ask(name, args, { causes, confidence, attempt, rejoin, onPending, signal }));
    if (answer.status !== 'admitted') return committed(answer) as Result;
    const action = answer.id;
    if (signal?.aborted) {
      await this.finish({ action, status: 'error', result: signal.reason });
      throw signal.reason;
    }
    let result: Result;
    try {
      result = await this.enter(() => code(args, { id: action }));
    } catch (error) {
      await this.finish({ action, status: statusOfThrow(error, signal), result: error });
      throw error;
    }
    await this.finish({ action, status: 'ok', result });
    return result;
  }

  async #handOff(handoff: Handoff & { continues?: true }): Promise<z.output<typeof runs.handOff.output>> {
    const answer = await this.send(runs.handOff, handoff);
    if (answer.status === 'opened') await this.#session.poll.take(this.id, this.#send);
    return answer;
  }

  #snapshot(args: unknown): unknown {
    return (this.token === undefined ? nearestJson : exactJson)(args ?? null, 'arguments');
  }

  /** A delegate that was handed this agent's tool calls it with its own authority, not with this agent's. */
  #acting(): Scope {
    const current = this.#session.current.getStore();
    for (let scope = current; scope; scope = scope.#place.above) if (scope === this) return current as Scope;
    return this;
  }

  #beneath(agent: string, answer: z.output<typeof runs.delegate.output>): Scope {
    const { id, grant, objectives } = unlessDenied(answer);
    const { run, trace } = this.#place;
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
