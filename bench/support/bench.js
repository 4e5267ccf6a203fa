import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import isolate from '../../test/support/isolation.js';
import { startPostgres } from '../../test/support/postgres-server.js';

const QUICK_DIVISOR = 25;

// A benchmark's entries must never reach the developer's own ledger.
isolate();

/** What the rows of one run share. */
export class Bench {
  #quick;
  #full;
  #root = mkdtempSync(join(tmpdir(), 'custody-bench-'));
  #made = new Map();
  #postgres;
  #databases = 0;

  constructor({ quick, full }) {
    this.#full = full;
    this.#quick = quick;
  }

  /** The size for this run: `usual` by default, `full` with `--full`, and a fraction of that with `--quick`. */
  scaled(full, usual = full) {
    if (this.#quick) return Math.ceil(full / QUICK_DIVISOR);
    return this.#full ? full : usual;
  }

  /** A new folder that lasts until the run ends. */
  folder() {
    return mkdtempSync(join(this.#root, 'part-'));
  }

  /** Makes a costly fixture once, for every row that asks for it by this key. */
  shared(key, make) {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return this.#made.get(key);
  }

  /** The stores that this machine has. */
  async stores() {
    this.#postgres = await this.shared('postgres', startPostgres);
    if (!this.#postgres) console.error('PostgreSQL is left out, since its server programs are not installed.');
    return this.#postgres ? ['sqlite', 'postgres'] : ['sqlite'];
  }

  /** An empty place for a ledger in one of `stores()`, as `openCustody` takes it. */
  async location(store = 'sqlite') {
    if (store === 'sqlite') return { data: this.folder() };
    const database = new URL(`bench_${this.#databases++}`, this.#postgres.url);
    const client = new pg.Client(this.#postgres.url);
    await client.connect();
    await client.query(`CREATE DATABASE ${database.pathname.slice(1)}`).finally(() => client.end());
    return { data: this.folder(), database: database.href };
  }

  cleanUp() {
    this.#postgres?.remove();
    rmSync(this.#root, { recursive: true, force: true });
  }
}
