import { randomBytes } from 'node:crypto';
import { statfs } from 'node:fs/promises';
import type { Driver } from './driver.js';

/** A disk with less room than this counts as full. */
const ROOM_BYTES = 1024 * 1024;
const TRIAL_EVERY_MS = 1000;
/** SQLite's and PostgreSQL's codes for a disk that is full, failing or read-only. */
const CANNOT_WRITE = /^(SQLITE_(FULL|IOERR|READONLY|CANTOPEN)|53100$|58030$|25006$)/;

/**
 * Knows whether the store can take writes. A quota, or a database on another machine, shows only when a write fails.
 * A small write may then still fit, so only a large trial write ends the doubt.
 */
export class Room {
  readonly #driver: Driver;
  readonly #folder: string | undefined;
  /** The tenant whose write failed. */
  #failed: number | undefined;
  #trial: Promise<void> | undefined;

  /** `folder` holds the store, if that is on this machine. */
  constructor(driver: Driver, folder?: string) {
    this.#driver = driver;
    this.#folder = folder;
  }

  noteFailure(tenant: number, error: unknown): void {
    const { code = '' } = ((error as Error | undefined)?.cause ?? {}) as { code?: string };
    if (CANNOT_WRITE.test(code)) this.#failed = tenant;
  }

  async isEnough(): Promise<boolean> {
    if (this.#folder !== undefined) {
      const { blocks, bavail, bsize } = await statfs(this.#folder);
      // Some network file systems report no size at all.
      if (blocks > 0 && bavail * bsize < ROOM_BYTES) return false;
    }
    if (this.#failed === undefined) return true;
    this.#trial ??= this.#tryWriting(this.#failed);
    await this.#trial;
    return this.#failed === undefined;
  }

  /** The row is gone again before the commit. Its text is random, so that PostgreSQL cannot compress it. */
  async #tryWriting(tenant: number): Promise<void> {
    const filler = randomBytes(ROOM_BYTES / 2).toString('hex');
    try {
      await this.#driver.write(tenant, async (session) => {
        await session.query('INSERT INTO stops (tenant, reason) VALUES (?, ?)', tenant, filler);
        await session.query('DELETE FROM stops WHERE tenant = ? AND reason = ?', tenant, filler);
      });
      this.#failed = undefined;
      this.#trial = undefined;
    } catch {
      setTimeout(() => {
        this.#trial = undefined;
      }, TRIAL_EVERY_MS).unref();
    }
  }
}
