import { setMaxListeners } from 'node:events';
import { type Embedding, embedWithContract, warnByDefault } from '../client/embedded.js';
import type { KafkaSettings } from '../feeds/kafka/settings.js';
import { Sender, type WebhookEndpoint } from '../feeds/webhooks/send.js';
import { compareWithContracts, refuseMalformedAuditor } from '../gate/check-mistakes.js';
import type { Auditor } from '../gate/checks.js';
import type { Binding } from '../http/bind.js';
import type { Ledgers } from '../ledger/ledgers.js';
import { DEFAULT_TENANT, type Erasing, openLedgers } from '../operations/open-ledger.js';
import { useWitnesses } from '../watch/ledger-findings.js';
import { Watch, watchOver } from '../watch/watch.js';
import type { WitnessAddress } from '../witness/address.js';
import { createApp } from './app.js';
import { type Archiving, archiving, checkArchive } from './archiving.js';
import { checkpointing, mindingTheStop, notifying, retaining, sweeping, verifying, witnessing } from './chores.js';
import { foreignRequestCheck, type ServerNames } from './console/strangers.js';
import { type ServerLimits, serverLimits } from './limits.js';
import { listen } from './listener.js';
import { publishing } from './publishing.js';
import type { Answered } from './request-log.js';
import { refuseUnsafeAddress, type SignInSettings } from './sign-in/settings.js';
import { Tenants } from './tenants.js';
import { finishChores, keepUp } from './upkeep.js';

/** `tenant` is the one that is created, and given the contract file, on first use. All are served. */
export interface ServerOptions extends Embedding, Erasing, ServerNames, Binding {
  readonly witnesses?: readonly WitnessAddress[];
  readonly witnessEveryMs?: number;
  /** From the end of one check of a ledger to the start of the next. */
  readonly verifyEveryMs?: number;
  readonly onAnswered?: (answered: Answered) => void;
  /** At most one of each kind. */
  readonly webhooks?: readonly WebhookEndpoint[];
  readonly archiving?: Archiving;
  readonly publishing?: KafkaSettings;
  /** People sign in to `tenant`. */
  readonly signIn?: SignInSettings;
  readonly limits?: Partial<ServerLimits>;
}

export interface Server {
  readonly url: string;
  /** Finishes the requests in flight, ends the streams, and leaves a checkpoint over each ledger. */
  close(): Promise<void>;
}

export async function serve(options: ServerOptions): Promise<Server> {
  const { auditor = {}, webhooks = [], publicUrl, onWarning: warn = warnByDefault } = options;
  const limits = { ...serverLimits, ...options.limits };
  const refuseStrangers = foreignRequestCheck(options);
  if (options.archiving) await checkArchive(options.archiving, options, warn);
  if (options.signIn) refuseUnsafeAddress(options);
  refuseMalformedAuditor(auditor);
  await (await embedWithContract({ ...options, auditor: undefined })).close();

  const ledgers = await openLedgers(options, { create: false });
  const tenants = new Tenants(ledgers, auditor, (ledger) => {
    new Watch(ledger, options, warn).start();
    useWitnesses(ledger, options.witnesses ?? [], warn);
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
    signIn: options.signIn && {
      provider: new (await import('./sign-in/provider.js')).Provider(options.signIn, warn),
      ledger: async () => (await tenants.host(options.tenant ?? DEFAULT_TENANT)).ledger,
      serverUrl: (): string => publicUrl ?? listener.url,
    },
  });
  const started = Date.now();
  const listener = await compareChecks(ledgers, auditor, warn)
    .then(() => listen(app.fetch, options, limits))
    .catch(async (error) => {
      await ledgers.close();
      throw error;
    });

  const kafka = options.publishing && publishing(options.publishing, warn);
  // A shutdown finishes them in this order: the archive copies only what has been signed.
  const chores = [
    sweeping,
    retaining,
    verifying(options.verifyEveryMs),
    mindingTheStop,
    ...(kafka?.chores ?? []),
    ...(options.witnesses?.length ? [witnessing(options.witnessEveryMs)] : []),
    checkpointing,
    ...(options.archiving ? [archiving(options.archiving, warn)] : []),
    ...webhooks.map((each) => notifying({ sender: new Sender(each), serverUrl: publicUrl ?? listener.url, started })),
  ];
  const upkeep = keepUp(tenants, chores, stop.signal, warn);
  return {
    url: listener.url,
    async close() {
      stop.abort();
      await Promise.all([listener.close(), upkeep]);
      const hosts = await tenants.opened();
      await Promise.all(hosts.map(({ ledger }) => watchOver(ledger).stop()));
      await finishChores(hosts, chores).finally(() => {
        kafka?.close();
        return ledgers.close();
      });
    },
  };
}

/** The same checks serve every tenant, so one may be for a tool of any of them. */
async function compareChecks(ledgers: Ledgers, auditor: Auditor, warn: (message: string) => void): Promise<void> {
  const names = auditor.checks ? await ledgers.tenantNames() : [];
  const opened = await Promise.allSettled(names.map((tenant) => ledgers.ledger(tenant, 'read')));
  const readable = opened.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  for (const warning of await compareWithContracts(readable, auditor)) warn(warning);
}
