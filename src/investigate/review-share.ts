import type { Verdict } from '../gate/risk.js';

/** How many actions got each verdict. `ungated` ones were imported, or recorded with no contract in force. */
export type Tally = Record<Verdict['verdict'] | 'ungated', number>;

export function emptyTally(): Tally {
  return { allowed: 0, held: 0, denied: 0, ungated: 0 };
}

export interface Share extends Tally {
  /** The part of the judged actions that went to a person, from 0 to 1, or null if none was judged. */
  readonly reviewShare: number | null;
}

export function withShare(tally: Tally): Share {
  const judged = tally.allowed + tally.held + tally.denied;
  return { ...tally, reviewShare: judged === 0 ? null : tally.held / judged };
}
