// A tool call's way through the gate: ask, wait, run, report. The library, the committer, workflow steps and every
// adapter take these steps here, so a rule about when a tool may start, or what its end means, has one home.
import { CustodyError, messageOf } from '../model/errors.js';
import { type Id, newId } from '../model/ids.js';
import { leftOut, mayBeDueTo } from '../model/left-out.js';
import { admitAction, endAction } from '../operations/actions.js';
import type { Transport } from '../operations/operation.js';
import { type FinalAnswer, type GateAnswer, type PendingAnswer, pollWhilePending } from './waiting.js';

/** Whoever runs the tool: an agent under its grant's token, or the committer. */
export interface Executor {
  readonly transport: Pick<Transport, 'call'>;
  readonly token?: string;
  readonly warn: (message: string) => void;
}

export interface ToolOutcome {
  readonly status: 'ok' | 'error' | 'unknown';
  /** Of an error: the tool said that it changed nothing, or it was never started. */
  readonly noEffect?: boolean;
  readonly result?: unknown;
}

export interface RunningOptions<Result> {
  /** Aborts when the caller gives up on the tool, which does not stop it. */
  readonly signal?: AbortSignal;
  /** For a tool whose result can mean a failure. If it gives nothing, the tool is still at work: `report` later. */
  readonly outcomeOf?: (result: Result) => ToolOutcome | undefined;
}

const ANSWERS: readonly GateAnswer['status'][] = ['admitted', 'pending', 'denied', 'ok', 'error', 'unknown'];
const NOT_THE_GATE = "The answer is not one that Custody gives. Check the server's URL, and any proxy before it.";

/** Counts tools' starts, to tell which came before a throw. */
let moment = 0;
/** When each `no-effect` error last ended a call. */
const saidAt = new WeakMap<object, number>();

/** One executor's attempt at one action. No other attempt at that action is given the same admission. */
export class GatedCall {
  /** The action's id. A proposal that rejoins a held action takes that one's. */
  id: Id;
  /** Whether the latest answer was about an action that had been proposed before. */
  isResumed = false;
  readonly #executor: Executor;
  readonly #admission = newId();
  #propose: (() => Promise<GateAnswer>) | undefined;
  #mayExist: boolean;
  #owesOutcome = false;

  /**
   * Without `propose`, the action exists already. Set `mayExist` if another attempt may have proposed it: a proposal
   * that is sent twice is admitted twice, as it must be when an answer is lost, so the action is looked for first.
   */
  constructor(executor: Executor, id: Id, propose?: () => Promise<GateAnswer>, mayExist = false) {
    this.id = id;
    this.#executor = executor;
    this.#propose = propose;
    this.#mayExist = mayExist;
  }

  /** Asks, and waits for as long as the answer is `pending`. After `admitted`, the caller must `run` or `report`. */
  async answer(signal?: AbortSignal, onPending?: (pending: PendingAnswer) => void): Promise<FinalAnswer> {
    const first = await this.ask(signal);
    if (first.status !== 'pending') return first;
    onPending?.(first);
    return (await this.wait(first, signal)) as FinalAnswer;
  }

  /** Asks once. Asking again after an admission checks that its authority still stands. */
  async ask(signal?: AbortSignal): Promise<GateAnswer> {
    signal?.throwIfAborted();
    const answer = await this.#claimOrPropose();
    if (!ANSWERS.includes(answer?.status)) throw new CustodyError('unavailable', NOT_THE_GATE);
    this.id = answer.id ?? this.id;
    if (answer.status === 'pending') this.#propose = undefined;
    if (answer.status !== 'admitted') return answer;
    this.#owesOutcome = true;
    if (!signal?.aborted) return answer;
    await this.abandon('The caller gave up first.');
    throw signal.reason;
  }

  /** The first answer that is not `pending`, or the latest once `waitMs` is up. */
  wait(pending: PendingAnswer, signal?: AbortSignal, waitMs?: number): Promise<GateAnswer> {
    return pollWhilePending(pending, () => this.ask(signal), { signal, waitMs, warn: this.#executor.warn });
  }

  /** Runs the admitted tool, and reports how it ended. It gives the recorded status, and a throw as the `result`. */
  async run<Result>(
    code: () => Result | Promise<Result>,
    { signal, outcomeOf = (result) => ({ status: 'ok', result }) }: RunningOptions<Result> = {},
  ): Promise<ToolOutcome & { readonly threw: boolean }> {
    const started = ++moment;
    let result: Result;
    try {
      result = await code();
    } catch (error) {
      return { threw: true, result: error, status: await this.report(outcomeOfThrow(error, started, signal)) };
    }
    const outcome = outcomeOf(result);
    return { threw: false, result, status: outcome ? await this.report(outcome) : 'unknown' };
  }

  /** If the call was admitted, ends it as never run. Left without an outcome, it would come to read `unknown`. */
  async abandon(why: string): Promise<void> {
    if (this.#owesOutcome) await this.report({ status: 'error', noEffect: true, result: `${why} Nothing was run.` });
  }

  /**
   * It never throws: the effect has happened, and an error here would invite the caller to repeat it. A result that
   * cannot be stored is replaced by the reason, and an outcome that is lost reads `unknown`. It gives the status that
   * the host recorded, since only the host knows which tools' errors leave their effect in doubt.
   */
  async report({ status, noEffect, result }: ToolOutcome): Promise<ToolOutcome['status']> {
    this.#owesOutcome = false;
    const { transport, token, warn } = this.#executor;
    const ending = { action: this.id, status, noEffect, admission: this.isResumed ? this.#admission : undefined };
    try {
      const { outcome } = await transport.call(endAction, { result, ...ending }, token).catch((error: unknown) => {
        if (!mayBeDueTo(result, error)) throw error;
        warn(`The result of action ${this.id} was not recorded. ${messageOf(error)}`);
        return transport.call(endAction, { ...ending, result: leftOut(error) }, token);
      });
      if (!outcome) throw new CustodyError('unavailable', NOT_THE_GATE);
      return outcome;
    } catch (error) {
      warn(`Action ${this.id} ended as "${status}", which could not be recorded. ${messageOf(error)}`);
      return status === 'error' && !noEffect ? 'unknown' : status;
    }
  }

  async #claimOrPropose(): Promise<GateAnswer> {
    const { transport, token } = this.#executor;
    const propose = this.#propose;
    if (propose && !this.#mayExist) return propose();
    try {
      const answer = await transport.call(admitAction, { id: this.#admission, action: this.id }, token);
      this.isResumed = true;
      return answer;
    } catch (error) {
      if (!(propose && error instanceof CustodyError && error.code === 'not-found')) throw error;
      this.#mayExist = false;
      return propose();
    }
  }
}

/** What a tool's throw says of its effect. A caller that gave up on a tool has not stopped it. */
function outcomeOfThrow(result: unknown, started: number, signal?: AbortSignal): ToolOutcome {
  // By its code and not its class, since the tool's module may have its own copy of this package.
  const code = (result as Partial<CustodyError> | undefined)?.code;
  // One that has ended another call since this one started came from a tool inside it, and speaks only for that tool.
  if (code === 'no-effect' && (saidAt.get(result as object) ?? 0) < started) {
    saidAt.set(result as object, moment);
    return { status: 'error', noEffect: true, result };
  }
  const isUnknown = signal?.aborted || code === 'unknown-outcome';
  return { status: isUnknown ? 'unknown' : 'error', result };
}
