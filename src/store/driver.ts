export type Value = string | number | Uint8Array;

/** The columns of each table, in the order in which rows are inserted. */
export const columns = {
  entries: { tenant: 'integer', seq: 'bigint', id: 'text', checksum: 'integer', bytes: 'text' },
  payloads: { tenant: 'integer', seq: 'bigint', part: 'smallint', names: 'text', sealed: 'bytea' },
  postings: { tenant: 'integer', term: 'text', time: 'bigint', seq: 'bigint' },
  tallies: { tenant: 'integer', term: 'text', minute: 'bigint', total: 'bigint' },
  nodes: { tenant: 'integer', position: 'bigint', hash: 'bytea' },
  checkpoints: { tenant: 'integer', size: 'bigint', note: 'text' },
} as const;

/** The tenant to give `write` for work that belongs to none. */
export const NO_TENANT = 0;

export type Table = keyof typeof columns;

/** What becomes of an inserted row whose key is taken, where that is no error. */
export const ON_CONFLICT: Readonly<Record<string, string>> = {
  tallies: ' ON CONFLICT (tenant, term, minute) DO UPDATE SET total = tallies.total + excluded.total',
};

/** The tables that are computed from the entries and payloads. */
export const DERIVED: readonly string[] = ['postings', 'tallies', 'nodes'];

/** The tables that a repair may empty. Witnesses cosign again, and a waiting call that has lost its credentials is denied. */
export const REPLACEABLE: readonly string[] = [...DERIVED, 'cosignatures', 'withheld', 'stops'];

/** Damage that the database itself finds in a table or one of its indexes. */
export interface Flaw {
  readonly table: string;
  readonly detail: string;
}

export interface Repair {
  readonly repaired: readonly string[];
  /** Those of the repaired tables that have lost their rows. */
  readonly emptied: readonly string[];
}

/**
 * Runs SQL that both databases accept. Parameters are written `?`, and `x IN LIST(?)` takes an array without repeats.
 * A search of `entries` or `payloads` by position must take one of the forms that `sqlite-sql.ts` knows.
 * A statement with a list, or each side of its `UNION ALL`, may be run once for each item, so it must not order, group
 * or limit its rows.
 */
export interface Reader {
  query<Row>(sql: string, ...values: readonly (Value | readonly (string | number)[])[]): Promise<Row[]>;
}

export interface Session extends Reader {
  /** The inserts may happen in any order. */
  insert(rows: { readonly [T in Table]?: readonly (readonly Value[])[] }): Promise<void>;
}

/** What differs between SQLite and PostgreSQL. The queries are shared, in `tables.ts`. */
export interface Driver {
  /** Sees only what is committed. */
  readonly reader: Reader;
  /**
   * Runs `work` in a transaction that excludes every other writer of the tenant, in any process, and resolves once
   * the transaction is durable. Waiting for the lock does not block the event loop.
   */
  write<T>(tenant: number, work: (session: Session) => Promise<T>): Promise<T>;
  /**
   * Clears what deleted rows left behind in the files that Custody owns. False if a reader, still in a transaction
   * after `waitMs`, keeps the old pages alive.
   */
  scrub(waitMs: number): Promise<boolean>;
  /**
   * Whether this process is the one that does `job`, for at least the next 20 seconds unless it loses the store. Ask
   * before each piece of work. It only spares duplicate work, and SQLite says yes to every process.
   */
  leads(job: string): Promise<boolean>;
  /** Has the database check its own pages, which holds the thread for a table at a time. PostgreSQL finds little. */
  inspect(): Promise<Flaw[]>;
  /** Mends the database's own structures, and runs `refill` in the same transaction, which excludes every writer. */
  repair(refill: (session: Session, repair: Repair) => Promise<void>): Promise<Repair>;
  close(): Promise<void>;
}
