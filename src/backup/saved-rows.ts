import { bundleIn } from '../ledger/bundle-folder.js';
import { PAGE_ENTRIES } from '../ledger/pages.js';
import { SEALED_PAYLOADS, type SealedRow, sealedRowIn } from '../ledger/sealed-bundle.js';
import { CustodyError } from '../model/errors.js';
import { Lines, TooLong } from '../model/lines.js';
import { type Bundle, FILES, type Payload, payloadIn } from '../proof/bundle.js';
import type { SignedCheckpoint } from '../proof/checkpoint.js';
import { PAYLOAD_LINE_BYTES } from '../proof/verifier/bundle-reader.js';
import { objectIn } from '../proof/verifier/text.js';
import { verifyBundle } from '../proof/verifier/verify-bundle.js';
import { CHECKPOINTS, checkpointRow } from './manifest.js';

const BATCH_BYTES = 8 * 1024 * 1024;

interface Saved {
  readonly folder: string;
  readonly size: number;
  readonly format: number;
}

/** One ledger of a backup, read in batches of bounded size. */
export class SavedRows {
  readonly #saved: Saved;
  readonly #bundle: Bundle;

  private constructor(saved: Saved) {
    this.#saved = saved;
    this.#bundle = bundleIn(saved.folder);
  }

  /** Refuses a folder that is not a sound bundle of this many entries. Sealed content is checked once it is in a store. */
  static async in(saved: Saved): Promise<SavedRows> {
    const rows = new SavedRows(saved);
    const { problems, entries, withheld } = await verifyBundle(rows.#bundle);
    if (problems[0]) throw rows.#damage(problems[0].message);
    if (entries !== saved.size || (saved.format === 1 && withheld > 0))
      throw rows.#damage('It is not the bundle that the backup wrote.');
    return rows;
  }

  entries(): AsyncGenerator<string[]> {
    return this.#batches(FILES.entries, (line) => Buffer.from(line).toString());
  }

  sealed(): AsyncGenerator<SealedRow[]> {
    return this.#batches(SEALED_PAYLOADS, (line) => {
      const row = sealedRowIn(line);
      return row && row.seq < this.#saved.size ? row : undefined;
    });
  }

  /** Those that a backup of format 1 has in clear. Each batch has all the payloads of its entries. */
  async *payloads(): AsyncGenerator<Payload[]> {
    let held: Payload[] = [];
    for await (const batch of this.#batches(FILES.payloads, (line) => payloadIn(objectIn(line)))) {
      const payloads = [...held, ...batch];
      const last = payloads.at(-1)?.seq;
      held = payloads.filter(({ seq }) => seq === last);
      yield payloads.filter(({ seq }) => seq !== last);
    }
    yield held;
  }

  /** They must run from the bundle's own down to that of entry 0, or the file was cut. */
  async *checkpoints(size: number): AsyncGenerator<SignedCheckpoint[]> {
    let below: number | undefined;
    yield* this.#batches(CHECKPOINTS, (line) => {
      const row = checkpointRow.safeParse(objectIn(line)).data;
      if (!row || (below === undefined ? row.size !== size : row.size >= below)) return undefined;
      below = row.size;
      return row;
    });
    if (below !== 1) throw this.#damage(`${CHECKPOINTS} is missing or cut short.`);
  }

  async *#batches<Row>(name: string, parse: (line: Uint8Array) => Row | undefined): AsyncGenerator<Row[]> {
    const lines = new Lines(name, (await this.#bundle(name)) ?? [], PAYLOAD_LINE_BYTES);
    try {
      let [batch, bytes]: [Row[], number] = [[], 0];
      for (let line = await lines.read(); line; line = lines.take() ?? (await lines.read())) {
        const row = parse(line);
        if (row === undefined) throw this.#damage(`Line ${lines.number} of ${name} is not as the backup wrote it.`);
        bytes += line.length;
        if (batch.push(row) < PAGE_ENTRIES && bytes < BATCH_BYTES) continue;
        yield batch;
        [batch, bytes] = [[], 0];
      }
      yield batch;
    } catch (error) {
      throw error instanceof TooLong ? this.#damage(error.message) : error;
    } finally {
      await lines.close();
    }
  }

  #damage(what: string): CustodyError {
    return new CustodyError('tampered', `${this.#saved.folder} is damaged. ${what}`);
  }
}
