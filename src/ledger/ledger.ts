import type { Body } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { DECLARED_NAME_PATTERN, type Name } from '../model/names.js';
import type { Cosigned } from '../proof/checkpoint.js';
import { parseNote, type VerifierKey } from '../proof/note.js';
import type { KeyChain } from '../proof/rotation.js';
import type { Store, TenantStore } from '../store/store.js';
import { type ClockReading, readStoredClock } from './clock.js';
import { DamageStop } from './damage-stop.js';
import { tampered } from './decode.js';
import { type Digest, type Index, Indexer, undeclared } from './indexing.js';
import { storedKeyChain } from './key-chain.js';
import { LedgerKeys } from './keys.js';
import { LedgerReader } from './reader.js';
import { Answers, type Fold, foldStored, type Question, type View } from './view.js';
import type { ExclusiveWork, Turn, Work, Writer } from './writer.js';

export type { Order, Scan } from './reader.js';

export interface LedgerOptions {
  readonly tenant: string;
  /** The folder that holds the keys. */
  readonly data: string;
  readonly indexes: readonly Index[];
  /** To write, the keys must be at hand. `create` also begins the ledger if the tenant has none. */
  readonly access: 'read' | 'write' | 'create';
  readonly clock?: () => number;
}

/** Whoever has this process's checkpoints cosigned. */
export interface Cosigner {
  /** Signs the ledger as it stands, and gives that checkpoint once the witnesses have answered or been waited for. */
  submit(): Promise<string>;
}

export const TENANT_PATTERN = /^[a-z0-9][a-z0-9._-]{0,62}$/i;

/** One tenant's ledger. Its reads see only what is committed. */
export class Ledger extends LedgerReader implements View {
  /** Private rather than `#`, so that `internals.ts` can hand it to the rest of this folder. */
  private readonly store: TenantStore;
  readonly genesis: Body<'genesis'>;
  readonly indexer: Indexer;
  readonly options: LedgerOptions;
  readonly damageStop: DamageStop;
  /** Set if this process was given witnesses. */
  cosigner: Cosigner | undefined;
  readonly #answers = new Answers();
  /** How far ledger time runs ahead of the machine's clock. It is 0 unless that clock has gone back. */
  aheadMs = 0;
  #keys: LedgerKeys | undefined;
  #writer: Promise<Writer> | undefined;

  private constructor(store: TenantStore, genesis: Body<'genesis'>, options: LedgerOptions) {
    super(store.tables);
    this.store = store;
    this.genesis = genesis;
    this.indexer = new Indexer(options.indexes, this.digest);
    this.options = options;
    this.damageStop = new DamageStop(options.data, genesis.origin, store);
  }

  static async open(store: Store, options: LedgerOptions): Promise<Ledger> {
    const { tenant, data, indexes, access, clock = Date.now } = options;
    requireTenantName(tenant);
    if (access === 'create' && !(await store.tenant(tenant))) {
      const { begin } = await import('./genesis.js');
      await store.addTenant(tenant, (tables) => begin(tables, data, indexes, clock()));
    }
    return Ledger.over(await requireTenant(store, tenant), options);
  }

  static async over(part: TenantStore, options: LedgerOptions): Promise<Ledger> {
    const [first] = await new LedgerReader(part.tables).at([0]);
    if (first?.kind !== 'genesis') throw tampered('The ledger has no entry 0');
    const ledger = new Ledger(part, first.body, options);
    if (options.access !== 'read') await ledger.#requireKeys();
    // `verify` must be able to open a damaged ledger. A writer reads the clock again, and fails on the damage.
    await ledger.readClock().catch(() => {});
    return ledger;
  }

