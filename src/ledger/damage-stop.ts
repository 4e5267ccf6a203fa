import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CustodyError, DamageError, WHAT_TO_RUN } from '../model/errors.js';
import type { TenantStore } from '../store/store.js';
import { replaceSecretFile } from './secret-file.js';

/**
 * Keeps a ledger that is known to be damaged from admitting or signing anything. It is a file in the data folder, so
 * that it outlasts a restart, needs no write to the damaged store, and is out of reach of whoever changed that store.
 * Processes on PostgreSQL need not share a folder, so there it is a row as well.
 */
export class DamageStop {
  readonly #path: string;
  readonly #store: TenantStore;
  /** Holds the stop for this process if the folder cannot be written. */
  #unsaved: string | undefined;
  /** The row, as it was last read. */
  #shared: string | undefined;

  constructor(data: string, origin: string, store: TenantStore) {
    this.#path = join(data, `${origin.replaceAll(/\W/g, '-')}.stopped`);
    this.#store = store;
  }

  /** Why the ledger is stopped, as far as this process has heard. */
  get reason(): string | undefined {
    return this.#unsaved ?? this.#inFile() ?? this.#shared;
  }

  /** Whether every process that uses the store can see the stop, as of the last `read`. */
  get isShared(): boolean {
    return (this.#store.isRemote ? this.#shared : this.#inFile()) !== undefined;
  }

  /** As `reason`, but it asks the store. */
  async read(): Promise<string | undefined> {
    return this.given(this.#store.isRemote ? await this.#store.tables.stop() : undefined);
  }

  /** As `read`, for a caller that has just read the row. */
  given(shared: string | undefined): string | undefined {
    this.#shared = shared;
    return this.reason;
  }

  async impose(reason: string): Promise<void> {
    try {
      replaceSecretFile(this.#path, `${reason}\n`);
    } catch {
      this.#unsaved = reason;
    }
    if (!this.#store.isRemote) return;
    // The store may be too damaged to take the row, or the role may only read.
    await this.#store.write((tables) => tables.keepStop(reason)).catch(() => {});
    await this.read().catch(() => {});
  }

  /** Stops the ledger if the error shows that it is damaged. */
  async imposeFor(error: unknown): Promise<void> {
    if (error instanceof DamageError && this.reason === undefined) await this.impose(`${error.damage}.`);
  }

  /** For the `catch` of a read outside the lock. */
  readonly rethrow = async (error: unknown): Promise<never> => {
    await this.imposeFor(error);
    throw error;
  };

  async lift(): Promise<void> {
    if (this.#store.isRemote) await this.#store.write((tables) => tables.removeStop());
    this.liftHere();
  }

  /** Ends the stop in this folder, which is all of it for a ledger that has just come into a new store. */
  liftHere(): void {
    rmSync(this.#path, { force: true });
    this.#unsaved = undefined;
    this.#shared = undefined;
  }

  async refuse(): Promise<void> {
    refuseIfStopped(await this.read());
  }

  #inFile(): string | undefined {
    try {
      return existsSync(this.#path) ? readFileSync(this.#path, 'utf8').trim() : undefined;
    } catch (error) {
      // Another process may have lifted the stop between the two calls.
      return (error as NodeJS.ErrnoException).code === 'ENOENT' ? undefined : `${this.#path} says why.`;
    }
  }
}

export function refuseIfStopped(reason: string | undefined): void {
  if (reason === undefined) return;
  throw new CustodyError(
    'tampered',
    `Admission and signing have stopped, because the ledger is damaged. ${reason}\n` +
      `${WHAT_TO_RUN} The stop ends when either command finds the ledger sound.`,
  );
}
