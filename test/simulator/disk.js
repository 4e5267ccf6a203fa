// The real store, behind a disk that is slow, fails, and loses the word that it has committed.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CustodyError, indexes, Store, storeHooks } from './product.js';
import { sleep, writers } from './time.js';

export const TENANT = 'firm';

const failure = (what) => new CustodyError('unavailable', `Simulated: ${what}.`);

export class Disk {
  /** A copy of each entry and its payloads, also as they are `sealed`, taken as it is committed. No erasure reaches it. */
  committed = [];
  data;
  #schema;
  #world;
  #store;

  /** Its data folder is made in `folder`, and starts with `files`. With `newSchema`, the store is in PostgreSQL. */
  static async open(world, { folder, files = {}, newSchema }) {
    const disk = new Disk();
    disk.#world = world;
    disk.data = mkdtempSync(join(folder, 'data-'));
    disk.#schema = await newSchema?.();
    mkdirSync(join(disk.data, 'keys'));
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(disk.data, name), bytes);
    disk.#store = await Store.open(disk.location, { create: true }, storeHooks(disk.data, indexes));
    return disk;
  }

  get location() {
    return { data: this.data, database: this.#schema?.url };
  }

  /** The store as one life of one server sees it. */
  seenBy(life) {
    return {
      addTenant: (...given) => this.#store.addTenant(...given),
      tenant: async (name) => {
        const part = await this.#store.tenant(name);
        return part && this.#partSeenBy(life, part);
      },
    };
  }

  #partSeenBy(life, part) {
    const own = {
      tables: this.#unreliable(part.tables),
      write: (work) => this.#commit(life, part, 'write', work),
      erase: (work) => this.#commit(life, part, 'erase', work),
    };
    return new Proxy(part, { get: (_, name) => own[name] ?? part[name] });
  }

  async #commit(life, part, how, work) {
    const { dice, strikes } = this.#world;
    const result = await underLock(part[how], async (tables) => {
      await sleep(dice.between(0, 2));
      if (life.isOver) throw failure('the server has crashed');
      const result = await work(this.#unreliable(tables));
      await sleep(strikes('slow disk') ? dice.between(50, 500) : 1);
      if (strikes('crash before a commit')) life.end();
      if (life.isOver || strikes('failed write')) throw failure('the commit failed');
      return result;
    });
    await this.#copyNew(part.tables);
    if (strikes('crash after a commit')) life.end();
    if (strikes('unconfirmed commit')) throw failure('the connection broke during the commit');
    return result;
  }

  #unreliable(tables) {
    const { dice, strikes } = this.#world;
    const disturbed = (answer) => {
      if (strikes('failed query')) return answer.then(() => Promise.reject(failure('a query failed')));
      return strikes('slow query') ? answer.then((rows) => sleep(dice.between(1, 30), rows)) : answer;
    };
    return new Proxy(tables, {
      get(_, name) {
        if (typeof tables[name] !== 'function') return tables[name];
        return (...given) => {
          const answer = tables[name](...given);
          return answer instanceof Promise ? disturbed(answer) : answer;
        };
      },
    });
  }

  async #copyNew(tables) {
    const rows = await rowsFrom(tables, this.committed.length);
    const seqs = rows.filter(({ payloads }) => payloads.length > 0).map(({ seq }) => seq);
    const sql = 'SELECT seq, sealed FROM payloads WHERE tenant = ? AND seq IN LIST(?)';
    const stored = seqs.length > 0 ? await tables.select(sql, seqs) : [];
    for (const row of rows) {
      const sealed = stored.filter(({ seq }) => seq === row.seq).map((each) => each.sealed);
      this.committed[row.seq] = { ...row, sealed };
    }
  }

  /** The bytes of each file in the data folder, by name. */
  files() {
    const names = readdirSync(this.data, { recursive: true }).filter((name) => name !== 'keys');
    return Object.fromEntries(names.map((name) => [name, readFileSync(join(this.data, name))]));
  }

  async remove() {
    await this.#schema?.drop();
    rmSync(this.data, { recursive: true });
  }

  close() {
    return this.#store.close();
  }
}

/** Tells the clock who holds the lock and who waits for it. The store itself decides that. */
function underLock(lock, work) {
  let hasEntered = false;
  writers.waiting++;
  return lock((tables) => {
    hasEntered = true;
    writers.waiting--;
    writers.holding++;
    return work(tables).finally(() => writers.holding--);
  }).finally(() => {
    if (!hasEntered) writers.waiting--;
  });
}

/** Each is `{seq, bytes, payloads}`, and each payload `{name, salt, bytes}`. */
export async function rowsFrom(tables, start) {
  const entries = await tables.entriesBetween(start, Number.MAX_SAFE_INTEGER);
  const rows = entries.map(({ seq, bytes }) => ({ seq, bytes, payloads: [] }));
  const payloads = rows.length > 0 ? await tables.payloadsAt(rows.map(({ seq }) => seq)) : [];
  for (const { seq, name, salt, bytes } of payloads) {
    rows[seq - start].payloads.push({ name, salt: Buffer.from(salt), bytes: Buffer.from(bytes) });
  }
  return rows;
}
