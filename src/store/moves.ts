import { type Driver, NO_TENANT, type Reader } from './driver.js';

/** While `moving`, a tenant takes no entries. Once `moved`, it is not read either, since its answers would be stale. */
export type Stage = 'moving' | 'moved';

const REFUSALS: Readonly<Record<Stage, string>> = {
  moving: 'this ledger is being moved to PostgreSQL. If `custody migrate` was cut short, run it again',
  moved: 'this ledger was moved to PostgreSQL. Pass --database',
};

/**
 * Marks the tenants that leave a SQLite store, so that nobody forks one by writing to its old copy. The mark is a
 * trigger, which also binds processes that have the store open.
 */
export class Moves {
  readonly #driver: Driver;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  stageOf(tenant: string): Promise<Stage | undefined> {
    return stageIn(this.#driver.reader, tenant);
  }

  /** It waits for the write in hand, so the tenant's entries are final once it resolves. Gives the stage before. */
  mark(tenant: string, stage: Stage | undefined): Promise<Stage | undefined> {
    return this.#driver.write(NO_TENANT, async (session) => {
      const before = await stageIn(session, tenant);
      for (const { id } of await session.query<{ id: number }>('SELECT id FROM tenants WHERE name = ?', tenant)) {
        if (before) await session.query(`DROP TRIGGER ${before}_${id}`);
        if (!stage) continue;
        await session.query(`CREATE TRIGGER ${stage}_${id} BEFORE INSERT ON entries WHEN NEW.tenant = ${id}
          BEGIN SELECT RAISE(ABORT, '${REFUSALS[stage]}'); END`);
      }
      return before;
    });
  }
}

export async function stageIn(reader: Reader, tenant: string): Promise<Stage | undefined> {
  const sql = `SELECT s.name FROM tenants t, sqlite_schema s
    WHERE t.name = ? AND s.name IN ('moving_' || t.id, 'moved_' || t.id)`;
  const [row] = await reader.query<{ name: string }>(sql, tenant);
  return row?.name.split('_')[0] as Stage | undefined;
}
