import { Notifier, type NotifierOptions } from '../feeds/webhooks/notifier.js';
import { messageOf } from '../model/errors.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { Enforcer } from '../retention/enforcer.js';
import { checkLedger, damageReports } from '../watch/ledger-findings.js';
import { panelOf } from '../witness/panel.js';
import { reportLag } from './metrics/lag.js';
import type { Chore } from './upkeep.js';

/** A round of retention that took this long is followed by a rest. */
const LONG_ROUND_MS = 10_000;
/** After a check that failed or did not finish, so that signing resumes soon after a repair. */
const VERIFY_AGAIN_MS = 60_000;
/** How long a submission waits for a silent witness. A shutdown may wait for two submissions. */
const WITNESS_WAIT_MS = 2000;

export const sweeping: Chore = {
  name: 'Recording what has fallen due',
  everyMs: 1000,
  begin: (host) => () => host.waiting.sweep(),
};

export const retaining: Chore = {
  name: 'Enforcing retention',
  everyMs: 2000,
  longestWaitMs: 600_000,
  begin({ ledger }, stopping) {
    const enforcer = new Enforcer(ledger);
    let restUntil = 0;
    return async () => {
      const started = performance.now();
      if (started < restUntil) return;
      await enforcer.round(stopping);
      // Each change of the rules means reading the ledger again, so this keeps that to a tenth of the time.
      const tookMs = performance.now() - started;
      if (tookMs > LONG_ROUND_MS) restUntil = started + 10 * tookMs;
    };
  },
};

/** It covers other processes' entries too, and does not wait for a pause in the writing, which may never come. */
export const checkpointing: Chore = {
  name: 'Signing a checkpoint',
  everyMs: 3000,
  begin:
    ({ ledger }) =>
    async () => {
      const signed = await ledger.latestCheckpoint();
      if ((await ledger.size()) !== signed?.size) await ledger.checkpoint();
    },
  async finish({ ledger }) {
    await ledger.checkpoint().catch((error) => {
      throw new Error(`No last checkpoint was signed for the tenant "${ledger.options.tenant}": ${messageOf(error)}`);
    });
  },
};

/** It submits while idle too, since a fresh cosignature on the same tree shows that nothing was cut from its end. */
export function witnessing(everyMs = 10_000): Chore {
  return {
    name: 'Submitting to the witnesses',
    everyMs,
    begin({ ledger }) {
      const panel = panelOf(ledger);
      for (const name of panel?.names ?? []) {
        const position = async (): Promise<number> =>
          (await ledger.cosignatures()).find(({ witness }) => witness === name)?.size ?? 0;
        reportLag(ledger, { destination: 'witness', name, position });
      }
      return async () => void (await panel?.submit(WITNESS_WAIT_MS));
    },
    async finish({ ledger }) {
      const panel = panelOf(ledger);
      // It fails only if no checkpoint can be signed, which `checkpointing` goes on to report.
      await panel?.submit(WITNESS_WAIT_MS).catch(() => {});
      await panel?.close();
    },
  };
}

/** At the start, at intervals, and as soon as another server reports damage. One tenant is checked at a time. */
export function verifying(everyMs = 3_600_000): Chore {
  const inTurn = oneAtATime();
  return {
    name: 'Verifying the ledger',
    everyMs: Math.min(everyMs, 1000),
    begin({ ledger }, stopping) {
      const isDamageReported = damageReports(ledger);
      let dueAt = 0;
      let failure: unknown;
      const check = async (): Promise<void> => {
        stopping.throwIfAborted();
        await checkLedger(ledger, stopping);
        ledger.signingStop.refuse();
      };
      return async () => {
        // Failing to read the findings is itself a reason to check.
        const isReported = await isDamageReported().catch(() => true);
        if (performance.now() >= dueAt || (isReported && !failure)) {
          failure = await inTurn(check).catch((error: unknown) => error);
          dueAt = performance.now() + (failure ? Math.min(everyMs, VERIFY_AGAIN_MS) : everyMs);
        }
        if (failure) throw failure;
      };
    },
  };
}

export function notifying(options: NotifierOptions): Chore {
  return {
    name: options.sender.endpoint.kind === 'webhooks' ? 'Sending a webhook' : 'Announcing a held call',
    everyMs: 250,
    longestWaitMs: 60_000,
    begin({ ledger }, stopping) {
      const notifier = new Notifier(ledger, options);
      reportLag(ledger, { destination: options.sender.endpoint.kind, position: () => notifier.position });
      return () => notifier.catchUp(stopping);
    },
  };
}
