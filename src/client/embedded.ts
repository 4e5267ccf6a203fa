import { localAuthor } from '../authority/local-author.js';
import { authenticate, LOCAL } from '../authority/tokens.js';
import { readContractFile } from '../contract/read-file.js';
import { compareWithContracts, refuseMalformedAuditor } from '../gate/check-mistakes.js';
import type { Auditor } from '../gate/checks.js';
import { WaitingActions } from '../gate/waiting-actions.js';
import type { LedgerOptions } from '../ledger/ledger.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { applyContract } from '../operations/contract.js';
import { type Erasing, type Location, openLedger } from '../operations/open-ledger.js';
import { type Host, type Operation, perform, type Transport } from '../operations/operation.js';
import { checkDetectors } from '../watch/check-detectors.js';
import { Watch, type Watching } from '../watch/watch.js';
import { ClosedError } from './waiting.js';

const CHECKPOINT_MS = 5000;

export interface Embedding extends Location, Watching {
  /** The contract file. It is put in force if the ledger has none. The default is `CUSTODY_CONTRACT`, or the project's `custody.yaml`. */
  readonly contract?: string;
  /** The checks that confirm a call, and a function that scores its risk. */
  readonly auditor?: Auditor;
  /** Hears of what is amiss but stops nothing. The default is `process.emitWarning`. */
  readonly onWarning?: (message: string) => void;
}

export interface EmbeddedTransport extends Transport {
  readonly host: Host;
}

export function warnByDefault(message: string): void {
  process.emitWarning(message, 'CustodyWarning');
}

/** Carries operations out in this process, which thereby holds the data folder. */
export async function embed(
  options: Embedding & Erasing,
  access: LedgerOptions['access'],
  clock?: () => number,
): Promise<EmbeddedTransport> {
  checkDetectors(options.detectors ?? []);
  refuseMalformedAuditor(options.auditor);
  const { ledger, close } = await openLedger(options, access, clock);
  const host = { ledger, auditor: options.auditor ?? {}, waiting: new WaitingActions(ledger) };
  const { onWarning = warnByDefault } = options;
  const watch = new Watch(ledger, options, onWarning);
  const timer = setInterval(
    () => ledger.settle().catch((error) => onWarning(`No checkpoint was signed. ${messageOf(error)}`)),
    CHECKPOINT_MS,
  ).unref();
  const working = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;
  return {
    host,
    async call(operation, input, token) {
      if (closing) throw new ClosedError();
      // A program that only asks questions, or only opens and closes, leaves the following to those that write.
      if (operation.method === 'POST' && operation !== (applyContract as Operation)) watch.start();
      const work = perform(host, operation, input, token ?? LOCAL);
      working.add(work);
      try {
        return await work;
      } finally {
        working.delete(work);
      }
    },
    close() {
      clearInterval(timer);
      closing ??= Promise.allSettled(working)
        .then(() => watch.stop())
        .then(close);
      return closing;
    },
  };
}

/** Like `embed`, and first use puts the contract file in force. After that only `custody apply` does. */
export async function embedWithContract(
  options: Embedding & { readonly token?: string },
  clock?: () => number,
): Promise<EmbeddedTransport> {
  const { contract: path, token, onWarning = warnByDefault } = options;
  const source = path === undefined ? undefined : await readContractFile(path);
  // A token's ledger exists already. A program that starts in the wrong folder must not make a second, with no gate.
  const transport = await embed(options, token === undefined ? 'create' : 'write', clock).catch((error: unknown) => {
    if (token === undefined || !(error instanceof CustodyError) || error.code !== 'not-found') throw error;
    const message = `A token was given, but its ledger is not in ${options.database ? 'that database' : options.data}. Check CUSTODY_DATA, CUSTODY_DATABASE and CUSTODY_TENANT, or unset CUSTODY_TOKEN.`;
    throw new CustodyError('unauthenticated', message, { cause: error });
  });
  try {
    if (token !== undefined) await authenticate(transport.host.ledger, token);
    const applied =
      source && (await transport.call(applyContract, { ...source, author: localAuthor(), firstUse: true }));
    if (applied?.status === 'differs') {
      onWarning(`${path} differs from the contract in force, which still governs. Run \`custody apply\` to change it.`);
    }
    for (const warning of await compareWithContracts([transport.host.ledger], options.auditor)) onWarning(warning);
    return transport;
  } catch (error) {
    await transport.close().catch(() => {});
    throw error;
  }
}
