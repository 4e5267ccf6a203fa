import { setTimeout as sleep } from 'node:timers/promises';
import { faultOf } from '../model/errors.js';
import type { Host } from '../operations/operation.js';
import { Enforcer } from '../retention/enforcer.js';
import type { Tenants } from './tenants.js';

/** Something that the server does for each tenant, again and again. */
export interface Chore {
  /** Completes "… failed". */
  readonly name: string;
  readonly everyMs: number;
  /** If set, each failure in a row doubles the wait, up to this. */
  readonly longestWaitMs?: number;
  /** Gives one round's work, which may remember the last. A round that takes long must heed `stopping`. */
  begin(host: Host, tenant: string, stopping: AbortSignal): () => Promise<void>;
}

type Pace = Omit<Chore, 'begin'>;

const FINDING_TENANTS: Pace = { name: 'Reading the store', everyMs: 1000 };

export const sweeping: Chore = {
  name: 'Recording what has fallen due',
  everyMs: 1000,
  begin: (host) => () => host.waiting.sweep(),
};

const LONG_ROUND_MS = 10_000;

export const retaining: Chore = {
  name: 'Enforcing retention',
  everyMs: 2000,
  longestWaitMs: 600_000,
  begin({ ledger }, _, stopping) {
    const enforcer = new Enforcer(ledger);
    let restUntil = 0;
    return async () => {
      const started = performance.now();
      if (started < restUntil) return;
      await enforcer.round(stopping);
      // A change of rules means reading the ledger again, and changes may come all day.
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
};

/** Does the chores until `stopping`. Each keeps its own pace for each tenant, so that one that is stuck delays no other. */
export async function keepUp(
  tenants: Tenants,
  chores: readonly Chore[],
  stopping: AbortSignal,
  warn: (message: string) => void,
): Promise<void> {
  const running = new Map<string, Promise<unknown>>();
  const start = (chore: Chore, tenant: string): Promise<void> => {
    let round: (() => Promise<void>) | undefined;
    return repeat({ ...chore, name: `${chore.name} for the tenant "${tenant}"` }, stopping, warn, async () => {
      round ??= chore.begin(await tenants.host(tenant), tenant, stopping);
      await round();
    });
  };
  await repeat(FINDING_TENANTS, stopping, warn, async () => {
    for (const tenant of await tenants.names()) {
      if (!running.has(tenant)) running.set(tenant, Promise.all(chores.map((chore) => start(chore, tenant))));
    }
  });
  await Promise.all(running.values());
}

/** A failure is reported once, however long it lasts. */
async function repeat(
  { name, everyMs, longestWaitMs = everyMs }: Pace,
  stopping: AbortSignal,
  warn: (message: string) => void,
  round: () => Promise<void>,
): Promise<void> {
  let lastFailure: string | undefined;
  for (let waitMs = everyMs; !stopping.aborted; await sleep(waitMs, undefined, { signal: stopping }).catch(() => {})) {
    try {
      await round();
      lastFailure = undefined;
      waitMs = everyMs;
    } catch (error) {
      const failure = faultOf(error);
      if (failure !== lastFailure && !stopping.aborted) warn(`${name} failed, and will be tried again. ${failure}`);
      lastFailure = failure;
      waitMs = Math.min(waitMs * 2, longestWaitMs);
    }
  }
}
