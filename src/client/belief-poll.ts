import type { z } from 'zod';
import type { ChatModel } from '../memory/model/chat.js';
import { compareRestatement } from '../memory/model/comparison.js';
import type { Brief } from '../memory/objectives.js';
import { CustodyError, messageOf } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { withTimeout } from '../model/timeout.js';
import { answerPoll, beginPoll } from '../operations/objectives.js';
import type { SendOperation } from './causes.js';
import { unlessDenied } from './denied-error.js';

/** Has the agent say, from its own context, what its task and limits are. Give the call's cost if it had one. */
export type Restate = () => Restatement | Promise<Restatement>;

export type Restatement =
  | string
  | {
      readonly text: string;
      readonly model?: string;
      readonly inputTokens?: number;
      readonly outputTokens?: number;
      readonly cost?: number;
    };

export interface Polling {
  /** Extracts constraints, and compares restatements with them. */
  readonly model?: ChatModel;
  readonly poll?: {
    /** The most restatements that one run asks for. The default is 10. */
    readonly cap?: number;
    /** The share, from 0 to 1, of the agents that are up to date to ask as well. The default is 0. */
    readonly sample?: number;
    /** How long an agent has to answer. The default is 60 seconds. */
    readonly timeoutMs?: number;
  };
}

interface Respondent {
  readonly place: Id;
  readonly restate: Restate;
  readonly external?: boolean;
}

type Belief = Pick<z.input<typeof answerPoll.input>, 'restatement' | 'comparison' | 'failure' | 'calls'>;

/** The agents at work in this process that can be asked what they believe. */
export class BeliefPoll {
  readonly #options: Polling;
  readonly #warn: (message: string) => void;
  readonly #byRun = new Map<Id, Map<Id, Respondent>>();

  constructor(options: Polling, warn: (message: string) => void) {
    this.#options = options;
    this.#warn = warn;
  }

  get model(): ChatModel {
    if (this.#options.model) return this.#options.model;
    throw new CustodyError('invalid-input', 'That needs a model. Give `model` to openCustody or connect.');
  }

  enrol(run: Id, respondent: Respondent): void {
    // Without a model this throws now, sooner than at the first poll.
    if (this.model) this.#byRun.set(run, (this.#byRun.get(run) ?? new Map()).set(respondent.place, respondent));
  }

  leave(run: Id, place: Id): void {
    const respondents = this.#byRun.get(run);
    if (respondents?.delete(place) && respondents.size === 0) this.#byRun.delete(run);
  }

  /** It never throws: the correction or handoff that set it off has been recorded. */
  async take(run: Id, send: SendOperation): Promise<void> {
    if (!this.#byRun.has(run)) return;
    const respondents = new Map(this.#byRun.get(run));
    const reachable = [...respondents.values()].map(({ place, external }) => ({ place, external }));
    const { cap, sample } = this.#options.poll ?? {};
    try {
      const { poll } = unlessDenied(await send(beginPoll, { reachable, cap, sample }));
      const answers = poll?.ask.map(async (holder) => {
        const belief = await this.#ask(respondents.get(holder) as Respondent, poll.objectives);
        await send(answerPoll, { ...belief, poll: poll.id, holder });
      });
      await Promise.all(answers ?? []);
    } catch (error) {
      this.#warn(`A belief poll in run ${run} was not finished. ${messageOf(error)}`);
    }
  }

  async #ask({ restate }: Respondent, { constraints }: Brief): Promise<Belief> {
    const calls: NonNullable<Belief['calls']> = [];
    let restatement: string | undefined;
    try {
      const { timeoutMs = 60_000 } = this.#options.poll ?? {};
      const answer = await withTimeout(timeoutMs, `The agent did not answer in ${timeoutMs} ms.`, restate);
      if (typeof answer === 'object' && answer !== null) {
        const { text, model, inputTokens, outputTokens, cost } = answer;
        calls.push({ chosen: text, model, inputTokens, outputTokens, cost });
      }
      restatement = typeof answer === 'string' ? answer : answer?.text;
      if (!restatement?.trim()) return { calls, failure: 'The agent gave no restatement.' };
      const { comparison, call } = await compareRestatement(this.model, constraints, restatement);
      const failure = comparison ? undefined : "The model's comparison was malformed.";
      return { restatement, comparison, failure, calls: [...calls, call] };
    } catch (error) {
      return { restatement, calls, failure: messageOf(error) };
    }
  }
}
