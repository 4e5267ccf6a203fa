import type { GatedCall, ToolOutcome } from '../../client/gated-call.js';
import type { Scope } from '../../client/scope.js';
import type { FinalAnswer } from '../../client/waiting.js';
import { type Id, newId } from '../../model/ids.js';
import type { JsonObject } from '../../model/json.js';
import { proposeContinuation } from '../../operations/hosted.js';
import { denial, orRefuse, Refusal } from '../framework/refusal.js';
import { refuseInexact, withAnswers } from './questions.js';

/** Asks the gate, and waits while the call is held. */
export type AwaitVerdict = (call: GatedCall, signal: AbortSignal) => Promise<FinalAnswer>;

/** A tool call that the server has. If it is given answers on the way, it goes on as a new action that holds them. */
export class RunningCall {
  /** What the server has asked of the client in the course of it. */
  asked: JsonObject = {};
  /** Why answers were kept from the server, for the model to read with the result. */
  readonly refusals: string[] = [];
  readonly #scope: Scope;
  readonly #tool: string;
  readonly #ended = new AbortController();
  #args: JsonObject;
  #gated: GatedCall;
  #answering: Promise<unknown> = Promise.resolve();

  constructor(scope: Scope, gated: GatedCall, tool: string, args: JsonObject) {
    this.#scope = scope;
    this.#gated = gated;
    this.#tool = tool;
    this.#args = args;
  }

  get action(): Id {
    return this.#gated.id;
  }

  /** It returns only if the server may have these answers, and otherwise throws a `Refusal`. */
  admitAnswers(asked: JsonObject, answers: JsonObject, awaitVerdict: AwaitVerdict): Promise<void> {
    const admitting = this.#answering.then(() => this.#continueWith(asked, answers, awaitVerdict));
    this.#answering = admitting.catch(() => {});
    return admitting;
  }

  async report(outcome: ToolOutcome): Promise<ToolOutcome['status']> {
    this.#ended.abort(new Error('The call ended first.'));
    await this.#answering;
    return this.#gated.report(outcome);
  }

  async #continueWith(asked: JsonObject, answers: JsonObject, awaitVerdict: AwaitVerdict): Promise<void> {
    const args = withAnswers(this.#args, asked, answers);
    refuseInexact(args);
    const [scope, earlier, id] = [this.#scope, this.#gated, newId()];
    const proposal = {
      id,
      tool: this.#tool,
      arguments: args,
      causes: [earlier.id],
      continues: earlier.id,
      rejoin: true,
    };
    const next = scope.gatedCall(id, () => scope.send(proposeContinuation, proposal));
    const verdict = await orRefuse(() => awaitVerdict(next, this.#ended.signal));
    if (verdict.status === 'denied') throw denial(verdict);
    if (verdict.status !== 'admitted') throw new Refusal(`The committer took this call over, as action ${next.id}.`);
    [this.#gated, this.#args] = [next, args];
    const result = { resultType: 'input_required', inputRequests: asked, continuedAs: next.id };
    await earlier.report({ status: 'error', noEffect: true, result });
  }
}
