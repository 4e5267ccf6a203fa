import type { Index } from '../../ledger/indexing.js';
import type { Id } from '../../model/ids.js';

/** The reads of the version of shared state that a write made. */
export const reading = (write: Id): string => `read:${write}`;
/** The standing grants that a standing grant passed on. One that is bound to a run is found through the run. */
export const passedOnBy = (grant: Id): string => `passed:${grant}`;

export const exposureIndex: Index = {
  terms({ kind, causes = [], run, grant }) {
    if (kind === 'state-read') return causes.map(reading);
    return kind === 'grant' && run === undefined && grant !== undefined ? [passedOnBy(grant)] : [];
  },
};
