import { LRUCache } from 'lru-cache';
import type { Client } from '../../client/custody.js';
import type { GatedCall } from '../../client/gated-call.js';
import type { Run } from '../../client/run.js';
import type { Scope } from '../../client/scope.js';
import type { GateAnswer, PendingAnswer } from '../../client/waiting.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { withdrawAction } from '../../operations/hosted.js';
import { afterEarlierStart, type EarlierEnd, markPaused } from './earlier-start.js';
import { askedFor, type ReportedModelCall, recordModelCall } from './model-calls.js';
import { committerFailed, denial, inDoubt, orRefuse, stillHeld } from './refusal.js';
import { answerAs, type Delegate, delegateTo, stableId } from './scopes.js';

export interface GovernOptions {
  /** The tools whose work is to run another agent. A call of one is a delegation to that agent, and not an action. */
  readonly delegates?: Readonly<Record<string, Delegate>>;
  /** Told when a call waits for a person, and again if it is resumed and must wait on. `run` is the calling agent's. */
  readonly onPending?: (action: { readonly id: string; readonly message: string }, run: Run) => void;
}

export interface ToolCall {
  readonly tool: string;
  /** As the host has parsed them. */
  readonly arguments: unknown;
  /** The model's id for the call. */
  readonly callId: string | undefined;
  /** What else tells it from an identical call, and stays the same across a pause. */
  readonly occasion?: unknown;
  readonly signal?: AbortSignal;
  /** How long the host lets a call wait. */
  readonly waitMs?: number;
  /** Throws the host's own interrupt. Without it, a held call waits where it is. */
  readonly pause?: (held: PendingAnswer) => void;
  /** For a host that gives a tool's failure as a result: the failure's words. */
  readonly failureIn?: (result: unknown) => string | undefined;
  /** For a host that keeps a tool's error from the model: what the model may read of it. */
  readonly wordsFor?: (thrown: unknown) => Promise<string>;
  /** What the ledger is to hold of a result, if not its JSON. */
  readonly recorded?: (result: unknown) => unknown;
  /** Gives the committer's result the form that the tool's own has. */
  readonly fromCommitter?: (result: unknown) => unknown;
  readonly rerun?: Rerun;
  /** For a host that steers its own flow by throwing through a tool. */
  readonly isInterrupt?: (thrown: unknown) => boolean;
}

/** For a host that runs a paused step again from its start, with every call in it. */
export interface Rerun {
  /** Whether a tool that threw this has only paused, and will be run again. */
  isPause(thrown: unknown): boolean;
  /** Told when the step was resumed for a call that the gate had held. */
  onResumed(): void;
  /** What to give for a call that has already ended. */
  restore(end: EarlierEnd): unknown;
}

/** A resumed call may have its approval, and yet be pending until the committer next looks for work. */
const COMMITTER_GRACE_MS = 2000;

/** Admitted when the host asked whether to pause, and not started yet. */
const admitted = new LRUCache<Id, GatedCall>({ max: 10_000 });
const underWay = new Set<Id>();

/** The gate, as one agent of any framework meets it. */
export class ToolGate {
  /** Finds the agent's scope at the moment of a call. It throws if the agent has none. */
  readonly scope: () => Scope | Promise<Scope>;
  readonly #client: Client;
  readonly #options: GovernOptions;

  constructor(client: Client, options: GovernOptions, scope: () => Scope | Promise<Scope>) {
    this.scope = scope;
    this.#client = client;
    this.#options = options;
  }

  delegateFor(tool: string): Delegate | undefined {
    const { delegates = {} } = this.#options;
    return Object.hasOwn(delegates, tool) ? delegates[tool] : undefined;
  }

  /** It never throws: the model has answered, and any tool that it wants must still pass the gate. */
  async recordModelCall(call: ReportedModelCall): Promise<void> {
    try {
      await recordModelCall(await this.scope(), call);
    } catch (error) {
      this.#client.session.warn(`A model call was not recorded. ${messageOf(error)}`);
    }
  }

  /** For a host that asks beforehand whether to pause. Any other answer, or a failure to get one, is left to `run`. */
  async held(call: ToolCall): Promise<PendingAnswer | undefined> {
    try {
      const scope = await this.scope();
      if (scope.token === undefined || this.delegateFor(call.tool)) return undefined;
      const { gated } = prepare(scope, call);
      const answer = await gated.ask();
      if (answer.status === 'admitted') admitted.set(gated.id, gated);
      if (!needsPerson(answer)) return undefined;
      this.#noteHeld(scope, answer);
      return answer;
    } catch {
      return undefined;
    }
  }

  /** Ends a call that `held` got admitted, and that the host will not run after all. */
  async abandon(call: ToolCall, why: string): Promise<void> {
    const scope = await orRefuse(this.scope).catch(() => undefined);
    if (!scope) return;
    const id = actionId(scope, call);
    const gated = admitted.get(id);
    admitted.delete(id);
    await gated?.abandon(why);
  }

