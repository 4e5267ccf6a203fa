import { CustodyError, messageOf } from '../model/errors.js';
import type { Session } from './driver.js';
import { LockedTables } from './locked-tables.js';
import { type Dialect, ENCRYPTED_VERSION, pendingMigrations, UNSCRUBBED } from './migrations.js';
import { SEQ_END } from './sqlite-sql.js';
import { type ContentKeyOf, type EntryRow, type PayloadRow, TenantCipher } from './tables.js';

/** What a store needs from the layer above, which knows the keys and what entries mean. */
export interface StoreHooks {
  readonly contentKeyOf: ContentKeyOf;
  /** Builds a tenant's index again. It throws `tampered` if the entries are damaged. */
  reindex(tenant: string, tables: LockedTables): Promise<void>;
  /** Says what an upgrade is doing, or with no words that it has ended. */
  report(status?: string): void;
}

/** A transaction that no other upgrade runs beside. */
export interface Upgrading {
  readonly dialect: Dialect;
  readonly session: Session;
  /** Runs several statements. */
  run(script: string): Promise<unknown>;
  /** The index or the tree had a damaged page, and has been emptied in this transaction. */
  readonly isIndexLost?: boolean;
}

interface Tenant {
  readonly id: number;
  readonly name: string;
}

const PAGE_ROWS = 2000;
const PAGE_BYTES = 8 * 1024 * 1024;

/** Brings a store from `version` to this one. It is all one transaction, so a crash or a refusal changes nothing. */
export async function upgrade(store: Upgrading, version: number, hooks?: StoreHooks): Promise<void> {
  try {
    for (const [at, migration] of pendingMigrations(version).entries()) {
      const migrate = (): Promise<unknown> => store.run(migration[store.dialect]);
      await (version + at + 1 === ENCRYPTED_VERSION ? encrypt(store, migrate, hooks) : migrate());
    }
  } finally {
    hooks?.report();
  }
}

/** `migrate` makes the new tables, and leaves the rows in `old_entries` and `old_payloads`. */
async function encrypt(store: Upgrading, migrate: () => Promise<unknown>, hooks?: StoreHooks): Promise<void> {
  const { dialect, session, run } = store;
  // It waits for the writes in hand, and keeps out new writes and new tenants.
  if (dialect === 'postgres') await run('LOCK TABLE tenants IN EXCLUSIVE MODE');
  const tenants = await session.query<Tenant>('SELECT id, name FROM tenants ORDER BY id');
  if (tenants.length > 0) {
    if (!hooks) throw new CustodyError('missing-keys', "Upgrading this store takes its ledgers' keys.");
    await requireKeys(session, tenants, hooks);
    hooks.report('Upgrading the store');
  }
  await refuseStrays(session);
  const moves = dialect === 'sqlite' ? await session.query<{ sql: string }>(MOVE_TRIGGERS) : [];
  await migrate();
  for (const tenant of tenants) await convert(store, tenant, hooks as StoreHooks);
  await run('DROP TABLE old_entries; DROP TABLE old_payloads');
  for (const { sql } of moves) await run(sql);
  if (tenants.length > 0) await run(`CREATE TABLE ${UNSCRUBBED} (unused integer)`);
}

/** They would go with the old table of entries. See `moves.ts`. */
const MOVE_TRIGGERS = "SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND name GLOB 'mov*_[0-9]*'";

/** Content that could not be encrypted would have to stay in clear or be lost, so every tenant's keys are needed. */
async function requireKeys(session: Session, tenants: readonly Tenant[], { contentKeyOf }: StoreHooks): Promise<void> {
  const refusals: CustodyError[] = [];
  for (const { id, name } of tenants) {
    const [first] = await session.query<{ bytes: string }>(
      'SELECT bytes FROM entries WHERE tenant = ? AND seq = 0',
      id,
    );
    try {
      contentKeyOf(first?.bytes);
    } catch (error) {
      if (!(error instanceof CustodyError)) throw error;
      refusals.push(new CustodyError(error.code, `The tenant "${name}": ${messageOf(error)}`));
    }
  }
  if (!refusals[0]) return;
  const message =
    'This store is from an earlier Custody. Upgrading it encrypts its content, which takes the keys of every tenant. ' +
    'Nothing was changed.';
  throw new CustodyError(refusals[0].code, [message, ...refusals.map(messageOf)].join('\n'));
}

