import type { z } from 'zod';
import type { Scope } from '../../client/scope.js';
import { answerAfter, type Pending, type Progress } from '../../client/waiting.js';
import { CustodyError } from '../../model/errors.js';
import { type Id, newId } from '../../model/ids.js';
import { admitAction, proposeAction } from '../../operations/actions.js';
import type { Transport } from '../../operations/operation.js';

type Proposal = z.input<typeof proposeAction.input> & { readonly id: Id };

/** One attempt to get one action admitted. Another attempt at the same action is never given the same admission. */
export class Asking {
  readonly #transport: Transport;
  readonly #scope: Scope;
  readonly #proposal: Proposal;
  readonly #claim = newId();
  #isClaiming: boolean;

  /** A proposal that is sent twice is admitted twice, as a lost answer must be. So one that may exist is claimed. */
  constructor(transport: Transport, scope: Scope, proposal: Proposal, mayExist: boolean) {
    this.#transport = transport;
    this.#scope = scope;
    this.#proposal = proposal;
    this.#isClaiming = mayExist;
  }

  /** Whether the action was proposed before this attempt's latest question. */
  isResumed = false;

  /** Asking again after an admission checks that its authority still stands. */
  async ask(): Promise<Progress> {
    const claimed = this.#isClaiming ? await this.#claimIfProposed() : undefined;
    this.isResumed = claimed !== undefined;
    if (claimed) return claimed;
    const answer = await this.#scope.send(proposeAction, this.#proposal);
    this.#isClaiming = answer.status === 'pending';
    return answer;
  }

  /** The first answer that is not `pending`, or the latest when the time is up. */
  wait(pending: Pending, waitMs: number, signal?: AbortSignal): Promise<Progress> {
    return answerAfter(pending, { ask: () => this.ask(), signal }, waitMs);
  }

  async #claimIfProposed(): Promise<Progress | undefined> {
    try {
      return await this.#transport.call(admitAction, { id: this.#claim, action: this.#proposal.id }, this.#scope.token);
    } catch (error) {
      if (error instanceof CustodyError && error.code === 'not-found') return undefined;
      throw error;
    }
  }
}

/** The gate tells the two waits apart only in its words. A host is paused for a person, and never for the committer. */
export function needsPerson(answer: Progress): answer is Pending {
  return (
    answer.status === 'pending' && !/^(It waits for the committer|The committer is running it)\.$/.test(answer.message)
  );
}
