// In SQLite, `entries` and `payloads` are keyed by one integer, so that neither needs an index by position:
//
//   key = tenant (19 bits) || seq (38 bits) || part (6 bits, and 0 for an entry)
//
// `tenant`, `seq` and `part` are columns computed from it. SQLite cannot search by those, so this file turns the shared
// SQL's conditions on them into conditions on the key.
import { columns, ON_CONFLICT, type Table } from './driver.js';
import { PART_BITS } from './sealed-payloads.js';

const SEQ_BITS = 38;
const TENANT_SHIFT = SEQ_BITS + PART_BITS;
const LAST_PART = 2 ** PART_BITS - 1;

/** No position is this high. A SQLite file would reach its greatest size long before. */
export const SEQ_END = 2 ** SEQ_BITS;

export const KEY_COLUMNS = `key INTEGER PRIMARY KEY CHECK (key >= 0),
  tenant INTEGER AS (key >> ${TENANT_SHIFT}), seq INTEGER AS ((key >> ${PART_BITS}) & ${SEQ_END - 1})`;
export const PART_COLUMN = `part INTEGER AS (key & ${LAST_PART})`;

/** Numbers are bound as floating point. A shift makes an integer of them, so that the sum is exact. */
export const keyOf = (tenant: string, seq: string): string =>
  `((${tenant} << ${TENANT_SHIFT}) + (${seq} << ${PART_BITS}))`;

// A position that is out of range must not reach into another tenant's keys.
const BOUND = keyOf('@tenant', `min(max(?, 0), ${SEQ_END})`);
const LISTED = `SELECT ${keyOf('@tenant', 'value')} AS first FROM json_each(?)
  WHERE type = 'integer' AND value >= 0 AND value < ${SEQ_END}`;

const [FIRST, END] = [keyOf('@tenant', '0'), keyOf('@tenant', `${SEQ_END}`)];

const REWRITES: readonly (readonly [shared: RegExp, own: string])[] = [
  [
    /FROM (entries|payloads) WHERE tenant = \? AND seq >= \? AND seq < \? ORDER BY seq/,
    `FROM $1 WHERE key >= ${BOUND} AND key < ${BOUND} ORDER BY key`,
  ],
  [/FROM entries WHERE tenant = \? ORDER BY seq/, `FROM entries WHERE key >= ${FIRST} AND key < ${END} ORDER BY key`],
  [/FROM entries WHERE tenant = \? AND seq IN LIST\(\?\)/, `FROM entries WHERE key IN (${LISTED})`],
  [
    /DELETE FROM payloads WHERE tenant = \? AND seq IN LIST\(\?\)/,
    `DELETE FROM payloads WHERE key IN
      (SELECT key FROM (${LISTED}) CROSS JOIN payloads WHERE key BETWEEN first AND first + ${LAST_PART})`,
  ],
  [
    /FROM payloads WHERE tenant = \? AND seq IN LIST\(\?\)/,
    `FROM (${LISTED}) CROSS JOIN payloads WHERE key BETWEEN first AND first + ${LAST_PART}`,
  ],
  [/e\.tenant = p\.tenant AND e\.seq = p\.seq/g, `e.key = ${keyOf('p.tenant', 'p.seq')} AND e.seq = p.seq`],
  [/LIST\(\?\)/g, '(SELECT value FROM json_each(?))'],
  // SQLite plans with the value of a bare parameter here, and so would compile the statement again for each call.
  [/LIMIT \?/g, 'LIMIT ? + 0'],
];

/** The shared SQL as SQLite's. Where the result names `@tenant`, that is the first parameter. */
export function inSqlite(sql: string): string {
  return REWRITES.reduce((text, [shared, own]) => text.replace(shared, own), sql);
}

/**
 * As `inSqlite`, for a call in which each list is given as its only item. SQLite makes a temporary table of a list,
 * which costs more than the search. Undefined for a statement that lists positions.
 */
export function forSingleItems(sql: string): string | undefined {
  return /(seq|position) IN LIST/.test(sql) ? undefined : inSqlite(sql.replaceAll('IN LIST(?)', '= ?'));
}

/** A failure keeps the rows before it, as it would if each had a statement. So SQLite need not copy pages to undo them. */
export function insertOfPostings(count: number): string {
  const names = Object.keys(columns.postings);
  return `INSERT OR FAIL INTO postings (${names}) VALUES ${Array(count).fill(`(${names.map(() => '?')})`)}`;
}

/** Each takes a row's values in the order of `columns`. */
export const inserts = {
  ...Object.fromEntries(
    Object.entries(columns).map(([table, types]) => {
      const names = Object.keys(types);
      return [table, `INSERT INTO ${table} (${names}) VALUES (${names.map(() => '?')})${ON_CONFLICT[table] ?? ''}`];
    }),
  ),
  entries: `INSERT INTO entries (key, id, checksum, bytes) VALUES (${keyOf('?', '?')}, ?, ?, ?)`,
  payloads: `INSERT INTO payloads (key, names, sealed) VALUES (${keyOf('?', '?')} | ?, ?, ?)`,
} as Record<Table, string>;
