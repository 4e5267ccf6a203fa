import { setTimeout as sleep } from 'node:timers/promises';
import { CustodyError, faultOf, messageOf } from '../model/errors.js';
import type { Host } from '../operations/operation.js';
import type { Tenants } from './tenants.js';

/** Something that the server does for each tenant, again and again. */
export interface Chore {
  /** Completes "… failed". */
  readonly name: string;
  readonly everyMs: number;
  /** If set, each failure in a row doubles the wait, up to this. */
  readonly longestWaitMs?: number;
  /** Gives one round's work, which may remember the last. A round that takes long must heed `stopping`. */
  begin(host: Host, stopping: AbortSignal): () => Promise<void>;
  /** The last round, once the server has stopped taking requests. */
  finish?(host: Host): Promise<void>;
}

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
      round ??= chore.begin(await tenants.host(tenant), stopping);
      await round();
    });
  };
  await repeat({ name: 'Reading the store', everyMs: 1000 }, stopping, warn, async () => {
    for (const tenant of await tenants.names()) {
      if (!running.has(tenant)) running.set(tenant, Promise.all(chores.map((chore) => start(chore, tenant))));
    }
  });
  await Promise.all(running.values());
}

/** Finishes each chore in order. A failure keeps no other chore or tenant from finishing, and is thrown at the end. */
export async function finishChores(hosts: readonly Host[], chores: readonly Chore[]): Promise<void> {
  const failures: string[] = [];
  for (const chore of chores) {
    await Promise.all(hosts.map((host) => chore.finish?.(host).catch((error) => failures.push(messageOf(error)))));
  }
  if (failures.length > 0) throw new CustodyError('unavailable', failures.join('\n'));
}

/** A failure is reported once, however long it lasts. */
async function repeat(
  { name, everyMs, longestWaitMs = everyMs }: Omit<Chore, 'begin'>,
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
