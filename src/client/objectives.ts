import { refuseUnknownOptions } from '../contract/known-options.js';
import type { Brief } from '../memory/objectives.js';
import { correctObjectives, refreshObjectives } from '../operations/objectives.js';
import type { BeliefPoll, Restate } from './belief-poll.js';
import type { SendOperation } from './causes.js';
import { unlessDenied } from './denied-error.js';
import type { HeaderContext } from './headers.js';

/** One agent's view of its run's constraints. In a run that has none, there is no brief. */
export interface Objectives {
  /** What it was given, or last fetched. A correction by someone else does not change it. */
  readonly held: Brief | undefined;
  /** Fetches the whole of the current version. */
  refresh(): Promise<Brief | undefined>;
  /** Records that it has taken in what it holds, and works to that. */
  acknowledge(): Promise<void>;
  /** Makes a new version, from each new or changed text by id, and `null` for a constraint that no longer holds. */
  correct(changes: Readonly<Record<string, string | null>>): Promise<Brief>;
  /**
   * Lets the belief poll ask this agent, until its work ends. `external` says that its output leaves the system, so
   * that it is asked first; by default, that is so if it has a tool whose blast radius is not internal.
   */
  onPoll(restate: Restate, options?: { readonly external?: boolean }): void;
}

export function objectivesOf(
  send: SendOperation,
  poll: BeliefPoll,
  { run, parent, objectives: given }: HeaderContext & { objectives?: Brief },
): Objectives {
  let held = given;
  return {
    get held() {
      return held;
    },
    async refresh() {
      held = unlessDenied(await send(refreshObjectives, {})).objectives;
      return held;
    },
    async acknowledge() {
      unlessDenied(await send(refreshObjectives, { acknowledge: true }));
    },
    async correct(changes) {
      const corrected = unlessDenied(await send(correctObjectives, { changes })).objectives as Brief;
      held = corrected;
      await poll.take(run, send);
      return corrected;
    },
    onPoll(restate, options = {}) {
      refuseUnknownOptions('onPoll()', options, { external: true });
      poll.enrol(run, { place: parent, restate, external: options.external });
    },
  };
}
