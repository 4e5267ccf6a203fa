import { type Body, SYSTEM } from '../model/entry.js';
import { CustodyError, messageOf } from '../model/errors.js';
import type { Payload } from '../proof/bundle.js';
import type { Cosigned, SignedCheckpoint } from '../proof/checkpoint.js';
import { encode } from '../proof/primitives.js';
import type { LockedTables } from '../store/locked-tables.js';
import { storeOf } from './internals-of-store.js';
import { Ledger } from './ledger.js';
import type { Ledgers } from './ledgers.js';
import { LedgerReader } from './reader.js';
import { reindex } from './reindex.js';
import type { SealedRow } from './sealed-bundle.js';
import { verifyStore } from './verify-store.js';

export interface SizeAndRoot {
  readonly size: number;
  /** In base64, as a checkpoint gives it. */
  readonly root: string;
}

export interface Installed extends SizeAndRoot {
  /** The number of entries whose content the ledger records as lost. */
  readonly lost: number;
}

/** Part of a ledger, as a bundle holds it. */
interface Imported {
  readonly entries?: readonly { readonly seq: number; readonly id: string; readonly bytes: string }[];
  readonly payloads?: readonly Payload[];
  readonly sealed?: readonly SealedRow[];
  readonly checkpoints?: readonly SignedCheckpoint[];
  readonly cosignatures?: readonly Cosigned[];
}

/** A ledger that is being installed. Its reads see what has been added so far. */
export class NewLedger extends LedgerReader {
  readonly #tables: LockedTables;

  constructor(tables: LockedTables) {
    super(tables);
    this.#tables = tables;
  }

  async add({ cosignatures = [], ...rest }: Imported): Promise<void> {
    await this.#tables.insert(rest);
    for (const cosigned of cosignatures) await this.#tables.keepCosignature(cosigned);
  }
}

/** Adds a ledger's entries, payloads and checkpoints. Gives the entries whose payloads it could not bring, if any. */
type Fill = (target: NewLedger) => Promise<Body<'loss'> | undefined>;

interface InstallHooks {
  /** May append to the ledger, before any other process can see it. */
  readonly beforeUse?: (ledger: Ledger) => Promise<void>;
  /** After this, an error leaves it unknown whether the ledger was installed. */
  readonly onCommitting?: () => void;
}

/** Adds a tenant with a ledger from elsewhere. It is one transaction, which commits only if the ledger verifies. */
export async function installLedger(
  ledgers: Ledgers,
  tenant: string,
  fill: Fill,
  { beforeUse, onCommitting }: InstallHooks = {},
): Promise<Installed> {
  const options = { tenant, data: ledgers.data, indexes: ledgers.indexes };
  const installed = await storeOf(ledgers).fillTenant(tenant, async (part) => {
    const loss = await part.write((tables) => fill(new NewLedger(tables)));
    await reindex(await Ledger.over(part, { ...options, access: 'read' }));
    const ledger = await Ledger.over(part, { ...options, access: 'write' });
    if (loss)
      await ledger.transact((log) => log.append({ kind: 'loss', basis: 'enforced', actor: SYSTEM, body: loss }));
    await beforeUse?.(ledger);
    await ledger.settle();
    const { problems, size, lost } = await verifyStore(part.tables, options);
    if (problems[0]) throw new CustodyError('tampered', `The ledger does not verify. ${problems[0].message}`);
    const head = await headOf(ledger, size);
    onCommitting?.();
    return { head, lost, stop: ledger.damageStop };
  });
  if (!installed)
    throw new CustodyError('conflict', 'Another process gave the store a ledger for this tenant meanwhile.');
  // The folder may still hold the stop of the damaged copy that this one replaces.
  installed.stop.liftHere();
  return { ...installed.head, lost: installed.lost };
}

export async function headOf(reader: LedgerReader, size: number): Promise<SizeAndRoot> {
  return { size, root: encode(await reader.tree(size).root(), 'base64') };
}

/** Puts what a failure means for the user before its cause. */
export async function failingAs<T>(outcome: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    if (!(cause instanceof CustodyError)) throw cause;
    throw new CustodyError(cause.code, `${outcome} ${messageOf(cause)}`, { cause });
  }
}
