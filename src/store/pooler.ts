import type pg from 'pg';

export const TRANSACTION_POOLING =
  'A connection pooler is sharing sessions between transactions, and Custody keeps prepared statements, time-outs and ' +
  "locks in its sessions. Put the pooler in session mode (PgBouncer's pool_mode = session), or connect directly.";

/**
 * Whether a pooler in transaction or statement mode stands before the database. It then either lends one session to two
 * connections, or gives one connection several. In session mode neither can happen, so it is never refused by mistake.
 */
export async function sharesSessions(pool: pg.Pool): Promise<boolean> {
  const first = await pool.connect();
  try {
    const session = await sessionOf(first);
    // A pooler makes up the process id that it tells a new connection.
    if (session === (first as { processID?: number }).processID) return false;
    const second = await pool.connect();
    try {
      const others = [await sessionOf(second), await sessionOf(second)];
      return others[0] === session || others[0] !== others[1] || (await sessionOf(first)) !== session;
    } finally {
      second.release();
    }
  } finally {
    first.release();
  }
}

async function sessionOf(client: pg.PoolClient): Promise<number> {
  return (await client.query('SELECT pg_backend_pid() AS pid')).rows[0].pid;
}
