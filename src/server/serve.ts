import { setMaxListeners } from 'node:events';
import { type Embedding, embedWithContract, warnByDefault } from '../client/embedded.js';
import { Notifier } from '../feeds/webhooks/notifier.js';
import type { Endpoint } from '../feeds/webhooks/send.js';
import type { Binding } from '../http/bind.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { type Erasing, openLedgers } from '../operations/open-ledger.js';
import { seatWitnesses } from '../watch/ledger-findings.js';
import { Watch, watchOver } from '../watch/watch.js';
import { createApp } from './app.js';
import { type Archiving, archiveLast, archiving, checkArchive } from './archiving.js';
import { type Names, strangersRefused } from './console/strangers.js';
import { type ServerLimits, serverLimits } from './limits.js';
import { listen } from './listener.js';
import { lastSubmission, type Proving, proofChores } from './proof-chores.js';
import type { Answered } from './request-log.js';
import { Tenants } from './tenants.js';
import { type Chore, checkpointing, keepUp, retaining, sweeping } from './upkeep.js';

/** `tenant` is the one that is created, and given the contract file, on first use. All are served. */
export interface ServerOptions extends Embedding, Erasing, Names, Binding, Proving {
  readonly onAnswered?: (answered: Answered) => void;
  readonly webhook?: Endpoint;
  readonly archiving?: Archiving;
  readonly limits?: Partial<ServerLimits>;
}

export interface Server {
  readonly url: string;
  /** Finishes the requests in flight, ends the streams, and leaves a checkpoint over each ledger. */
  close(): Promise<void>;
}

export async function serve(options: ServerOptions): Promise<Server> {
  const { auditor = {}, webhook, publicUrl, onWarning: warn = warnByDefault } = options;
  const limits = { ...serverLimits, ...options.limits };
  const refuseStrangers = strangersRefused(options);
  if (options.archiving) await checkArchive(options.archiving, options, warn);
  await (await embedWithContract(options)).close();

  const ledgers = await openLedgers(options, { create: false });
  const tenants = new Tenants(ledgers, auditor, (ledger) => {
    new Watch(ledger, options, warn).start();
    seatWitnesses(ledger, options.witnesses ?? [], warn);
  });
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const app = createApp({
    tenants,
    limits,
    stopping: stop.signal,
    refuseStrangers,
    warn,
    onAnswered: options.onAnswered,
  });
  const started = Date.now();
  const listener = await listen(app.fetch, options, limits).catch(async (error) => {
    await ledgers.close();
    throw error;
  });

  const chores = [
    sweeping,
    retaining,
    checkpointing,
    ...proofChores(options),
    ...(options.archiving ? [archiving(options.archiving)] : []),
    ...(webhook ? [notifying(webhook, publicUrl ?? listener.url, started)] : []),
  ];
  const upkeep = keepUp(tenants, chores, stop.signal, warn);
  return {
    url: listener.url,
    async close() {
      stop.abort();
      await Promise.all([listener.close(), upkeep]);
      await Promise.all((await tenants.opened()).map(([, { ledger }]) => watchOver(ledger).stop()));
      await Promise.all((await tenants.opened()).map(([, { ledger }]) => lastSubmission(ledger)));
      await leaveCheckpoints(tenants)
        .finally(() => options.archiving && archiveLast(options.archiving, tenants, warn))
        .finally(() => ledgers.close());
    },
  };
}

function notifying(endpoint: Endpoint, serverUrl: string, started: number): Chore {
  return {
    name: 'Sending a webhook',
    everyMs: 250,
    longestWaitMs: 60_000,
    begin({ ledger }, tenant, stopping) {
      const notifier = new Notifier(ledger, { endpoint, serverUrl, tenant, started });
      return () => notifier.catchUp(stopping);
    },
  };
}

async function leaveCheckpoints(tenants: Tenants): Promise<void> {
  const failures: string[] = [];
  for (const [tenant, { ledger }] of await tenants.opened()) {
    await ledger.checkpoint().catch((error) => failures.push(`"${tenant}": ${messageOf(error)}`));
  }
  if (failures.length === 0) return;
  throw new CustodyError('unavailable', `No last checkpoint was signed for the tenant ${failures.join('\nNor for ')}`);
}
