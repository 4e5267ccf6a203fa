import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';

/** The work of one run that will go on after the function which opened it has returned. All its scopes share one. */
export class Unfinished {
  /** The steps whose context was handed to another process. */
  readonly handedOn = new Set<Id>();
  /** The held calls for which a framework has paused. */
  readonly paused = new Set<Id>();

  /** The steps to leave open. A resumed framework starts again from its first agent, so a pause needs the whole run. */
  steps(run: Id): Id[] | undefined {
    if (this.paused.size > 0 || this.handedOn.size > limits.continuedSteps) return [run];
    return this.handedOn.size > 0 ? [...this.handedOn] : undefined;
  }
}