  /** Ends a held call that a person refused in the host's own approval step, so that nobody can approve it later. */
  async withdraw(call: ToolCall): Promise<void> {
    try {
      const scope = await this.scope();
      if (scope.token === undefined) return;
      const action = actionId(scope, call);
      await this.#client.session.transport.call(withdrawAction, { action }, scope.token);
      scope.unfinished.paused.delete(action);
    } catch (error) {
      // The application's own approval step comes first, so a call that it stopped was never proposed.
      if (error instanceof CustodyError && error.code === 'not-found') return;
      this.#client.session.warn(
        `A refused call of "${call.tool}" may still be waiting. Use \`custody reject\`. ${messageOf(error)}`,
      );
    }
  }

  /** Gives the result of `code` or of the committer. It throws a `Refusal`, or whatever `code` or `pause` throws. */
  async run(call: ToolCall, code: (args: unknown) => unknown): Promise<unknown> {
    const scope = await orRefuse(this.scope);
    const delegate = this.delegateFor(call.tool);
    if (delegate) {
      const given = { task: call.arguments, causes: causesOf(scope, call) };
      const child = await orRefuse(() => delegateTo(scope, delegate, keyOf(scope, call), given));
      return answerAs(this.#client, child, () => code(call.arguments));
    }
    const { gated, args } = await orRefuse(() => prepare(scope, call));
    const { id } = gated;
    if (underWay.has(id)) throw denial({ id, reason: 'already-admitted', message: '' });
    underWay.add(id);
    admitted.delete(id);
    try {
      const answer = await this.#verdict(scope, gated, call).catch(async (error) => {
        await gated.abandon('Its admission no longer stood when it was due to start.');
        throw error;
      });
      if (answer.status === 'ended') return await call.rerun?.restore(answer);
      if (answer.status === 'ok') return call.fromCommitter ? call.fromCommitter(answer.result) : answer.result;
      if (answer.status !== 'admitted') throw committerFailed(id, answer.status, answer.result);
      return await this.#execute(scope, gated, call, () => code(args));
    } finally {
      underWay.delete(id);
    }
  }

  async #execute(scope: Scope, gated: GatedCall, call: ToolCall, code: () => unknown): Promise<unknown> {
    const { failureIn, wordsFor = (thrown) => thrown, recorded = (result) => result, signal } = call;
    let paused: { readonly thrown: unknown } | undefined;
    const untilPause = async (): Promise<unknown> => {
      try {
        return await code();
      } catch (thrown) {
        // Without a grant, the call cannot be known again.
        if (scope.token === undefined || !call.rerun?.isPause(thrown)) throw thrown;
        paused = { thrown };
        return undefined;
      }
    };
    const { threw, status, result } = await scope.execute(gated, untilPause, {
      signal,
      outcomeOf: (result) =>
        paused ? undefined : { status: failureIn?.(result) === undefined ? 'ok' : 'error', result: recorded(result) },
    });
    if (paused) {
      scope.unfinished.paused.add(gated.id);
      await markPaused(scope, gated.id).catch((error) =>
        this.#client.session.warn(`Action ${gated.id} has paused, and cannot be resumed. ${messageOf(error)}`),
      );
      throw paused.thrown;
    }
    // A host tells its model to try a failed tool again, which here could repeat the effect.
    if (status === 'unknown' && !signal?.aborted && !call.isInterrupt?.(result)) {
      throw inDoubt(gated.id, threw ? await wordsFor(result) : failureIn?.(result));
    }
    if (threw) throw result;
    return result;
  }

  async #verdict(scope: Scope, gated: GatedCall, { pause, rerun, signal, waitMs }: ToolCall) {
    const wait = (pending: PendingAnswer, ms?: number) =>
      gated.wait(pending, signal, ms).catch((cause) => Promise.reject(stillHeld(pending.id, cause)));

    let answer = await orRefuse(() => gated.ask(signal));
    if (gated.isResumed && (answer.status === 'admitted' || answer.status === 'pending')) rerun?.onResumed();
    if (needsPerson(answer) && pause && gated.isResumed) answer = await wait(answer, COMMITTER_GRACE_MS);
    if (needsPerson(answer)) {
      this.#noteHeld(scope, answer);
      pause?.(answer);
    }
    if (answer.status === 'pending') answer = await wait(answer, waitMs);
    if (answer.status === 'pending') throw stillHeld(answer.id);
    scope.unfinished.paused.delete(gated.id);
    if (answer.status !== 'denied') return answer;
    if (!rerun || answer.reason !== 'already-admitted') throw denial(answer);
    return afterEarlierStart(this.#client.session.transport, scope, gated.id);
  }

  #noteHeld(scope: Scope, { id, message }: PendingAnswer): void {
    scope.unfinished.paused.add(id);
    this.#options.onPending?.({ id, message }, scope);
  }
}

/** A host is paused for a person, and never for the committer. */
function needsPerson(answer: GateAnswer): answer is PendingAnswer & { waitsFor: 'approval' } {
  return answer.status === 'pending' && answer.waitsFor === 'approval';
}

function prepare(scope: Scope, call: ToolCall): { gated: GatedCall; args: unknown } {
  const id = actionId(scope, call);
  const asked = askedFor(scope, call.callId);
  const prepared = scope.prepare(call.tool, call.arguments, {
    id,
    causes: causesOf(scope, call),
    mayExist: !asked?.isNew,
    callId: call.callId,
  });
  if (asked) asked.isNew = false;
  return { gated: admitted.get(id) ?? prepared.call, args: prepared.args };
}

function actionId(scope: Scope, call: ToolCall): Id {
  return stableId(scope, 'action', keyOf(scope, call));
}

function keyOf(scope: Scope, { tool, arguments: args, callId, occasion }: ToolCall): unknown {
  return [tool, args, callId, occasion ?? askedFor(scope, callId)?.repeat ?? 0];
}

function causesOf(scope: Scope, { callId }: ToolCall): Id[] | undefined {
  const decision = askedFor(scope, callId)?.decision;
  return decision === undefined ? undefined : [decision];
}
