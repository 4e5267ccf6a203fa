import { createReadStream, existsSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { CustodyError } from '../model/errors.js';
import type { Bundle } from '../proof/bundle.js';

export const CHUNK_BYTES = 256 * 1024;

/** Where an export puts a bundle's files. */
export interface BundleFiles {
  /** Creates the file if need be, even for no lines. */
  append(name: string, lines: readonly string[]): Promise<void>;
  read(name: string): ReturnType<Bundle>;
  sync(): Promise<void>;
}

/** Joined as bytes, since one entry's payloads can together be longer than a string may be. */
export function linesInBytes(lines: readonly string[]): Buffer {
  return Buffer.concat(lines.map((line) => Buffer.from(`${line}\n`)));
}

export function bundleIn(folder: string): Bundle {
  // A generator, so that a file which is never read is never opened.
  async function* chunks(path: string): AsyncGenerator<Uint8Array> {
    yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
  }
  return (name) => (existsSync(join(folder, name)) ? chunks(join(folder, name)) : undefined);
}

/** A folder that an export is filling, with files that their owner alone can read. */
export class BundleFolder implements BundleFiles {
  readonly path: string;
  readonly #isNew: boolean;
  readonly #files = new Map<string, FileHandle>();

  private constructor(path: string, isNew: boolean) {
    this.path = path;
    this.#isNew = isNew;
  }

  static async create(path: string): Promise<BundleFolder> {
    const isNew = (await mkdir(path, { recursive: true, mode: 0o700 })) !== undefined;
    if ((await readdir(path)).length > 0) {
      throw new CustodyError('invalid-input', `${path} is not empty. Give a new or empty folder.`);
    }
    return new BundleFolder(path, isNew);
  }

  async append(name: string, lines: readonly string[]): Promise<void> {
    const file = this.#files.get(name) ?? (await open(join(this.path, name), 'ax', 0o600));
    this.#files.set(name, file);
    await file.appendFile(linesInBytes(lines));
  }

  read(name: string): ReturnType<Bundle> {
    return bundleIn(this.path)(name);
  }

  async sync(): Promise<void> {
    for (const file of this.#files.values()) await file.sync();
  }

  async close(): Promise<void> {
    for (const file of this.#files.values()) await file.close();
  }

  /** Removes what this export wrote, and nothing else. */
  async discard(): Promise<void> {
    await this.close();
    for (const name of this.#files.keys()) await rm(join(this.path, name), { force: true });
    if (this.#isNew && (await readdir(this.path)).length === 0) await rmdir(this.path);
  }
}
