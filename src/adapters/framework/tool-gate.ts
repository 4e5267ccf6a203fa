import { LRUCache } from 'lru-cache';
import type { Client } from '../../client/custody.js';
import { statusOfThrow } from '../../client/outcome.js';
import type { Scope } from '../../client/scope.js';
import type { Pending } from '../../client/waiting.js';
import type { Id } from '../../model/ids.js';
import { exactJson, nearestJson } from '../../model/json.js';
import { Asking, needsPerson } from './asking.js';
import { askedFor } from './model-calls.js';
import type { Delegate, GovernOptions } from './options.js';
import { answerAs, delegateTo, lastingId } from './place.js';
import { committerFailed, denial, noVerdict, orRefuse, stillHeld } from './refusal.js';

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
  readonly pause?: (held: Pending) => void;
  /** For a host that gives a tool's failure as a result. */
  readonly isFailure?: (result: unknown) => boolean;
}

/** A resumed call may have its approval, and yet be pending until the committer next looks for work. */
const COMMITTER_GRACE_MS = 2000;

/** Admitted when the host asked whether to pause, and not started yet. */
const admitted = new LRUCache<Id, Asking>({ max: 10_000 });
const underWay = new Set<Id>();

/** The gate, as every framework's tools meet it. */
export class ToolGate {
  readonly #client: Client;
  readonly #options: GovernOptions;

  constructor(client: Client, options: GovernOptions) {
    this.#client = client;
    this.#options = options;
  }

  delegateFor(tool: string): Delegate | undefined {
    const { delegates = {} } = this.#options;
    return Object.hasOwn(delegates, tool) ? delegates[tool] : undefined;
  }

  /** For a host that asks beforehand whether to pause. Any other answer, or a failure to get one, is left to `run`. */
  async held(place: () => Scope | Promise<Scope>, call: ToolCall): Promise<Pending | undefined> {
    try {
      const scope = await place();
      if (scope.token === undefined || this.delegateFor(call.tool)) return undefined;
      const { id, asking } = this.#prepare(scope, call);
      const answer = await asking.ask();
      if (answer.status === 'admitted') admitted.set(id, asking);
      if (!needsPerson(answer)) return undefined;
      this.#announce(scope, answer);
      return answer;
    } catch {
      return undefined;
    }
  }

  /** Ends a call that `held` got admitted, and that the host will not run after all. */
  async abandon(place: () => Promise<Scope>, call: ToolCall, why: string): Promise<void> {
    const scope = await place().catch(() => undefined);
    if (!scope) return;
    const action = actionId(scope, call);
    if (admitted.delete(action)) await endUnrun(scope, action, why);
  }

  /** Gives the result of `code` or of the committer. It throws a `Refusal`, or whatever `code` or `pause` throws. */
  async run(place: () => Scope | Promise<Scope>, call: ToolCall, code: (args: unknown) => unknown): Promise<unknown> {
    const scope = await orRefuse(place);
    const delegate = this.delegateFor(call.tool);
    if (delegate) return this.#delegated(scope, delegate, call, code);

    const { id, asking, args } = await orRefuse(() => this.#prepare(scope, call));
    if (underWay.has(id)) throw denial({ id, reason: 'already-admitted', message: '' });
    underWay.add(id);
    const wasAdmitted = admitted.delete(id);
    try {
      const answer = await this.#verdict(scope, asking, call).catch(async (error) => {
        if (wasAdmitted) await endUnrun(scope, id, 'Its admission no longer stood when it was due to start.');
        throw error;
      });
      if (answer.status === 'admitted') return await execute(scope, id, call, () => code(args));
      if (answer.status === 'ok') return answer.result;
      throw committerFailed(id, answer.status, answer.result);
    } finally {
      underWay.delete(id);
    }
  }

  async #delegated(scope: Scope, to: Delegate, call: ToolCall, code: (args: unknown) => unknown): Promise<unknown> {
    const given = { task: call.arguments, causes: causesOf(scope, call) };
    const child = await orRefuse(() => delegateTo(scope, to, keyOf(scope, call), given));
    return answerAs(this.#client, child, () => code(call.arguments));
  }

  #prepare(scope: Scope, call: ToolCall): { id: Id; asking: Asking; args: unknown } {
    const isJudged = scope.token !== undefined;
    const snapshot = (isJudged ? exactJson : nearestJson)(call.arguments ?? null, 'arguments');
    const id = actionId(scope, call);
    const asked = askedFor(scope, call.callId);
    const proposal = { id, tool: call.tool, arguments: snapshot, causes: causesOf(scope, call) };
    const asking =
      admitted.get(id) ?? new Asking(this.#client.session.transport, scope, proposal, isJudged && !asked?.isNew);
    if (asked) asked.isNew = false;
    // Under a grant the tool gets the copy that was judged, whatever becomes of the host's object meanwhile.
    return { id, asking, args: isJudged && call.arguments !== undefined ? snapshot : call.arguments };
  }

  async #verdict(scope: Scope, asking: Asking, { pause, signal, waitMs = Number.POSITIVE_INFINITY }: ToolCall) {
    const wait = (pending: Pending, ms: number) =>
      asking.wait(pending, ms, signal).catch((cause) => Promise.reject(stillHeld(pending.id, cause)));

    let answer = await orRefuse(() => {
      signal?.throwIfAborted();
      return asking.ask();
    });
    if (needsPerson(answer) && pause && asking.isResumed) answer = await wait(answer, COMMITTER_GRACE_MS);
    if (needsPerson(answer)) {
      this.#announce(scope, answer);
      pause?.(answer);
    }
    if (answer.status === 'pending') answer = await wait(answer, waitMs);
    if (answer.status === 'pending') throw stillHeld(answer.id);
    if (answer.status === 'denied') throw denial(answer);
    return answer;
  }

  #announce(scope: Scope, { id, message }: Pending): void {
    this.#options.onPending?.({ id, message }, scope);
  }
}

function actionId(scope: Scope, call: ToolCall): Id {
  return lastingId(scope, 'action', keyOf(scope, call));
}

function keyOf(scope: Scope, { tool, arguments: args, callId, occasion }: ToolCall): unknown {
  return [tool, args, callId, occasion ?? askedFor(scope, callId)?.repeat ?? 0];
}

function causesOf(scope: Scope, { callId }: ToolCall): Id[] | undefined {
  const decision = askedFor(scope, callId)?.decision;
  return decision === undefined ? undefined : [decision];
}

async function execute(
  scope: Scope,
  action: Id,
  { signal, isFailure }: ToolCall,
  code: () => unknown,
): Promise<unknown> {
  if (signal?.aborted) {
    await endUnrun(scope, action, 'The host gave up first.');
    throw noVerdict(signal.reason);
  }
  let result: unknown;
  try {
    result = await scope.enter(code);
  } catch (error) {
    await scope.finish({ action, status: statusOfThrow(error, signal), result: error });
    throw error;
  }
  await scope.finish({ action, status: isFailure?.(result) ? 'error' : 'ok', result });
  return result;
}

/** Left without an outcome, an admitted action would come to read `unknown`. */
function endUnrun(scope: Scope, action: Id, why: string): Promise<void> {
  return scope.finish({ action, status: 'error', result: `${why} Nothing was run.` });
}
