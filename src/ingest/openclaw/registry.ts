import { rowsOf } from './database.js';
import { ifAbsent, openSnapshot } from './snapshot.js';

export interface Ownership {
  /** The session that gets the child's result. */
  readonly requester: string | null;
  /** The session that may steer and stop the child. */
  readonly controller: string | null;
}

/** `subagent_runs`, by run id. The same database holds private keys, so no other table or column is read. */
export async function readRegistry(file: string): Promise<Map<string, Ownership>> {
  const database = await openSnapshot(file).catch(ifAbsent);
  if (!database) return new Map();
  try {
    const columns = 'run_id AS id, requester_session_key AS requester, controller_session_key AS controller';
    return new Map(rowsOf<Ownership & { id: string }>(database, 'subagent_runs', columns).map((row) => [row.id, row]));
  } finally {
    database.close();
  }
}
