import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type BundleFiles, CHUNK_BYTES, linesInBytes } from './bundle-folder.js';

/**
 * A bundle on its way to someone else. Each file loses its name in the temporary folder before it gets any content,
 * so not even a process that is killed leaves content there for an erasure to miss.
 */
export class NamelessFiles implements BundleFiles {
  readonly #files = new Map<string, FileHandle>();

  get names(): string[] {
    return [...this.#files.keys()].sort();
  }

  async append(name: string, lines: readonly string[]): Promise<void> {
    let file = this.#files.get(name);
    if (!file) {
      const path = join(tmpdir(), `custody-${randomUUID()}`);
      file = await open(path, 'ax+', 0o600);
      this.#files.set(name, file);
      await unlink(path);
    }
    await file.appendFile(linesInBytes(lines));
  }

  read(name: string): AsyncGenerator<Uint8Array> | undefined {
    const file = this.#files.get(name);
    return file && chunksOf(file);
  }

  /** Nothing here outlasts the process, so there is nothing to sync. */
  async sync(): Promise<void> {}

  async close(): Promise<void> {
    for (const file of this.#files.values()) await file.close();
  }
}

/** A stream would close the file if its reader stopped early, and the file cannot be opened again. */
async function* chunksOf(file: FileHandle): AsyncGenerator<Uint8Array> {
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await file.read({ buffer: new Uint8Array(CHUNK_BYTES), position });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
