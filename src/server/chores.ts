import { Notifier, type NotifierOptions } from '../feeds/webhooks/notifier.js';
import { refuseIfStopped } from '../ledger/damage-stop.js';
import { messageOf } from '../model/errors.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { Enforcer } from '../retention/enforcer.js';
import { checkLedger } from '../watch/ledger-findings.js';
import { panelOf } from '../witness/panel.js';
import { reportLag } from './metrics/lag.js';
import type { Chore } from './upkeep.js';

/** A round of retention that took this long is followed by a rest. */
const LONG_ROUND_MS = 10_000;
/** After a check that failed or did not finish, so that the stop is lifted soon after a repair. */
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

/** At the start and at intervals, in the background. One tenant is checked at a time. */
export function verifying(everyMs = 3_600_000): Chore {
  const inTurn = oneAtATime();
  return {
    name: 'Verifying the ledger',
    everyMs: Math.min(everyMs, 1000),
    begin({ ledger }, stopping) {
      let dueAt = 0;
      return async () => {
        if (performance.now() < dueAt) return;
        let restMs = Math.min(everyMs, VERIFY_AGAIN_MS);
        try {
          const { result } = await inTurn(async () => {
            stopping.throwIfAborted();
            return checkLedger(ledger, { stopping, isBackground: true });
          });
          if (result.ok) restMs = everyMs;
        } finally {
          dueAt = performance.now() + restMs;
        }
      };
    },
  };
}

/**
 * Hears of a stop that any process has imposed, and reports it. When a stop is new, or was lifted on another machine,
 * calls are waiting on the answer, so the ledger is checked at once and at full speed.
 */
export const mindingTheStop: Chore = {
  name: 'Checking for damage',
  everyMs: 1000,
  begin({ ledger }, stopping) {
    const stop = ledger.damageStop;
    let wasShared: boolean | undefined;
    let dueAt = 0;
    const check = async (isBackground: boolean): Promise<void> => {
      // A check cannot see that the store was put back to an earlier state, which this process's writer can.
      await ledger.transact(() => {});
      const { result } = await checkLedger(ledger, { stopping, isBackground });
      // It may have shared a check that began before the stop, and so could not lift it.
      if (result.ok && stop.reason !== undefined) await checkLedger(ledger, { stopping, isBackground });
    };
    return async () => {
      const isStopped = (await stop.read()) !== undefined;
      const isNews = stop.isShared !== wasShared;
      if (isStopped && (isNews || performance.now() >= dueAt)) {
        // Whatever keeps the check from passing, the stop stands and says why.
        await check(!isNews).catch(() => {});
        dueAt = performance.now() + VERIFY_AGAIN_MS;
      }
      wasShared = stop.reason === undefined ? undefined : stop.isShared;
      refuseIfStopped(stop.reason);
    };
  },
};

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