  async #requireKeys(): Promise<void> {
    const { keys } = this;
    keys.sealIfClear();
    try {
      keys.require((await this.keyChain()).current);
    } catch (error) {
      // The rotations are found through the index, and `reindex` must be able to open a ledger whose index is wrong.
      const latest = await this.latestCheckpoint();
      if (!latest || !keys.hasSigned(parseNote(latest.note))) throw error;
    }
  }

  machineClock(): number {
    return (this.options.clock ?? Date.now)();
  }

  get now(): number {
    return this.machineClock() + this.aheadMs;
  }

  /** Reads the machine's clock against what is stored, which brings `now` up to date with other processes. */
  async readClock(): Promise<ClockReading> {
    const reading = await readStoredClock(this.store.tables, () => this.machineClock());
    this.aheadMs = reading.aheadMs;
    return reading;
  }

  /** A reader needs them only for content, so it loads them on first use. */
  get keys(): LedgerKeys {
    this.#keys ??= LedgerKeys.load(this.options.data, this.genesis);
    return this.#keys;
  }

  readonly digest: Digest = (...parts) => this.keys.digest(...parts);

  /**
   * Runs `work` under the tenant's write lock, and resolves with its result once its entries are durable.
   * If it throws, it leaves no entry. It must wait for nothing but the transaction: no network, no user's code.
   * It must also await all that it starts.
   * `ids` are those that it will `get`; they are fetched for the whole batch at once.
   */
  async transact<T>(work: Work<T>, ids: readonly Id[] = [], turn?: Turn): Promise<T> {
    return (await this.#writing()).submit(work, ids, turn);
  }

  /** As `transact`, in a commit that no other request shares, for work that also changes stored rows. */
  protected async transactAlone<T>(work: ExclusiveWork<T>): Promise<T> {
    return (await this.#writing()).alone(work);
  }

  /** The signed checkpoint over everything committed. */
  async checkpoint(): Promise<string> {
    await this.damageStop.refuse();
    return (await this.#writing()).checkpoint();
  }

  /** Gives the key that signs from now on. */
  async rotateKey(): Promise<VerifierKey> {
    await this.damageStop.refuse();
    return (await this.#writing()).rotateKey();
  }

  keyChain(): Promise<KeyChain> {
    return storedKeyChain(this.store.tables, this.genesis);
  }

  /** Takes the place of the witness's last, unless that one is further on. */
  keepCosignature(cosigned: Cosigned): Promise<void> {
    return this.store.write((tables) => tables.keepCosignature(cosigned));
  }

  /** Whether this process is the one to do `job` for now. Ask before each piece of work. It only spares duplicates. */
  leads(job: string): Promise<boolean> {
    return this.store.leads(job);
  }

  /** Waits for this process's writes, and leaves a checkpoint over them unless signing has stopped. */
  async settle(): Promise<void> {
    const writer = await this.#writer;
    await writer?.flushed();
    if (writer?.isCheckpointDue && (await this.damageStop.read()) === undefined) await writer.checkpoint();
  }

  // Loaded on first use, so that a command which only reads does not pay for the schemas.
  #writing(): Promise<Writer> {
    this.#writer ??= import('./writer.js').then(
      ({ Writer }) => new Writer(this.store, this.keys, this.indexer, this, this.damageStop),
    );
    return this.#writer;
  }

  fold<State>(term: string, fold: Fold<State>): Promise<State> {
    return foldStored(this.store.tables, term, fold, this.now);
  }

  once<Answer>(question: Question<Answer>): Promise<Answer> {
    return this.#answers.to(question, this);
  }

  /** The two ways in which entries may refer to this text: as itself, if a contract declared it, or by its id. */
  namesFor(text: string): Name[] {
    return [undeclared(text, this.digest), ...(DECLARED_NAME_PATTERN.test(text) ? [text] : [])];
  }
}

export function requireTenantName(tenant: string): void {
  if (TENANT_PATTERN.test(tenant)) return;
  throw new CustodyError('invalid-input', "A tenant's name is up to 63 letters, digits, dots, dashes or underscores.");
}

export async function requireTenant(store: Store, tenant: string): Promise<TenantStore> {
  const part = await store.tenant(tenant);
  if (part) return part;
  throw new CustodyError('not-found', `The store has no ledger for the tenant "${tenant}". Check --tenant.`);
}
