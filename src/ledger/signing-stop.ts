import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CustodyError } from '../model/errors.js';
import { replaceSecretFile } from './secret-file.js';

/**
 * Keeps a ledger that failed its own check from being signed. It is a file in the data folder, so that it outlasts a
 * restart, binds every process that shares the keys, and is out of reach of whoever changed the store.
 */
export class SigningStop {
  readonly #path: string;
  /** Holds the stop for this process if the folder cannot be written. */
  #unsaved: string | undefined;

  constructor(data: string, origin: string) {
    this.#path = join(data, `${origin.replaceAll(/\W/g, '-')}.stopped`);
  }

  get reason(): string | undefined {
    return this.#unsaved ?? (existsSync(this.#path) ? readFileSync(this.#path, 'utf8').trim() : undefined);
  }

  impose(reason: string): void {
    try {
      replaceSecretFile(this.#path, `${reason}\n`);
    } catch {
      this.#unsaved = reason;
    }
  }

  lift(): void {
    if (existsSync(this.#path)) rmSync(this.#path, { force: true });
    this.#unsaved = undefined;
  }

  refuse(): void {
    const { reason } = this;
    if (reason === undefined) return;
    throw new CustodyError(
      'tampered',
      `Signing has stopped, because the ledger failed its own check. ${reason}\n` +
        `Once \`custody verify\` passes, a server resumes by itself. Without one, remove ${this.#path}.`,
    );
  }
}
