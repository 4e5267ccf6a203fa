import type { View } from '../ledger/view.js';
import type { PreparedRecord } from './draft.js';

/** What to write, in one transaction, for one trace or one piece of a transcript. */
export interface Plan {
  readonly writes: readonly PreparedRecord[];
  /** The steps as they are now understood, written or not. */
  readonly steps: readonly PreparedRecord[];
  /** How many of the records the ledger is known to have already. */
  readonly skipped: number;
  /** False if the trace has grown since the plan was made. */
  holds?(view: View): Promise<boolean>;
}
