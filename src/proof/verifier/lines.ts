import type { Chunks, Fields } from '../bundle.js';

const NEWLINE = 0x0a;

/** A file passed its limit, so no more of it can be read. */
export class TooLong extends Error {}

/** The lines of a file as raw bytes, without their newlines. It holds one chunk and one line at a time. */
export class Lines {
  readonly #name: string;
  readonly #chunks: AsyncIterator<Uint8Array> | Iterator<Uint8Array>;
  readonly #limitBytes: number;
  #chunk: Uint8Array = new Uint8Array();
  #offset = 0;
  /** The number of the latest line, from 1. */
  number = 0;

  constructor(name: string, chunks: Chunks, limitBytes: number) {
    this.#name = name;
    this.#chunks = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
    this.#limitBytes = limitBytes;
  }

  /** The next line, if it is at hand. `take() ?? (await read())` spares most lines the cost of a promise. */
  take(): Uint8Array | undefined {
    const end = this.#chunk.indexOf(NEWLINE, this.#offset);
    if (end < 0) return undefined;
    this.#check(end - this.#offset);
    const line = this.#chunk.subarray(this.#offset, end);
    this.#offset = end + 1;
    this.number++;
    return line;
  }

  /** The next line, or `undefined` at the end of the file. */
  async read(): Promise<Uint8Array | undefined> {
    const pieces: Uint8Array[] = [];
    for (let length = 0; ; ) {
      const end = this.take();
      const piece = end ?? this.#chunk.subarray(this.#offset);
      pieces.push(piece);
      length += piece.length;
      this.#check(length);
      if (end) return joined(pieces, length);
      const { done, value } = await this.#chunks.next();
      if (done && length === 0) return undefined;
      this.#chunk = done ? Uint8Array.of(NEWLINE) : value;
      this.#offset = 0;
    }
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  #check(length: number): void {
    if (length > this.#limitBytes) {
      throw new TooLong(`${this.#name} has a line of over ${this.#limitBytes} bytes, which no export writes.`);
    }
  }
}

function joined(pieces: readonly Uint8Array[], length: number): Uint8Array {
  const whole = new Uint8Array(length);
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** A key, a checkpoint with a hundred signatures, a manifest or a proof is far below this. */
export const SMALL_BYTES = 64 * 1024;

export async function smallText(name: string, chunks: Chunks): Promise<string> {
  const pieces: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    pieces.push(chunk);
    length += chunk.length;
    if (length > SMALL_BYTES) throw new TooLong(`${name} is over ${SMALL_BYTES} bytes, far too long for what it is.`);
  }
  return new TextDecoder().decode(joined(pieces, length));
}

const strictUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Undefined unless the line is one JSON object in UTF-8. */
export function objectIn(line: Uint8Array | string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(typeof line === 'string' ? line : strictUtf8.decode(line));
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Apart from `model/json`, so that the verifier loads no package. */
export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
