import type { Ledger } from '../ledger/ledger.js';
import { checkLedger, damageReports } from '../watch/ledger-findings.js';
import type { Address } from '../witness/address.js';
import { panelOf } from '../witness/panel.js';
import type { Chore } from './upkeep.js';

export interface Proving {
  readonly witnesses?: readonly Address[];
  readonly witnessEveryMs?: number;
  /** From the end of one check of a ledger to the start of the next. */
  readonly verifyEveryMs?: number;
}

const WITNESS_EVERY_MS = 10_000;
const VERIFY_EVERY_MS = 3_600_000;
/** After a check that failed or came to no end, so that signing resumes soon after a repair. */
const RETRY_MS = 60_000;
const LOOK_MS = 1000;
/** How long a silent witness may hold up a shutdown, twice over. */
const PATIENCE_MS = 2000;

export function proofChores(options: Proving): Chore[] {
  const { witnesses = [], witnessEveryMs = WITNESS_EVERY_MS, verifyEveryMs = VERIFY_EVERY_MS } = options;
  return [verifying(verifyEveryMs), ...(witnesses.length > 0 ? [witnessing(witnessEveryMs)] : [])];
}

export async function lastSubmission(ledger: Ledger): Promise<void> {
  const panel = panelOf(ledger);
  // It fails only if no checkpoint can be signed, which the shutdown goes on to report.
  await panel?.submit(PATIENCE_MS).catch(() => {});
  await panel?.close();
}

/** Also while idle, since a fresh cosignature on the same tree shows that nothing was cut from its end. */
function witnessing(everyMs: number): Chore {
  return {
    name: 'Submitting to the witnesses',
    everyMs,
    begin:
      ({ ledger }) =>
      async () =>
        void (await panelOf(ledger)?.submit(PATIENCE_MS)),
  };
}

/** At the start, at intervals, and as soon as another server reports damage. One tenant is checked at a time. */
function verifying(everyMs: number): Chore {
  let turn: Promise<unknown> = Promise.resolve();
  return {
    name: 'Verifying the ledger',
    everyMs: Math.min(everyMs, LOOK_MS),
    begin({ ledger }, _, stopping) {
      const isDamageReported = damageReports(ledger);
      let dueAt = 0;
      let failure: unknown;
      const check = async (): Promise<void> => {
        stopping.throwIfAborted();
        await checkLedger(ledger, stopping);
        ledger.signingStop.refuse();
      };
      return async () => {
        // A ledger that cannot even be read is due its check all the more.
        const isReported = await isDamageReported().catch(() => true);
        if (performance.now() >= dueAt || (isReported && !failure)) {
          turn = turn.then(check).catch((error: unknown) => error);
          failure = await turn;
          dueAt = performance.now() + (failure ? Math.min(everyMs, RETRY_MS) : everyMs);
        }
        if (failure) throw failure;
      };
    },
  };
}