/** The new tables have no place for a row that belongs to no ledger, and dropping it would hide the damage. */
async function refuseStrays(session: Session): Promise<void> {
  for (const table of ['entries', 'payloads']) {
    const [stray] = await session.query<{ tenant: number; seq: number }>(`SELECT tenant, seq FROM ${table}
      WHERE seq < 0 OR seq >= ${SEQ_END} OR seq <> CAST(seq AS bigint) OR tenant NOT IN (SELECT id FROM tenants) LIMIT 1`);
    if (!stray) continue;
    throw new CustodyError(
      'tampered',
      `The store was not upgraded, because a row of its table "${table}" belongs to no ledger ` +
        `(tenant ${stray.tenant}, seq ${stray.seq}). Nothing was changed. Restore a backup, or remove that row.`,
    );
  }
}

async function convert(store: Upgrading, { id, name }: Tenant, hooks: StoreHooks): Promise<void> {
  const { session, run, isIndexLost } = store;
  const tables = new LockedTables(session, id, new TenantCipher(hooks.contentKeyOf));
  let size = 0;
  for await (const entries of oldRows<EntryRow>(session, id, 'entries')) {
    await tables.insert({ entries: entries.map(({ seq, id, bytes }) => ({ seq, id, bytes: String(bytes) })) });
    size += entries.length;
    hooks.report(`Upgrading "${name}": copied ${size} entries`);
  }
  for await (const rows of oldRows<PayloadRow>(session, id, 'payloads')) {
    hooks.report(`Upgrading "${name}": encrypting entry ${rows[0]?.seq} of ${size}`);
    const payloads = rows.map(({ seq, name, salt, bytes }) => ({
      seq,
      name: String(name),
      salt: asBytes(salt),
      bytes: asBytes(bytes),
    }));
    await tables.insert({ payloads });
  }
  hooks.report(`Upgrading "${name}": indexing ${size} entries`);
  await run('SAVEPOINT old_index');
  try {
    await hooks.reindex(name, tables);
  } catch (error) {
    // A store this old holds no kind that is unknown here, so that is damage too.
    if (!(error instanceof CustodyError && ['tampered', 'newer-format'].includes(error.code))) throw error;
    // An empty index agrees with empty tallies, so the gate would see no revocation and no damage.
    if (isIndexLost) {
      const message =
        `The store was not upgraded, because both its index and the ledger of "${name}" are damaged. ` +
        'Nothing was changed. Restore a backup.';
      throw new CustodyError('tampered', message, { cause: error });
    }
    // An index built from damaged entries could leave out a revocation. The old one stays, and `verify` names the damage.
    await run('ROLLBACK TO old_index');
  }
  await run('RELEASE old_index');
}

/** In batches of whole entries, which hold a few megabytes or else one entry. */
async function* oldRows<Row>(session: Session, tenant: number, table: 'entries' | 'payloads'): AsyncGenerator<Row[]> {
  const from = `FROM old_${table} WHERE tenant = ? AND seq > ?`;
  const sizes = `SELECT seq, octet_length(bytes) AS size ${from} ORDER BY seq LIMIT ${PAGE_ROWS}`;
  for (let done = -1; ; ) {
    let [last, bytes] = [done, 0];
    for (const { seq, size } of await session.query<{ seq: number; size: number }>(sizes, tenant, done)) {
      if (bytes < PAGE_BYTES) last = seq;
      bytes += size;
    }
    if (last === done) return;
    yield await session.query<Row>(`SELECT * ${from} AND seq <= ? ORDER BY seq`, tenant, done, last);
    done = last;
  }
}

/** SQLite lets any column hold text or a number. */
function asBytes(value: unknown): Uint8Array {
  return value instanceof Uint8Array ? value : Buffer.from(String(value));
}
