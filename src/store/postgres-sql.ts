// PostgreSQL plans from statistics, and a new store or a new tenant has none. It then takes a tenant for a handful of
// rows and reads them all for each look-up, so that appending becomes quadratic. This file leaves it one plan for
// each statement, whatever the statistics say.
import { hash } from 'node:crypto';
import { columns, ON_CONFLICT, type Table, type Value } from './driver.js';

/** For every connection. */
export const PLANNER_SETTINGS = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off;
  SET jit = off; SET plan_cache_mode = force_generic_plan`;

interface Statement {
  readonly name: string;
  readonly text: string;
}

const statements = new Map<string, Statement>();
const typeOf: Readonly<Record<string, string>> = Object.assign({}, ...Object.values(columns));

/** The shared SQL as a prepared statement of PostgreSQL's. */
export function prepared(sql: string): Statement {
  let statement = statements.get(sql);
  if (!statement) {
    const text = numbered(throughIdIndex(sql)).split('UNION ALL').map(probingEach).join(' UNION ALL ');
    // Named for its text, so that a pooler which swaps sessions can never run another process's statement in its place.
    statement = { name: `custody-${hash('sha256', text, 'base64url')}`, text };
    statements.set(sql, statement);
  }
  return statement;
}

/**
 * The index of ids is on `tenant::bigint`, so that no statement can use both it and the primary key. Under row-level
 * security an index serves only leakproof conditions, which a cast is and a sum is not.
 */
function throughIdIndex(sql: string): string {
  return sql.replace('tenant = ? AND id ', 'tenant::bigint = ? AND id ');
}

function numbered(sql: string): string {
  let count = 0;
  return sql.replaceAll('?', () => `$${++count}`);
}

/** One probe of the index for each item of the first list. `OFFSET 0` stops the planner from making it a join. */
function probingEach(sql: string): string {
  const [list, column = '', parameter] = /(\w+) IN LIST\((\$\d+)\)/.exec(sql) ?? [];
  if (!list) return sql;
  if (sql.startsWith('DELETE')) return sql.replaceAll('IN LIST(', '= ANY(');
  const probe = sql.replace(list, `${column} = item`).replaceAll('IN LIST(', '= ANY(');
  return `SELECT found.* FROM unnest(${parameter}::${typeOf[column]}[]) item, LATERAL (${probe} OFFSET 0) found`;
}

/** One statement for all the tables, with an array for each column. None of the tables may be without rows. */
export function insertion(
  tables: readonly [string, readonly (readonly Value[])[]][],
): Statement & { values: unknown[] } {
  const values: unknown[] = [];
  const inserts = tables.map(([table, rows]) => {
    const types = columns[table as Table];
    const arrays = Object.values(types).map((type, column) => {
      const items = rows.map((row) => row[column] as Value);
      values.push(type === 'bytea' || type === 'text' ? binaryArray(type, items as (string | Uint8Array)[]) : items);
      return `?::${type}[]`;
    });
    return `new_${table} AS (INSERT INTO ${table} (${Object.keys(types)}) SELECT * FROM unnest(${arrays})${ON_CONFLICT[table] ?? ''})`;
  });
  return { ...prepared(`WITH ${inserts} SELECT`), values };
}

const OIDS = { bytea: 17, text: 25 } as const;

/** An array as `array_recv` reads it. As text, bytes would be spelled in hex, and every quote of an entry escaped. */
function binaryArray(type: keyof typeof OIDS, items: readonly (string | Uint8Array)[]): Buffer {
  // Dimensions, whether any item is null, the items' type, their number, and the first index.
  const header = [1, 0, OIDS[type], items.length, 1];
  const array = Buffer.allocUnsafe(items.reduce((sum, item) => sum + 4 + Buffer.byteLength(item), 4 * header.length));
  let at = header.reduce((at, field) => array.writeInt32BE(field, at), 0);
  for (const item of items) {
    const length = Buffer.byteLength(item);
    at = array.writeInt32BE(length, at);
    if (typeof item === 'string') array.write(item, at);
    else array.set(item, at);
    at += length;
  }
  return array;
}
